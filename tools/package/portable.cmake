# For a build with the pinned toolchain. The client libraries live in users' programs, so they may need nothing that is
# bundled: fmt and Cap'n Proto are compiled in, and the C++ runtime is the program's own.
add_compile_definitions(FMT_HEADER_ONLY)
add_link_options(LINKER:--as-needed,--gc-sections)
link_libraries(Threads::Threads)

set(capnp_libraries ${CORDON_BUNDLE_FROM}/lib/libcapnp.a ${CORDON_BUNDLE_FROM}/lib/libkj.a rt)
