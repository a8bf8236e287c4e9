cmake_minimum_required(VERSION 3.22)
project(cordon VERSION 0.1.0 DESCRIPTION "Crash-isolating test executor" LANGUAGES C CXX)

option(CORDON_TESTS "Build cordon's own tests" OFF)
option(CORDON_SERVICE_TESTS "Run the tests that need sshd, Slurm and a browser too" OFF)
option(CORDON_WERROR "Treat compiler warnings as errors" OFF)
option(CORDON_UNITY "Compile the files of a target together" ON)
set(CORDON_BUNDLE_FROM "" CACHE PATH "The prefix of the pinned toolchain, whose libraries are then installed with cordon")

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# What cordon spends is in the kernel, so -O3 would only slow the build.
add_compile_options($<$<CONFIG:Release>:-O2>)

# The controller finds its helpers relative to itself, so the build tree has the installed shape.
set(CORDON_LIBEXEC libexec/cordon)

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(CapnProto REQUIRED CONFIG)
find_package(CLI11 REQUIRED CONFIG)
find_package(nlohmann_json REQUIRED CONFIG)
find_package(pugixml REQUIRED CONFIG)
find_package(tomlplusplus REQUIRED CONFIG)
pkg_check_modules(re2 REQUIRED IMPORTED_TARGET re2)
pkg_check_modules(elfutils REQUIRED IMPORTED_TARGET libdw libelf)

# cordon needs only Boost's headers, which some systems ship without a CMake package.
find_path(boost_folder boost/asio/as_tuple.hpp NO_CACHE)
if(NOT boost_folder)
  message(FATAL_ERROR "cordon needs the headers of Boost 1.81 or later")
endif()
add_library(Boost::headers INTERFACE IMPORTED)
target_include_directories(Boost::headers INTERFACE ${boost_folder})

if(CORDON_BUNDLE_FROM)
  include(tools/package/portable.cmake)
else()
  find_package(fmt REQUIRED CONFIG)
endif()

add_library(cordon_warnings INTERFACE)
target_compile_options(cordon_warnings INTERFACE -Wall -Wextra -Wconversion -Wshadow -Wno-missing-field-initializers
                                                 $<$<BOOL:${CORDON_WERROR}>:-Werror>)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  # With optimisation, GCC 12 raises both for plain uses of std::string.
  target_compile_options(cordon_warnings INTERFACE -Wno-restrict -Wno-maybe-uninitialized)
endif()

# Offers the current folder's headers as "<prefix>/name.hpp". Only targets that link it see that prefix,
# so an include that points the wrong way through the layers does not compile.
function(cordon_headers target prefix)
  set(root ${PROJECT_BINARY_DIR}/include/${target})
  get_filename_component(parent ${root}/${prefix} DIRECTORY)
  file(MAKE_DIRECTORY ${parent})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${root}/${prefix} SYMBOLIC)
  add_library(${target} INTERFACE)
  target_include_directories(${target} INTERFACE ${root})
endfunction()

# Most of the time of the compiler and of the linter goes to library headers, which this has them read once.
function(cordon_unity target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${CORDON_UNITY} UNITY_BUILD_BATCH_SIZE 0)
  # GCC takes each joined file for a header.
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
endfunction()

function(cordon_library target prefix)
  cordon_headers(${target}_headers ${prefix})
  add_library(${target} STATIC ${ARGN})
  cordon_unity(${target})
  target_link_libraries(${target} PUBLIC ${target}_headers PRIVATE cordon_warnings fmt::fmt)
endfunction()

add_subdirectory(protocol)
add_subdirectory(isolation)
add_subdirectory(libexec)
add_subdirectory(cmd/cordon)
add_subdirectory(tests/fuzz EXCLUDE_FROM_ALL)
include(tools/packaging.cmake)

if(CORDON_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
