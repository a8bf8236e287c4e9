TEST_EXTENSIONS = .sourced .named .shell .left .unit
AM_TESTS_ENVIRONMENT = . $(srcdir)/colour.sh; $(MORE)
TESTS_ENVIRONMENT = NAME="$$f in $(shell echo make)"
SOURCED_LOG_COMPILER = $(top_srcdir)/act
NAMED_LOG_COMPILER = env COLOUR='deep red' $(top_srcdir)/act
AM_NAMED_LOG_FLAGS = prints
NAMED_LOG_FLAGS = "it's"
SHELL_LOG_COMPILER = $(top_srcdir)/act
LEFT_LOG_COMPILER = $(top_srcdir)/act
TESTS = one-prints.sourced two.named uses-folder.shell passes.left cases.unit
uses-folder.log: MORE = mkdir -p $$f.d; umask 027;
uses-folder.log: AM_TESTS_FD_REDIRECT = 9>&2
passes.log: MORE = exit 0;
cases.log: MORE = touch prepared;
one-prints.sourced two.named uses-folder.shell passes.left:
cases.unit:
	ln -s ../library/cases $@
