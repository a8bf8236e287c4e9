cordon_test(controller_tests SOURCES runner_test.cpp LIBRARIES cordon_run)
