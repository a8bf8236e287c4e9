pkg_check_modules(vterm REQUIRED IMPORTED_TARGET vterm)

cordon_headers(cordon_terminal_headers terminal)
target_include_directories(cordon_terminal_headers INTERFACE include)

# The controller checks cordon.toml with the harness's own names of keys, without loading the harness.
add_library(cordon_terminal_keys OBJECT keys.cpp)
target_include_directories(cordon_terminal_keys SYSTEM PRIVATE ${vterm_INCLUDE_DIRS})
target_link_libraries(cordon_terminal_keys PUBLIC cordon_terminal_headers PRIVATE cordon_warnings fmt::fmt)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(REMOVE_ITEM sources ${CMAKE_CURRENT_SOURCE_DIR}/keys.cpp)
add_library(cordon-terminal SHARED ${sources} ${old_runtime_objects})
add_library(cordon::terminal ALIAS cordon-terminal)
cordon_unity(cordon-terminal)
target_include_directories(cordon-terminal PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
                                                  $<INSTALL_INTERFACE:include>)
target_link_libraries(
  cordon-terminal
  PUBLIC cordon-client
  PRIVATE cordon_protocol_headers cordon_terminal_keys cordon_warnings fmt::fmt nlohmann_json::nlohmann_json PkgConfig::vterm util)
target_link_options(cordon-terminal PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(
  cordon-terminal
  PROPERTIES EXPORT_NAME terminal
             VERSION ${PROJECT_VERSION}
             SOVERSION 0
             INSTALL_RPATH $ORIGIN
             LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set_target_properties(
  cordon-terminal cordon_terminal_keys
  PROPERTIES POSITION_INDEPENDENT_CODE ON
             CXX_VISIBILITY_PRESET hidden
             VISIBILITY_INLINES_HIDDEN ON)

install(TARGETS cordon-terminal EXPORT cordon DESTINATION lib)
install(DIRECTORY include/cordon DESTINATION include)
configure_file(${PROJECT_SOURCE_DIR}/tools/package/cordon-terminal.pc.in cordon-terminal.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/cordon-terminal.pc DESTINATION lib/pkgconfig)
