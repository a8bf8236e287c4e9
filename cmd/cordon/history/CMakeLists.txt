pkg_check_modules(sqlite REQUIRED IMPORTED_TARGET sqlite3>=3.35)

cordon_library(
  cordon_history history
  archive.cpp
  database.cpp
  details.cpp
  packing.cpp
  recorder.cpp
  secrets.cpp
  store.cpp
  trend.cpp)
target_link_libraries(
  cordon_history
  PUBLIC cordon_isolation cordon_results cordon_suite
  PRIVATE nlohmann_json::nlohmann_json PkgConfig::sqlite)
