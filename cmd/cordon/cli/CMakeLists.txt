cordon_library(
  cordon_cli cli
  arguments.cpp
  bare_comparison.cpp
  bisect.cpp
  build.cpp
  calling_shell.cpp
  confinement.cpp
  ctest_flags.cpp
  debug.cpp
  debugger.cpp
  defaults.cpp
  doctor.cpp
  extract.cpp
  generate.cpp
  history.cpp
  launchers.cpp
  list.cpp
  lookout.cpp
  merge.cpp
  new.cpp
  preparation.cpp
  recording.cpp
  resume.cpp
  revisit.cpp
  run.cpp
  serve.cpp
  service/methods.cpp
  service/rpc.cpp
  service/task.cpp
  shell.cpp
  show.cpp
  start_mark.cpp
  stored.cpp
  syntax.cpp
  tell.cpp
  triage.cpp
  verbs.cpp
  watch.cpp)
target_compile_definitions(cordon_cli PRIVATE CORDON_VERSION="${PROJECT_VERSION}")
target_link_libraries(
  cordon_cli
  PUBLIC cordon_history cordon_limits cordon_report cordon_run
  PRIVATE cordon_bisect cordon_config cordon_factories cordon_sandbox CLI11::CLI11 nlohmann_json::nlohmann_json
          PkgConfig::re2)
# Little of it runs for each case, and optimising CLI11 is the slowest part of the build.
target_compile_options(cordon_cli PRIVATE $<$<CONFIG:Release>:-Og>)
set_source_files_properties(syntax.cpp PROPERTIES COMPILE_OPTIONS -O0)
