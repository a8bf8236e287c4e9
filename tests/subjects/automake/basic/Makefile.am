LOG_COMPILER = $(top_srcdir)/act
TESTS = second-passes first-passes fails skips breaks soft-breaks deep/prints
XFAIL_TESTS = known-fails known-passes known-breaks known-crashes
TESTS += $(XFAIL_TESTS)
if NEVER
TESTS += never-fails
endif
$(TESTS):
# Automake would leave out its own rule for a log that is named as a target here.
LOG = log
second-passes.$(LOG): first-passes.log
soft-breaks.$(LOG): DISABLE_HARD_ERRORS = yes
check: export FROM_CHECK = yes
