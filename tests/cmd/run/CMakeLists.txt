cordon_test(run_test SOURCES judge_test.cpp schedule_test.cpp LIBRARIES cordon_run)
