// A QtTest case is a data row, or a function without rows. Qt selects either by an argument.
#pragma once

#include "frameworks/framework.hpp"

namespace cordon::qttest {

// What CaseId::selector holds.
struct Row {
  std::uint32_t call = 0;      // of QTest::qExec, counted from 0
  std::uint32_t siblings = 1;  // how many cases its function has
  std::string function;
  std::string tag;        // as the report gives it; empty if the case is the whole function
  std::string selecting;  // the tag for the command line, which may select other rows too

  static Row parse(const std::string& selector);
  [[nodiscard]] std::string selector() const;
};

// One argument that names a function, and so one <TestFunction> of the report.
struct Invocation {
  std::uint32_t call = 0;
  std::string function;
  std::string tag;                   // empty: all rows
  std::vector<std::uint32_t> cases;  // places in Run::cases
};

// In the order in which they will run.
std::vector<Invocation> invocations_for(const Run& run);

}  // namespace cordon::qttest
