cordon_subject(uses SOURCES ../../subjects/changed/uses.cpp)
cordon_subject(uses_static SOURCES ../../subjects/changed/uses.cpp OPTIONS -static)
cordon_subject(uses_sanitized SOURCES ../../subjects/changed/uses.cpp OPTIONS -fsanitize=address)
set_target_properties(uses_static uses_sanitized PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

cordon_test(
  commands_tests
  SOURCES inputs_test.cpp property_test.cpp selection_test.cpp
  SUBJECTS sockets uses uses_sanitized uses_static)
