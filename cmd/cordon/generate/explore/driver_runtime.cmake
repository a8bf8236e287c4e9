# Puts the text of driver_runtime.c into a source file of cordon_generate.
set(runtime_file ${CMAKE_CURRENT_LIST_DIR}/driver_runtime.c)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${runtime_file})
file(READ ${runtime_file} runtime_text)
file(CONFIGURE OUTPUT driver_runtime.cpp @ONLY CONTENT [[
#include "generate/explore/driver_source.hpp"

std::string_view cordon::exploring::driver_runtime() { return R"runtime(@runtime_text@)runtime"; }
]])
target_sources(cordon_generate PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/driver_runtime.cpp)
