cordon_test(report_test SOURCES console_test.cpp html_test.cpp reports_test.cpp
            LIBRARIES cordon_end_to_end cordon_report nlohmann_json::nlohmann_json pugixml::pugixml util)
