// Names that catch_discover_tests has to escape.
#include "faults.hpp"
#include "support/catch.hpp"

TEST_CASE("passes, with a comma") { SUCCEED(); }
TEST_CASE("a [bracket] fails") { FAIL("as planned"); }
TEST_CASE("#7 starts with a hash") { SUCCEED(); }
TEST_CASE("crashes") { store_at_zero(); }
TEST_CASE("quits", "[.]") { quit_early(); }
