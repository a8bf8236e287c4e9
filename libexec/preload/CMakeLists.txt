cordon_headers(cordon_journal preload)

target_link_libraries(cordon_journal INTERFACE cordon_protocol_headers)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(cordon-preload MODULE ${sources})
set_target_properties(
  cordon-preload
  PROPERTIES CXX_VISIBILITY_PRESET hidden
             VISIBILITY_INLINES_HIDDEN ON
             LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${CORDON_LIBEXEC})
# It must bring neither the C++ runtime nor a sanitizer into a user's program, and bind before any fork.
target_compile_options(cordon-preload PRIVATE -fno-exceptions -fno-rtti -fno-builtin -fno-threadsafe-statics -fno-sanitize=all
                                              -funwind-tables -U_GLIBCXX_ASSERTIONS -U_FORTIFY_SOURCE)
target_link_options(cordon-preload PRIVATE -fno-sanitize=all -static-libgcc LINKER:--as-needed,-z,now,-z,defs)
target_link_libraries(cordon-preload PRIVATE cordon_journal cordon_warnings ${CMAKE_DL_LIBS})
install(TARGETS cordon-preload DESTINATION ${CORDON_LIBEXEC})
