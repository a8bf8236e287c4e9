pkg_check_modules(seccomp REQUIRED IMPORTED_TARGET libseccomp)
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
cordon_library(cordon_sandbox isolation/sandbox ${sources})
target_link_libraries(cordon_sandbox PUBLIC cordon_isolation PRIVATE PkgConfig::seccomp)
