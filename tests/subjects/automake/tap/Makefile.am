LOG_DRIVER = env AM_TAP_AWK='$(AWK)' $(SHELL) $(top_srcdir)/tap-driver.sh
LOG_COMPILER = $(top_srcdir)/act
TESTS = good bad known status ignored-status stderr merged-stderr silent skips known-fails
XFAIL_TESTS = known known-fails
$(TESTS):
ignored-%.log: LOG_DRIVER_FLAGS = --ignore-exit --comments
merged-%.log: LOG_DRIVER_FLAGS = --merge
