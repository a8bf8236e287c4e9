find_package(Catch2 REQUIRED CONFIG)
find_package(GTest REQUIRED CONFIG)

# Tests spend their time in other processes, so optimising them would only slow the build.
add_compile_options(-O0)

# A Catch2 program that ctest runs as one entry.
function(cordon_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE cordon_test_main cordon_warnings fmt::fmt ${arg_LIBRARIES})
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES TIMEOUT 600)
endfunction()

foreach(folder support subjects protocol isolation isolation/stacks libexec cmd/report cmd/run cmd/suite end_to_end
               packaging)
  add_subdirectory(${folder})
endforeach()
