# A program from what `cordon new` writes. The arguments after NEW go to that.
function(generated_subject factory)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "NEW;LIBRARIES;OPTIONS")
  add_custom_command(
    OUTPUT new_${factory}.cpp
    COMMAND cordon new ${factory} ${arg_NEW} --tag fresh --fixture Scratch --force -o new_${factory}.cpp
    DEPENDS cordon
    VERBATIM)
  cordon_subject(new_${factory} SOURCES new_${factory}.cpp LIBRARIES ${arg_LIBRARIES} OPTIONS -g0 ${arg_OPTIONS})
endfunction()
find_package(Boost 1.81 REQUIRED COMPONENTS unit_test_framework CONFIG)
find_package(doctest REQUIRED CONFIG)
generated_subject(boost NEW outer/inner/reads --no-main LIBRARIES Boost::unit_test_framework
                  OPTIONS -DBOOST_TEST_MODULE=generated)
generated_subject(catch2 NEW "reads \"it\"" --no-main LIBRARIES cordon_test_main)
generated_subject(doctest NEW "reads \"it\"" LIBRARIES doctest::doctest)

cordon_subject(gtest_polluting SOURCES ${PROJECT_SOURCE_DIR}/tests/subjects/gtest_polluting.cpp LIBRARIES GTest::gtest_main)
cordon_subject(shop_test SOURCES ${PROJECT_SOURCE_DIR}/tests/examples/triage/shop_test.cpp LIBRARIES GTest::gtest_main)

cordon_test(
  commands_tests
  SOURCES generate_test.cpp resume_refusal_test.cpp resume_test.cpp serve_test.cpp shard_and_merge_test.cpp watch_test.cpp
  LIBRARIES cordon_end_to_end cordon_sources nlohmann_json::nlohmann_json
  SUBJECTS answer_2 core_subjects linked_answer)

# These join a program that has no end-to-end label, since CI has no time to run them against the release too.
cordon_test(
  triage_tests
  SOURCES bisect_test.cpp debug_test.cpp explore_test.cpp extract_test.cpp history_test.cpp new_test.cpp show_test.cpp triage_test.cpp
  LIBRARIES cordon_end_to_end cordon_generate cordon_history
  SUBJECTS boost_cases catch2_own doctest_cases gtest_faults gtest_polluting gtest_sanitized gtest_scripted new_boost
           new_catch2 new_doctest plain_crash planted_bugs shop_test staged_cases)
target_compile_definitions(triage_tests PRIVATE CORDON_DUMPS="${CMAKE_CURRENT_SOURCE_DIR}/")

set(extracted ${PROJECT_SOURCE_DIR}/tests/subjects/extract)
add_library(ledger SHARED ${extracted}/ledger.cpp)
target_compile_options(ledger PRIVATE -g)
cordon_subject(accountant SOURCES ${extracted}/accountant.cpp LIBRARIES ledger)
cordon_subject(sender SOURCES ${extracted}/sender.c ${extracted}/queue.c)
cordon_subject(sender_optimised SOURCES ${extracted}/sender.c ${extracted}/queue.c OPTIONS -O2)
cordon_subject(sender_stripped SOURCES ${extracted}/sender.c ${extracted}/queue.c OPTIONS -g0)
cordon_test(triage_tests SOURCES extract_unit_test.cpp SUBJECTS accountant sender sender_optimised sender_stripped)
