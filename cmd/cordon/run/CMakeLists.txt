cordon_library(cordon_results run result.cpp)
target_link_libraries(cordon_results PUBLIC cordon_protocol)

cordon_library(
  cordon_run run
  aid_trial.cpp
  answer.cpp
  artifacts.cpp
  attempts.cpp
  builds.cpp
  claim_book.cpp
  conformance.cpp
  doubts.cpp
  executor_pool.cpp
  executor_process.cpp
  expectations.cpp
  fixtures.cpp
  follow_up.cpp
  found_names.cpp
  intake.cpp
  jobserver.cpp
  judge.cpp
  lanes.cpp
  ledger.cpp
  lone_executor.cpp
  moves.cpp
  narrowing.cpp
  neighbours.cpp
  node_book.cpp
  outages.cpp
  pace.cpp
  planner.cpp
  questions.cpp
  recorded.cpp
  requests.cpp
  runner.cpp
  schedule.cpp
  second_opinions.cpp
  step_downs.cpp)
target_link_libraries(
  cordon_run
  PUBLIC cordon_ctest cordon_isolation cordon_results cordon_suite
  PRIVATE cordon_buckets Boost::headers Threads::Threads)
# The conformance suite shares a header with the client library.
target_include_directories(cordon_run PUBLIC $<TARGET_PROPERTY:cordon-client,INTERFACE_INCLUDE_DIRECTORIES>)
