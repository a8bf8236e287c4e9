cordon_library(
  cordon_frameworks frameworks
  framework.cpp
  gtest/event_reader.cpp
  gtest/gtest.cpp
  gtest/listing.cpp
  gtest/readers.cpp
  gtest/settings.cpp
  gtest/xml_reader.cpp
  plain.cpp
  xml_stream.cpp)
target_link_libraries(
  cordon_frameworks
  PUBLIC cordon_isolation
  PRIVATE cordon_journal nlohmann_json::nlohmann_json PkgConfig::re2 pugixml::pugixml)
