# Installs the documents and the CMake package, and describes the .deb and the tarball that `cpack` makes.
set(doc_dir share/doc/cordon)
install(FILES README.md LICENSE DESTINATION ${doc_dir})
install(DIRECTORY docs DESTINATION ${doc_dir})
# Where Debian's tools look for the licence.
install(FILES LICENSE DESTINATION ${doc_dir} RENAME copyright)

set(package_dir lib/cmake/cordon)
include(CMakePackageConfigHelpers)
write_basic_package_version_file(cordon-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(EXPORT cordon NAMESPACE cordon:: FILE cordon-targets.cmake DESTINATION ${package_dir})
install(FILES tools/package/cordon-add-tests.cmake tools/package/cordon-config.cmake
              tools/package/cordon-discover.cmake.in ${PROJECT_BINARY_DIR}/cordon-config-version.cmake
        DESTINATION ${package_dir})

foreach(module cordon cordon-main)
  configure_file(tools/package/${module}.pc.in ${module}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${module}.pc DESTINATION lib/pkgconfig)
endforeach()

if(CORDON_BUNDLE_FROM)
  install(CODE "execute_process(COMMAND [==[${PROJECT_SOURCE_DIR}/tools/package/bundle]==] [==[${CORDON_BUNDLE_FROM}]==]
                \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/\" COMMAND_ERROR_IS_FATAL ANY)")
  set(CPACK_DEBIAN_PACKAGE_ARCHITECTURE amd64)
  set(CPACK_DEBIAN_PACKAGE_DEPENDS "libc6 (>= 2.28)")
else()
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
endif()

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_CHECKSUM SHA256)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_VENDOR "The cordon authors")
set(CPACK_PACKAGE_CONTACT "cordon maintainers")
set(CPACK_PACKAGE_DESCRIPTION "Runs C and C++ test programs one case per process,\nand reports each crash and hang with its stack.")
set(CPACK_PACKAGE_FILE_NAME cordon-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
set(CPACK_SOURCE_GENERATOR TGZ)
set(CPACK_SOURCE_IGNORE_FILES "/build[^/]*/" "/\\.git/" "/\\.cordon/" "/__pycache__/")

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)

include(CPack)
