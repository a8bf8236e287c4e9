add_library(cordon-client SHARED client.cpp run_cases.cpp stages.cpp ${old_runtime_objects})
add_library(cordon::client ALIAS cordon-client)
cordon_unity(cordon-client)
target_include_directories(cordon-client PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
                                                $<INSTALL_INTERFACE:include>)
target_compile_features(cordon-client INTERFACE cxx_std_17)
target_link_libraries(cordon-client PRIVATE cordon_protocol cordon_warnings fmt::fmt)
# It binds before any fork, shows none of its insides, and stays loaded for its exit handler.
target_link_options(cordon-client PRIVATE LINKER:--as-needed,-z,now,-z,nodelete
                    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(
  cordon-client
  PROPERTIES EXPORT_NAME client
             VERSION ${PROJECT_VERSION}
             SOVERSION 0
             LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

add_library(cordon-main STATIC main.cpp)
add_library(cordon::main ALIAS cordon-main)
target_link_libraries(cordon-main PUBLIC cordon-client)
set_target_properties(cordon-main PROPERTIES EXPORT_NAME main ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

install(TARGETS cordon-client cordon-main EXPORT cordon DESTINATION lib)
install(DIRECTORY include/cordon DESTINATION include)
