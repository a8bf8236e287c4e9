#include "frameworks/gtest/readers.hpp"

#include <array>
#include <utility>

namespace cordon::gtest {

CaseFinder::CaseFinder(std::span<const CaseId> cases) {
  for (std::uint32_t index = 0; index < cases.size(); ++index) by_name_[cases[index].name].indexes.push_back(index);
}

std::optional<std::uint32_t> CaseFinder::next_named(std::string_view name) {
  const auto found = by_name_.find(name);
  if (found == by_name_.end()) return std::nullopt;
  Namesakes& namesakes = found->second;
  return namesakes.indexes[namesakes.turn++ % namesakes.indexes.size()];
}

Failure failure_from(std::string text, Stage known_stage) {
  static constexpr std::array<std::pair<std::string_view, Stage>, 5> places{{
      {" thrown in the test body.", Stage::test},
      {" thrown in SetUp().", Stage::setup},
      {" thrown in the test fixture's constructor.", Stage::setup},
      {" thrown in TearDown().", Stage::teardown},
      {" thrown in the test fixture's destructor.", Stage::teardown},
  }};
  text.erase(text.find_last_not_of('\n') + 1);
  Failure failure{Failure::Kind::assertion, known_stage, std::move(text)};
  // An assertion's text starts with its file instead.
  if (failure.text.starts_with("C++ exception with") || failure.text.starts_with("Unknown C++ exception")) {
    failure.kind = Failure::Kind::exception;
    for (const auto& [words, stage] : places) {
      if (failure.text.ends_with(words)) failure.stage = stage;
    }
  }
  return failure;
}

}  // namespace cordon::gtest
