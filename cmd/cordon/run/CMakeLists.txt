cordon_library(cordon_results run result.cpp)
target_link_libraries(cordon_results PUBLIC cordon_protocol)

cordon_library(
  cordon_run run
  answer.cpp
  artifacts.cpp
  attempts.cpp
  claim_book.cpp
  executor_pool.cpp
  expectations.cpp
  fixtures.cpp
  follow_up.cpp
  jobserver.cpp
  judge.cpp
  ledger.cpp
  lone_executor.cpp
  narrowing.cpp
  overlaps.cpp
  planner.cpp
  requests.cpp
  runner.cpp
  schedule.cpp)
target_link_libraries(
  cordon_run
  PUBLIC cordon_ctest cordon_isolation cordon_results cordon_suite
  PRIVATE cordon_buckets Boost::headers Boost::filesystem Threads::Threads)
if(Boost_VERSION VERSION_GREATER_EQUAL 1.86)
  find_package(Boost REQUIRED COMPONENTS process CONFIG)
  target_link_libraries(cordon_run PRIVATE Boost::process)
endif()
