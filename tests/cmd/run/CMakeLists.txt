cordon_test(controller_tests SOURCES judge_test.cpp schedule_test.cpp LIBRARIES cordon_run)
