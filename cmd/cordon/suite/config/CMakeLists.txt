cordon_library(cordon_config suite/config config.cpp globs.cpp section.cpp terminal_steps.cpp)
target_link_libraries(
  cordon_config
  PUBLIC cordon_suite
  PRIVATE cordon_isolation cordon_terminal_keys PkgConfig::re2 tomlplusplus::tomlplusplus)
