# Most tests of this project are names for the script `act`, which does what the name says.
SUBDIRS = library basic . environment tap drivers serial late
export FROM_TOP = yes
LOG_COMPILER = $(top_srcdir)/act
TESTS = top-passes
top-passes:
check-local:
	touch check-local-ran
