add_library(
  cordon_ctest STATIC
  cmake_sources.cpp
  command.cpp
  discovered.cpp
  launchers.cpp
  listing.cpp
  preset.cpp
  properties.cpp
  regex.cpp
  resources.cpp
  selection.cpp
  tree.cpp)
cordon_unity(cordon_ctest)
target_link_libraries(cordon_ctest PUBLIC cordon_suite PRIVATE cordon_isolation cordon_warnings fmt::fmt
                                                               nlohmann_json::nlohmann_json PkgConfig::re2)
