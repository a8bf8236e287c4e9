// Catch2's macros, in the version that the subject is built for.
#pragma once

#if __has_include(<catch2/catch_test_macros.hpp>)
#include <catch2/catch_session.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#define SUBJECT_HAS_CATCH2_3
#else
#include <catch2/catch.hpp>
#endif
