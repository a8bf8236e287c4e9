// The commands that list and run a QtTest program's cases.
#pragma once

#include <optional>

#include "frameworks/framework.hpp"

namespace cordon::qttest {

using Words = std::vector<std::string>;

// What a listing has found out for the runs.
struct Dialect {
  bool is_hooked = false;
  std::vector<std::size_t> selecting;  // the places of the program's arguments that name functions

  static Dialect parse(const std::string& text);
  [[nodiscard]] std::string text() const;
};

// Why the arguments cannot be honoured. Empty if they can.
std::string conflict_in(const Words& arguments);
// Whether one of Qt's own reports goes to standard output, beside cordon's.
bool prints_own_report(const Program& program);

// `flag` is -functions or -datatags, for that call of QTest::qExec.
Command command_to_list(const Subject& subject, std::uint32_t call, const std::string& flag);
Command command_to_run(const Subject& subject, const Run& run);
Command command_for_person(const Subject& subject, const Run& run);

}  // namespace cordon::qttest
