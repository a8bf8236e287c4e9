# Subjects are built by plain commands: their compiler and flags are what is tested, whatever cordon's are.
set(sources ${CMAKE_CURRENT_SOURCE_DIR}/subjects)
set(built "${CMAKE_CURRENT_BINARY_DIR}/built subjects")
file(MAKE_DIRECTORY ${built})
set(subjects "")
set(debug_builds "")

function(stack_subject name compiler source)
  cmake_parse_arguments(PARSE_ARGV 3 arg "" "" "THEN")
  # A relative path, which the reader has to complete.
  file(RELATIVE_PATH relative ${built} ${sources}/${source}.cpp)
  add_custom_command(OUTPUT ${built}/${name}
                     COMMAND ${compiler} -std=c++17 -pthread ${relative} ${arg_UNPARSED_ARGUMENTS} -o ${name} ${arg_THEN}
                     DEPENDS ${sources}/${source}.cpp WORKING_DIRECTORY ${built} VERBATIM)
  set(subjects ${subjects} ${built}/${name} PARENT_SCOPE)
endfunction()

# A build of crashes.cpp whose stacks must be complete.
macro(debug_build name compiler)
  stack_subject(${name} ${compiler} crashes -g ${ARGN})
  string(APPEND debug_builds "\"${name}\",")
endmacro()

set(cxx ${CMAKE_CXX_COMPILER})
debug_build(O0 ${cxx} -O0)
debug_build(O2 ${cxx} -O2)
debug_build(dwarf4 ${cxx} -O2 -gdwarf-4 -no-pie -gz)
debug_build(static ${cxx} -O2 -static -DSTATIC_SUBJECT)
debug_build(split ${cxx} -O2 -gsplit-dwarf)
foreach(id sha1 none)
  debug_build(linked-${id} ${cxx} -O2 -Wl,--build-id=${id} THEN
              COMMAND ${CMAKE_OBJCOPY} --only-keep-debug linked-${id} linked-${id}.debug
              COMMAND ${CMAKE_OBJCOPY} --strip-all --add-gnu-debuglink=linked-${id}.debug linked-${id})
endforeach()

find_program(CORDON_CLANGXX clang++)
if(CORDON_CLANGXX)
  debug_build(clang-O0 ${CORDON_CLANGXX} -O0)
  debug_build(clang-O2 ${CORDON_CLANGXX} -O2 -ffunction-sections)
  debug_build(clang-dwarf4 ${CORDON_CLANGXX} -O2 -gdwarf-4)
  find_program(CORDON_LLD ld.lld)
  if(CORDON_LLD)
    debug_build(clang-lld ${CORDON_CLANGXX} -O2 -fuse-ld=lld)
  endif()
endif()

# Each build of values.cpp differs from the others in several ways, since each takes CI some seconds.
set(value_builds "")
macro(value_build name compiler)
  stack_subject(values-${name} ${compiler} values -std=c++20 -g ${ARGN})
  string(APPEND value_builds "\"${name}\",")
endmacro()
value_build(O0 ${cxx} -O0)
value_build(O2-split ${cxx} -O2 -gsplit-dwarf)
value_build(O2-dwarf4-apart ${cxx} -O2 -gdwarf-4 -D_GLIBCXX_USE_CXX11_ABI=0 -Wl,--build-id THEN
            COMMAND ${CMAKE_OBJCOPY} --only-keep-debug values-O2-dwarf4-apart values.debug
            COMMAND ${CMAKE_OBJCOPY} --strip-all --add-gnu-debuglink=values.debug values-O2-dwarf4-apart)
if(CORDON_CLANGXX)
  value_build(O0-clang-libc++ ${CORDON_CLANGXX} -O0 -gdwarf-4 -stdlib=libc++)
  value_build(O2-clang ${CORDON_CLANGXX} -O2)
endif()

stack_subject(symbols-only ${cxx} crashes -O2)
stack_subject(stripped ${cxx} crashes -O2 -s)
stack_subject(plugin.so ${cxx} plugin -O0 -g -shared -fPIC)
stack_subject(stripped-plugin.so ${cxx} plugin -O0 -s -shared -fPIC)
stack_subject(prints-copied ${cxx} prints -fno-pie -no-pie)
stack_subject(prints-shared ${cxx} prints -fPIC)
stack_subject(prints-static ${cxx} prints -static)
add_custom_target(stack_subjects DEPENDS ${subjects})

cordon_test(stacks_tests SOURCES fold_test.cpp stack_reader_test.cpp unflushed_test.cpp values_test.cpp traced_subject.cpp
            LIBRARIES cordon_end_to_end cordon_stacks PkgConfig::elfutils)
target_compile_definitions(stacks_tests PRIVATE SUBJECT_SOURCES="${sources}" BUILT_SUBJECTS="${built}"
                                                DEBUG_BUILDS=${debug_builds} VALUE_BUILDS=${value_builds})
add_dependencies(stacks_tests stack_subjects)
