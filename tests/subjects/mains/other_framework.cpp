// Brings doctest, without a case, into a GoogleTest program.
#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>
