// Names that doctest_discover_tests has to escape, and one that it cannot tell apart.
#define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN
#include <doctest/doctest.h>

#include "faults.hpp"

TEST_CASE("passes, with a comma") { CHECK(sizeof(char) == 1); }
TEST_CASE("fails") { FAIL("as planned"); }
TEST_CASE("twin") { CHECK(sizeof(char) == 1); }
TEST_CASE("twin") { FAIL("the second twin"); }
TEST_CASE("crashes") { store_at_zero(); }
TEST_CASE("quits" * doctest::skip()) { quit_early(); }
