cordon_library(
  cordon_cli cli
  arguments.cpp
  bisect.cpp
  build.cpp
  calling_shell.cpp
  confinement.cpp
  debug.cpp
  debugger.cpp
  defaults.cpp
  doctor.cpp
  extract.cpp
  history.cpp
  list.cpp
  new.cpp
  preparation.cpp
  recording.cpp
  revisit.cpp
  run.cpp
  shell.cpp
  show.cpp
  stored.cpp
  syntax.cpp
  tell.cpp
  triage.cpp
  verbs.cpp)
target_compile_definitions(cordon_cli PRIVATE CORDON_VERSION="${PROJECT_VERSION}" CORDON_LIBEXEC="${CORDON_LIBEXEC}")
target_link_libraries(
  cordon_cli
  PUBLIC cordon_history cordon_limits cordon_report cordon_run
  PRIVATE cordon_bisect cordon_config cordon_factories cordon_sandbox CLI11::CLI11)
# It runs once, and optimising CLI11 is the slowest part of the build.
set_source_files_properties(syntax.cpp PROPERTIES COMPILE_OPTIONS -O0)
