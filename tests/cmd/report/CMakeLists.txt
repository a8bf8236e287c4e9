cordon_test(report_test SOURCES console_test.cpp html_test.cpp reports_test.cpp
            LIBRARIES cordon_end_to_end cordon_report nlohmann_json::nlohmann_json pugixml::pugixml util)
target_compile_definitions(report_test PRIVATE PAGE_DRIVER="${CMAKE_CURRENT_SOURCE_DIR}/page_driver.html")
cordon_service_test(browser_tests report_test [browser])
