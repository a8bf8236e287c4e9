capnp_generate_cpp(schema_sources schema_headers messages.capnp)
add_library(cordon_schema STATIC ${schema_sources})
target_include_directories(cordon_schema SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(cordon_schema PUBLIC CapnProto::capnp)

cordon_library(cordon_protocol protocol codec.cpp)
target_link_libraries(cordon_protocol PRIVATE cordon_schema Boost::headers)
