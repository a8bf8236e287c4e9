check_LTLIBRARIES = libanswer.la
libanswer_la_SOURCES = answer.c
libanswer_la_LDFLAGS = -rpath /nowhere
check_PROGRAMS = asks cases
asks_SOURCES = main.c
cases_SOURCES = main.c
LDADD = libanswer.la
LOG_COMPILER = $(LIBTOOL) --mode=execute
TESTS = $(check_PROGRAMS)
answer.c:
	echo 'int answer(void) { return *(volatile int*)0; }' >$@
main.c:
	echo 'int answer(void); int main(int count, char** words) { return count > 1 ? 0 : answer(); }' >$@
