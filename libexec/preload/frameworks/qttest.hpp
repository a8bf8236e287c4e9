// What the QtTest adapter and its hooks say to each other.
//
// The input holds a hooks::Mode, and then a group for each call of QTest::qExec that is to run: its number, counted
// from 0, and the arguments to add. A zero byte ends each word, and an empty word ends the group.
//
// The hooks add <Call number=""/> and <Enter slot="init|test|cleanup"/> to the XML report.
#pragma once

namespace cordon::qttest {

// In place of a number: every call that has no earlier group.
inline constexpr const char* any_call = "*";

// Printed before a listing, with the name of the class after it.
inline constexpr const char* listing_heading = "\ncordon lists ";

}  // namespace cordon::qttest
