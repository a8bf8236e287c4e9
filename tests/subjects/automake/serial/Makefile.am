AUTOMAKE_OPTIONS = serial-tests
TESTS_ENVIRONMENT = NAME=$$tst $(SHELL) $(top_srcdir)/act
TESTS = prints skips breaks known-breaks
XFAIL_TESTS = known-breaks
$(TESTS):
