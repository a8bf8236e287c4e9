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

cordon_test(triage_tests SOURCES factories_test.cpp SUBJECTS new_boost new_catch2 new_doctest)
