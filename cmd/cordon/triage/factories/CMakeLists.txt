cordon_library(
  cordon_factories triage/factories
  config_text.cpp
  factory.cpp
  inputs.cpp
  plug_ins.cpp
  reproducer.cpp
  sources.cpp)
target_link_libraries(
  cordon_factories
  PUBLIC cordon_buckets
  PRIVATE cordon_report cordon_stacks Boost::headers PkgConfig::elfutils PkgConfig::re2)
