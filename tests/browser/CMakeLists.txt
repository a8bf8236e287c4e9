# These run shop_test and gtest_evidence, which other folders declare.
foreach(browser chromium firefox)
  cordon_service_test(${browser}_tests ${CMAKE_CURRENT_SOURCE_DIR}/run ${PROJECT_BINARY_DIR} ${browser})
endforeach()
