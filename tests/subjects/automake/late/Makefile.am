TEST_LOG_COMPILER = $(SHELL)
TESTS = made.test
XFAIL_TESTS = made.test
made.log: data
made.test:
	echo 'test ! -f data' >$@
data:
	touch $@
