# The client library, which is shared, holds all of this.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

capnp_generate_cpp(schema_sources schema_headers client_messages.capnp messages.capnp)
add_library(cordon_schema STATIC ${schema_sources})
target_include_directories(cordon_schema SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(cordon_schema PUBLIC CapnProto::capnp)

cordon_library(cordon_protocol protocol call_log.cpp calling.cpp codec.cpp rules.cpp)
target_link_libraries(cordon_protocol PRIVATE cordon_schema Boost::headers)

add_subdirectory(client)
