foreach(name old_kernel plain_crash peak_memory strict_container)
  cordon_subject(${name} SOURCES ${name}.cpp)
endforeach()
foreach(name gtest_crashes gtest_startup)
  cordon_subject(${name} SOURCES ${name}.cpp LIBRARIES GTest::gtest_main)
endforeach()
cordon_subject(gtest_sanitized SOURCES gtest_sanitized.cpp LIBRARIES GTest::gtest_main OPTIONS -fsanitize=address,undefined -fno-sanitize=null)

# Compiled once, and linked in each way that cordon treats differently.
function(linked_subjects name)
  add_library(${name}_object OBJECT ${name}.cpp)
  target_compile_options(${name}_object PRIVATE -g)
  target_link_libraries(${name}_object PUBLIC ${ARGN})
  cordon_subject(${name} LIBRARIES ${name}_object)
  cordon_subject(${name}_static LIBRARIES ${name}_object OPTIONS -static)
endfunction()
linked_subjects(gtest_faults GTest::gmock GTest::gtest_main)
linked_subjects(gtest_mains GTest::gtest)
linked_subjects(gtest_scripted GTest::gtest_main)
cordon_subject(gtest_faults_stripped LIBRARIES gtest_faults_object OPTIONS -s)

add_custom_target(core_subjects)
add_dependencies(
  core_subjects gtest_crashes gtest_faults gtest_faults_static gtest_faults_stripped gtest_mains gtest_mains_static
  gtest_sanitized gtest_scripted gtest_scripted_static gtest_startup old_kernel peak_memory plain_crash strict_container)

# Built by plain commands: the compiler is what is tested, whichever builds cordon.
function(covered_subject name compiler)
  find_program(CORDON_COMPILER_${name} ${compiler})
  if(NOT CORDON_COMPILER_${name} OR CMAKE_CROSSCOMPILING)
    return()
  endif()
  set(source ${CMAKE_CURRENT_SOURCE_DIR}/gtest_covered.cpp)
  add_custom_command(
    OUTPUT ${subjects_folder}/${name}
    COMMAND ${CMAKE_COMMAND} -E make_directory ${subjects_folder}
    COMMAND ${CORDON_COMPILER_${name}} -std=c++17 -pthread ${ARGN} ${source} -o ${subjects_folder}/${name}
            "-I$<JOIN:$<TARGET_PROPERTY:GTest::gtest,INTERFACE_INCLUDE_DIRECTORIES>,;-I>"
            $<TARGET_FILE:GTest::gtest_main> $<TARGET_FILE:GTest::gtest>
    DEPENDS ${source}
    COMMAND_EXPAND_LISTS VERBATIM)
  add_custom_target(${name}_subject DEPENDS ${subjects_folder}/${name})
  add_dependencies(core_subjects ${name}_subject)
endfunction()
covered_subject(covered_by_gcc g++ --coverage)
covered_subject(covered_by_clang clang++ -fprofile-instr-generate -fcoverage-mapping)

add_custom_target(sanitized_subjects)
function(sanitized_subject name compiler sanitizers)
  set(source ${CMAKE_CURRENT_SOURCE_DIR}/plain_sanitized.cpp)
  add_custom_command(
    OUTPUT ${subjects_folder}/${name}
    COMMAND ${CMAKE_COMMAND} -E make_directory ${subjects_folder}
    COMMAND ${compiler} -std=c++17 -g -pthread -fsanitize=${sanitizers} ${ARGN} ${source} -o
            ${subjects_folder}/${name}
    DEPENDS ${source} faults.hpp sanitized_faults.hpp
    VERBATIM)
  add_custom_target(${name}_subject DEPENDS ${subjects_folder}/${name})
  add_dependencies(sanitized_subjects ${name}_subject)
endfunction()
sanitized_subject(address_by_gcc g++ address,undefined)
sanitized_subject(address_by_clang clang++ address,undefined)
sanitized_subject(thread_by_gcc g++ thread)
sanitized_subject(thread_by_clang clang++ thread)
sanitized_subject(memory_by_clang clang++ memory)
sanitized_subject(minimal_by_clang clang++ undefined -fsanitize-minimal-runtime)

# Real input: GoogleTest's own tests, from the sources that Debian installs.
find_path(CORDON_GTEST_SOURCES test/gtest_unittest.cc PATHS /usr/src/googletest/googletest NO_DEFAULT_PATH)
if(CORDON_GTEST_SOURCES)
  add_library(gtest_from_source STATIC ${CORDON_GTEST_SOURCES}/src/gtest-all.cc ${CORDON_GTEST_SOURCES}/src/gtest_main.cc)
  target_include_directories(gtest_from_source SYSTEM PUBLIC ${CORDON_GTEST_SOURCES} ${CORDON_GTEST_SOURCES}/include)
  set_target_properties(gtest_from_source PROPERTIES EXPORT_COMPILE_COMMANDS OFF POSITION_INDEPENDENT_CODE ON)
  foreach(name gtest_unittest googletest-death-test-test)
    cordon_subject(${name} SOURCES ${CORDON_GTEST_SOURCES}/test/${name}.cc LIBRARIES gtest_from_source OPTIONS -g0 -w)
    set_target_properties(${name} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
    add_dependencies(core_subjects ${name})
  endforeach()
endif()

# One program, against each GoogleTest that is at hand.
function(gtest_build name optimisation)
  cordon_subject(${name} SOURCES gtest_sharing.cpp LIBRARIES ${ARGN} OPTIONS ${optimisation})
  set_property(GLOBAL APPEND PROPERTY cordon_gtest_builds ${name})
  if(NOT name STREQUAL gtest_sharing)
    set_target_properties(${name} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  endif()
endfunction()
gtest_build(gtest_sharing -O0 GTest::gtest)
cordon_subject(gtest_rows SOURCES gtest_rows.cpp LIBRARIES GTest::gtest)
set_property(GLOBAL APPEND PROPERTY cordon_gtest_rows gtest_rows)
function(rows_build name)
  cordon_subject(${name} SOURCES gtest_rows.cpp LIBRARIES ${ARGN})
  set_target_properties(${name} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  set_property(GLOBAL APPEND PROPERTY cordon_gtest_rows ${name})
endfunction()
gtest_build(gtest_sharing_optimised -O2 GTest::gtest)
if(CORDON_GTEST_SOURCES)
  add_library(gtest_shared SHARED $<TARGET_OBJECTS:gtest_from_source>)
  set_target_properties(gtest_shared PROPERTIES LINKER_LANGUAGE CXX)
  gtest_build(gtest_sharing_shared -O0 gtest_shared)
endif()

# With Abseil's flags, as Bazel builds it. pkg-config would take half a minute over Abseil's many modules.
find_package(absl CONFIG)
if(CORDON_GTEST_SOURCES AND absl_FOUND)
  add_library(gtest_abseil OBJECT ${CORDON_GTEST_SOURCES}/src/gtest-all.cc)
  target_include_directories(gtest_abseil SYSTEM PUBLIC abseil ${CORDON_GTEST_SOURCES} ${CORDON_GTEST_SOURCES}/include)
  target_compile_definitions(gtest_abseil PUBLIC GTEST_HAS_ABSL=1)
  target_compile_options(gtest_abseil PRIVATE -O0 -w)
  target_link_libraries(gtest_abseil PUBLIC absl::any absl::failure_signal_handler absl::flags_parse absl::flags_usage
                                            absl::flat_hash_set absl::optional absl::variant)
  set_target_properties(gtest_abseil PROPERTIES EXPORT_COMPILE_COMMANDS OFF POSITION_INDEPENDENT_CODE ON)
  gtest_build(gtest_sharing_abseil -O0 gtest_abseil)
  rows_build(gtest_rows_abseil gtest_abseil)
endif()

set(CORDON_NEW_GTEST_PREFIX "" CACHE PATH "Where a newer GoogleTest is installed, to test forks at the case with it")
if(CORDON_NEW_GTEST_PREFIX)
  find_library(new_gtest_path gtest PATHS ${CORDON_NEW_GTEST_PREFIX}/lib NO_DEFAULT_PATH NO_CACHE REQUIRED)
  add_library(new_gtest UNKNOWN IMPORTED)
  set_target_properties(new_gtest PROPERTIES IMPORTED_LOCATION ${new_gtest_path}
                                             INTERFACE_INCLUDE_DIRECTORIES ${CORDON_NEW_GTEST_PREFIX}/include)
  target_link_options(new_gtest INTERFACE LINKER:--allow-shlib-undefined)
  gtest_build(gtest_sharing_new -O0 new_gtest)
  gtest_build(gtest_sharing_new_optimised -O2 new_gtest)
  rows_build(gtest_rows_new new_gtest)
endif()
