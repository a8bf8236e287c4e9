# For a build with the pinned toolchain. The client libraries live in users' programs, so they may need nothing that is
# bundled: fmt and Cap'n Proto are compiled in, and the C++ runtime is the program's own.
add_link_options(LINKER:--as-needed,--gc-sections,-rpath-link,${CORDON_BUNDLE_FROM}/lib)

# Compiled once, since FMT_HEADER_ONLY would cost seconds in every target. The linker drops the sections that are unused.
add_library(cordon_fmt STATIC ${CMAKE_CURRENT_LIST_DIR}/static_fmt.cpp)
add_library(fmt::fmt ALIAS cordon_fmt)
target_include_directories(cordon_fmt SYSTEM PUBLIC ${CORDON_BUNDLE_FROM}/include)
target_compile_options(cordon_fmt PRIVATE -ffunction-sections -fdata-sections)
set_target_properties(cordon_fmt PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden)

set(capnp_libraries ${CORDON_BUNDLE_FROM}/lib/libcapnp.a ${CORDON_BUNDLE_FROM}/lib/libkj.a Threads::Threads rt)

add_library(cordon_old_runtime OBJECT ${PROJECT_SOURCE_DIR}/protocol/client/old_runtime.cpp)
set_target_properties(cordon_old_runtime PROPERTIES POSITION_INDEPENDENT_CODE ON)
set(old_runtime_objects $<TARGET_OBJECTS:cordon_old_runtime>)
