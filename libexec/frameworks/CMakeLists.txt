cordon_library(
  cordon_frameworks frameworks
  boost_test/arguments.cpp
  boost_test/boost_test.cpp
  boost_test/log_line.cpp
  boost_test/reader.cpp
  boost_test/results.cpp
  boost_test/selection.cpp
  boost_test/stack.cpp
  boost_test/tree.cpp
  catch2/arguments.cpp
  catch2/catch2.cpp
  catch2/console_reader.cpp
  catch2/discovery.cpp
  catch2/listing.cpp
  catch2/names.cpp
  catch2/xml_reader.cpp
  doctest/arguments.cpp
  doctest/doctest.cpp
  doctest/listing.cpp
  doctest/reader.cpp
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
