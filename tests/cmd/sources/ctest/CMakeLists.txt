cordon_test(
  controller_tests
  SOURCES preset_test.cpp regex_test.cpp resources_test.cpp tree_test.cpp
  LIBRARIES cordon_end_to_end cordon_sources PkgConfig::re2)
