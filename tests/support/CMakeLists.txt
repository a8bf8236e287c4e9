cordon_library(cordon_test_main support main.cpp)
target_link_libraries(cordon_test_main PUBLIC Catch2::Catch2)

cordon_library(cordon_end_to_end support command.cpp cordon.cpp)
target_link_libraries(cordon_end_to_end PUBLIC cordon_isolation PRIVATE nlohmann_json::nlohmann_json)
target_compile_definitions(cordon_end_to_end PRIVATE CORDON_PATH="${PROJECT_BINARY_DIR}/bin/cordon"
                                                     CORDON_SUBJECTS="${subjects_folder}")
add_dependencies(cordon_end_to_end cordon)
