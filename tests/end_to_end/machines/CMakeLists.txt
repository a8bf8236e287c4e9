foreach(version 1 2)
  add_library(answer_${version} SHARED ${PROJECT_SOURCE_DIR}/tests/subjects/linked_answer.c)
  target_compile_definitions(answer_${version} PRIVATE ANSWER=${version})
  set_target_properties(answer_${version} PROPERTIES OUTPUT_NAME answer EXPORT_COMPILE_COMMANDS OFF
                                                     LIBRARY_OUTPUT_DIRECTORY ${subjects_folder}/answer_${version})
endforeach()
cordon_subject(linked_answer SOURCES ${PROJECT_SOURCE_DIR}/tests/subjects/linked_answer.c LIBRARIES answer_1)

cordon_test(
  machines_tests
  SOURCES cluster_test.cpp conformance_test.cpp launcher_test.cpp
  LIBRARIES cordon_end_to_end cordon_executors
  SUBJECTS answer_2 core_subjects linked_answer)
target_compile_definitions(machines_tests PRIVATE CORDON_LAG="${PROJECT_SOURCE_DIR}/tools/benchmark/lag"
                                                  CORDON_LOSE_MESSAGE="${PROJECT_SOURCE_DIR}/tests/subjects/lose_message")

cordon_service_test(cluster_tests ${CMAKE_CURRENT_SOURCE_DIR}/with_cluster $<TARGET_FILE:machines_tests> [cluster])
