add_library(cordon-client SHARED client.cpp)
add_library(cordon::client ALIAS cordon-client)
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

install(TARGETS cordon-client EXPORT cordon DESTINATION lib)
install(DIRECTORY include/cordon DESTINATION include)
