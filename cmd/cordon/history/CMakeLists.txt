find_package(SQLite3 3.35 REQUIRED)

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
  PRIVATE nlohmann_json::nlohmann_json SQLite::SQLite3)
