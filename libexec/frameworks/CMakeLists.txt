file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
cordon_library(cordon_frameworks frameworks ${sources})
target_link_libraries(
  cordon_frameworks
  PUBLIC cordon_isolation cordon_journal cordon_stacks
  PRIVATE nlohmann_json::nlohmann_json PkgConfig::re2 pugixml::pugixml)
