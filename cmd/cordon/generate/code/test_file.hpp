// Writes cases as a source file for one of the test frameworks.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace cordon {

enum class TestFramework : std::uint8_t { gtest, catch2, doctest, cmocka };  // cmocka's tests are in C

struct Assertion {
  enum class Kind : std::uint8_t { equal, equal_c_string, is_true, is_false, is_null, is_not_null };

  Kind kind = Kind::equal;
  std::string actual;
  std::string expected;
  bool is_real = false;
  bool ends_case = false;  // those after it would not be safe

  bool operator==(const Assertion&) const = default;
};

struct TestCase {
  std::string suite;  // any text; the file makes the names valid and different
  std::string name;
  std::string comment;
  std::vector<std::string> statements;
  std::vector<Assertion> assertions;

  bool operator==(const TestCase&) const = default;
};

// Both are whole paragraphs.
std::string framework_includes(TestFramework framework, bool has_main);
std::string framework_main(TestFramework framework, std::string_view cmocka_cases = {});

struct TestFile {
  TestFramework framework = TestFramework::gtest;
  std::string includes;  // whole lines
  bool has_main = true;

  // The standard headers that the cases use are added.
  [[nodiscard]] std::string text(std::span<const TestCase> cases) const;
  // As cordon reports them.
  [[nodiscard]] std::vector<std::string> names_of(std::span<const TestCase> cases) const;
  // For the linker.
  [[nodiscard]] std::vector<std::string> libraries() const;
};

}  // namespace cordon
