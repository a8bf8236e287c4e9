cordon_library(
  cordon_cli cli
  arguments.cpp
  build.cpp
  calling_shell.cpp
  defaults.cpp
  list.cpp
  preparation.cpp
  run.cpp
  syntax.cpp
  tell.cpp
  verbs.cpp)
target_compile_definitions(cordon_cli PRIVATE CORDON_VERSION="${PROJECT_VERSION}" CORDON_LIBEXEC="${CORDON_LIBEXEC}")
target_link_libraries(
  cordon_cli
  PUBLIC cordon_report cordon_run
  PRIVATE cordon_config CLI11::CLI11)
# It runs once, and optimising CLI11 is the slowest part of the build.
set_source_files_properties(syntax.cpp PROPERTIES COMPILE_OPTIONS -O0)
