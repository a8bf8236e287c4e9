cordon_library(cordon_report report case_text.cpp console.cpp destination.cpp json.cpp junit.cpp output.cpp reports.cpp
               stack_text.cpp text.cpp)
target_link_libraries(cordon_report PUBLIC cordon_buckets cordon_results cordon_suite cordon_isolation
                      PRIVATE Boost::headers nlohmann_json::nlohmann_json pugixml::pugixml)
