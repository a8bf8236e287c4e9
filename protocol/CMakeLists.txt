# The client library, which is shared, holds all of this.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

capnp_generate_cpp(schema_sources schema_headers client_messages.capnp messages.capnp)
add_library(cordon_schema STATIC ${schema_sources})
target_include_directories(cordon_schema SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR})
if(CORDON_BUNDLE_FROM)
  target_include_directories(cordon_schema SYSTEM PUBLIC ${CORDON_BUNDLE_FROM}/include)
  target_link_libraries(cordon_schema PUBLIC ${capnp_libraries})
else()
  target_link_libraries(cordon_schema PUBLIC CapnProto::capnp)
endif()

cordon_library(cordon_protocol protocol call_log.cpp calling.cpp codec.cpp facts.cpp frames.cpp rules.cpp short_names.cpp)
include(schema_mapping.cmake)
cordon_schema_mapping(mapping/schema_mapping.inc messages.capnp client_messages.capnp)
target_include_directories(cordon_protocol PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/mapping)
target_link_libraries(cordon_protocol PRIVATE cordon_schema Boost::headers)

add_subdirectory(client)
