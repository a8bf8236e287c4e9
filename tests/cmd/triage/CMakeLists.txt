cordon_subject(planted_bugs SOURCES ../../subjects/planted_bugs.cpp LIBRARIES GTest::gtest_main)
cordon_subject(planted_bugs_optimised SOURCES ../../subjects/planted_bugs.cpp LIBRARIES GTest::gtest_main OPTIONS -O2)
target_compile_definitions(planted_bugs_optimised PRIVATE SHIFT_LINES)
set_target_properties(planted_bugs_optimised PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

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

cordon_test(
  triage_tests
  SOURCES buckets_test.cpp factories_test.cpp
  LIBRARIES cordon_buckets cordon_end_to_end
  SUBJECTS new_boost new_catch2 new_doctest planted_bugs planted_bugs_optimised)
