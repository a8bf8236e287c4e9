find_package(Catch2 REQUIRED CONFIG)
find_package(GTest REQUIRED CONFIG)

# Tests spend their time in other processes, so optimising them would only slow the build.
add_compile_options(-O0)

# A Catch2 program that ctest runs as one entry. Each program costs CI some twenty seconds, so folders may add to one.
function(cordon_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES;SUBJECTS")
  if(NOT TARGET ${name})
    add_executable(${name})
    cordon_unity(${name})
    set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
    add_test(NAME ${name} COMMAND ${name})
    set_tests_properties(${name} PROPERTIES TIMEOUT 600 SKIP_RETURN_CODE 77)
    # These run against a release's archive too. The folder that first names a program decides.
    if(CMAKE_CURRENT_SOURCE_DIR MATCHES /tests/end_to_end)
      set_tests_properties(${name} PROPERTIES LABELS end-to-end)
    endif()
  endif()
  target_sources(${name} PRIVATE ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE cordon_test_main cordon_warnings fmt::fmt ${arg_LIBRARIES})
  if(arg_SUBJECTS)
    add_dependencies(${name} ${arg_SUBJECTS})
  endif()
endfunction()

# Tests that need a daemon or a browser. ctest names them as not run, unless tools/test has --all.
function(cordon_service_test name)
  add_test(NAME ${name} COMMAND ${ARGN})
  set_tests_properties(${name} PROPERTIES TIMEOUT 600 DISABLED $<NOT:$<BOOL:${CORDON_SERVICE_TESTS}>>)
endfunction()

# A misbehaving program, which tests find as subject("name").
set(subjects_folder ${PROJECT_BINARY_DIR}/subjects)
function(cordon_subject name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES;OPTIONS")
  add_executable(${name} ${arg_SOURCES})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests/subjects)
  target_compile_options(${name} PRIVATE -g -UNDEBUG ${arg_OPTIONS})
  target_link_options(${name} PRIVATE ${arg_OPTIONS})
  target_link_libraries(${name} PRIVATE Threads::Threads ${arg_LIBRARIES})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${subjects_folder})
endfunction()

add_subdirectory(support)
add_subdirectory(subjects)
foreach(part browser cmd end_to_end isolation libexec packaging protocol)
  file(GLOB_RECURSE lists CONFIGURE_DEPENDS ${part}/CMakeLists.txt)
  if(CMAKE_CROSSCOMPILING)
    # tools/aarch64 does not fetch the frameworks that these need.
    list(FILTER lists EXCLUDE REGEX "/(cppunit|cpputest|glib|hooked|meson|printed|qttest)/CMakeLists.txt$")
  endif()
  foreach(list ${lists})
    get_filename_component(folder ${list} DIRECTORY)
    add_subdirectory(${folder})
  endforeach()
endforeach()
