// How the preload reports GoogleTest's properties, and the functions that it needs for that.
#pragma once

#include <string_view>

namespace cordon::gtest_property {

// Follows the event that ends the case. Then come the name, a zero byte and the value.
inline constexpr std::string_view event = "event=TestProperty&";

// It is never called. Its name proves that the strings are those of libstdc++.
inline constexpr const char* recorder =
    "_ZN7testing10TestResult14RecordPropertyERKNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEERKNS_"
    "12TestPropertyE";
inline constexpr const char* current_result = "_ZN7testing8internal12UnitTestImpl19current_test_resultEv";
inline constexpr const char* count = "_ZNK7testing10TestResult19test_property_countEv";
inline constexpr const char* getter = "_ZNK7testing10TestResult15GetTestPropertyEi";

}  // namespace cordon::gtest_property
