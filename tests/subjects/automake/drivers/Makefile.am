LOG_DRIVER = $(srcdir)/test-driver
TESTS = PASS FAIL XPASS SKIP ERROR nothing own.test
PASS FAIL XPASS SKIP ERROR nothing own.test:
own.log:
	echo by its own rule >$@; echo :test-result: FAIL >own.trs
