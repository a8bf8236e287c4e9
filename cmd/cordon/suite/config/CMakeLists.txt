cordon_library(cordon_config suite/config config.cpp section.cpp)
target_link_libraries(
  cordon_config
  PUBLIC cordon_suite
  PRIVATE cordon_isolation PkgConfig::re2 tomlplusplus::tomlplusplus)
