cordon_library(
  cordon_executor executor
  call_socket.cpp
  case_recorder.cpp
  case_run.cpp
  channels.cpp
  controller_link.cpp
  enclosed_executor.cpp
  fork_server.cpp
  gtest_registry.cpp
  known_program.cpp
  launcher.cpp
  meter.cpp
  peers.cpp
  placement.cpp
  recognition.cpp
  sanitizers/findings.cpp
  sanitizers/options.cpp
  sanitizers/report_scanner.cpp
  session.cpp
  slot.cpp
  startup_check.cpp
  surroundings.cpp
  switchboard.cpp
  transcript.cpp
  watch.cpp
  whole_output.cpp
  written_files.cpp)
target_link_libraries(cordon_executor PUBLIC cordon_frameworks cordon_journal cordon_limits cordon_sandbox cordon_tracing
                      PRIVATE PkgConfig::re2)

add_executable(cordon-executor main.cpp)
target_link_libraries(cordon-executor PRIVATE cordon_executor cordon_warnings fmt::fmt)
set_target_properties(cordon-executor PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${CORDON_LIBEXEC})
add_dependencies(cordon-executor cordon-preload)
install(TARGETS cordon-executor DESTINATION ${CORDON_LIBEXEC})
