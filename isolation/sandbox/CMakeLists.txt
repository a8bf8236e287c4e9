pkg_check_modules(seccomp REQUIRED IMPORTED_TARGET libseccomp)
cordon_library(
  cordon_sandbox isolation/sandbox
  call_filter.cpp
  active_sandbox.cpp
  file_view.cpp
  landlock.cpp
  mounts.cpp
  namespaces.cpp
  probe.cpp)
target_link_libraries(cordon_sandbox PUBLIC cordon_isolation PRIVATE PkgConfig::seccomp)
