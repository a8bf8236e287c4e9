set(CORDON_CATCH2_3_PREFIX "" CACHE PATH "Where Catch2 3 is installed, to test its adapter too")
set(sources ${PROJECT_SOURCE_DIR}/tests/subjects/catch2)

# Compiles the subjects' `main` and cases once for a version of Catch2.
function(catch2_objects lane)
  foreach(part main cases)
    add_library(${lane}_${part} OBJECT ${sources}/${part}.cpp)
    target_include_directories(${lane}_${part} PRIVATE ${PROJECT_SOURCE_DIR}/tests/subjects)
    target_link_libraries(${lane}_${part} PUBLIC ${ARGN})
    set_target_properties(${lane}_${part} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  endforeach()
  target_compile_options(${lane}_cases PRIVATE -g)
  set(objects $<TARGET_OBJECTS:${lane}_main> $<TARGET_OBJECTS:${lane}_cases>)
  cordon_subject(${lane} SOURCES ${objects} LIBRARIES ${ARGN})
  cordon_subject(${lane}_stripped SOURCES ${objects} LIBRARIES ${ARGN} OPTIONS -s)
  set(lanes ${lanes} ${lane} PARENT_SCOPE)
  set(builds ${builds} ${lane}_stripped PARENT_SCOPE)
endfunction()

# The Catch2 that cordon's own tests use.
catch2_objects(catch2_own Catch2::Catch2)
if(Catch2_VERSION_MAJOR EQUAL 2)
  add_library(cordon_runner_library SHARED $<TARGET_OBJECTS:catch2_own_main>)
  cordon_subject(catch2_shared SOURCES $<TARGET_OBJECTS:catch2_own_cases> LIBRARIES cordon_runner_library OPTIONS -s)
  cordon_subject(catch2_static SOURCES $<TARGET_OBJECTS:catch2_own_main> $<TARGET_OBJECTS:catch2_own_cases>
                 OPTIONS -static)
  list(APPEND builds catch2_shared catch2_static)
endif()

# Not find_package, which would change the version that cordon's own tests use.
if(CORDON_CATCH2_3_PREFIX)
  find_library(catch2_3_path Catch2 PATHS ${CORDON_CATCH2_3_PREFIX} PATH_SUFFIXES lib lib64 NO_DEFAULT_PATH NO_CACHE
               REQUIRED)
  add_library(catch2_3_library UNKNOWN IMPORTED)
  set_target_properties(catch2_3_library PROPERTIES IMPORTED_LOCATION ${catch2_3_path}
                                                    INTERFACE_INCLUDE_DIRECTORIES ${CORDON_CATCH2_3_PREFIX}/include)
  # Its own C++ library, which may be newer than the compiler's, is found when the subject runs.
  target_link_options(catch2_3_library INTERFACE LINKER:--allow-shlib-undefined)
  catch2_objects(catch2_3 catch2_3_library)
endif()

cordon_test(
  catch2_test
  SOURCES adapter_test.cpp parsers_test.cpp
  LIBRARIES cordon_end_to_end cordon_frameworks
  SUBJECTS ${lanes} ${builds})
list(JOIN lanes "\",\"" lanes)
list(JOIN builds "\",\"" builds)
target_compile_definitions(catch2_test PRIVATE "CORDON_CATCH2_LANES=\"${lanes}\"" "CORDON_CATCH2_BUILDS=\"${builds}\"")
