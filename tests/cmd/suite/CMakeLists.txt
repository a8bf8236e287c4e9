cordon_test(filter_test SOURCES filter_test.cpp LIBRARIES cordon_suite)
