cordon_library(cordon_results run result.cpp)
target_link_libraries(cordon_results PUBLIC cordon_protocol)

cordon_library(
  cordon_run run
  answer.cpp
  attempts.cpp
  executor_pool.cpp
  judge.cpp
  ledger.cpp
  runner.cpp
  schedule.cpp)
target_link_libraries(
  cordon_run
  PUBLIC cordon_results cordon_suite
  PRIVATE cordon_isolation Boost::headers Boost::filesystem Threads::Threads)
if(Boost_VERSION VERSION_GREATER_EQUAL 1.86)
  find_package(Boost REQUIRED COMPONENTS process CONFIG)
  target_link_libraries(cordon_run PRIVATE Boost::process)
endif()
