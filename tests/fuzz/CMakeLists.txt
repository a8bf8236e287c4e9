# Only tools/fuzz builds this, with Clang. Other builds declare it for the linter.
file(GLOB sources CONFIGURE_DEPENDS *.cpp targets/*.cpp)
add_executable(cordon_fuzz ${sources})
cordon_unity(cordon_fuzz)
target_include_directories(cordon_fuzz PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_options(cordon_fuzz PRIVATE -fsanitize=fuzzer)
target_link_libraries(cordon_fuzz PRIVATE cordon_fuzzed cordon_journal cordon_stacks cordon_warnings)

add_library(cordon_value_samples MODULE samples/value_samples.cpp)
target_compile_options(cordon_value_samples PRIVATE -O0 -g -fno-sanitize=all $<$<CXX_COMPILER_ID:Clang>:-fstandalone-debug>)
target_compile_definitions(cordon_fuzz PRIVATE VALUE_SAMPLES="$<TARGET_FILE:cordon_value_samples>")
add_dependencies(cordon_fuzz cordon_value_samples)

# Single files of libraries that would take long to build whole.
set(parsers
    cmd/cordon/sources/automake/shell_text.cpp
    cmd/cordon/sources/ctest/regex.cpp
    isolation/terminal/output_filter.cpp
    isolation/terminal/screen.cpp
    libexec/executor/sanitizers/report_scanner.cpp)
list(TRANSFORM parsers PREPEND ${PROJECT_SOURCE_DIR}/)
add_library(cordon_fuzzed STATIC ${parsers})
pkg_check_modules(vterm REQUIRED IMPORTED_TARGET vterm)
target_link_libraries(
  cordon_fuzzed
  PUBLIC cordon_frameworks cordon_model cordon_executor_headers cordon_sources_headers cordon_terminal_headers
         fmt::fmt PkgConfig::re2 PkgConfig::vterm)
target_include_directories(cordon_fuzzed PUBLIC $<TARGET_PROPERTY:cordon-client,INTERFACE_INCLUDE_DIRECTORIES>)
