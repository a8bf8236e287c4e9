cordon_test(controller_tests SOURCES filter_test.cpp policy_test.cpp LIBRARIES cordon_model)
