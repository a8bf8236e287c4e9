cordon_test(controller_tests SOURCES aid_trial_test.cpp judge_test.cpp schedule_test.cpp LIBRARIES cordon_run)
