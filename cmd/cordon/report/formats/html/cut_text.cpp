#include "report/formats/html/cut_text.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <vector>

#include "base/text.hpp"

namespace cordon {
namespace {

constexpr std::size_t longest_text = std::size_t{256} << 10U;
constexpr std::size_t shortest_cut_text = 256;

// The line that an executor's CappedText puts in place of what it drops.
struct Omission {
  std::size_t begin = 0;
  std::size_t end = 0;
  std::size_t bytes = 0;
};

std::vector<Omission> omissions_in(std::string_view text) {
  static const RE2 mark(R"((\n\[cordon: (\d{1,15}) bytes omitted\]\n))", RE2::Latin1);
  std::vector<Omission> omissions;
  re2::StringPiece rest(text.data(), text.size());
  re2::StringPiece line;
  for (std::size_t bytes = 0; RE2::FindAndConsume(&rest, mark, &line, &bytes);) {
    const std::size_t end = text.size() - rest.size();
    omissions.push_back({end - line.size(), end, bytes});
  }
  return omissions;
}

}  // namespace

std::size_t text_limit(const RunResult& run, bool of_bad_attempts) {
  std::vector<std::size_t> sizes;
  for (const SuiteResult& suite : run.suites) {
    for (const CaseResult& result : suite.cases) {
      for (const Attempt& attempt : result.attempts) {
        if (is_bad(attempt.verdict.status) != of_bad_attempts) continue;
        sizes.insert(sizes.end(), {attempt.verdict.message.size(), attempt.out.size(), attempt.err.size()});
      }
    }
  }
  std::size_t limit = longest_text;
  for (; limit > shortest_cut_text; limit /= 2) {
    std::size_t total = 0;
    for (const std::size_t size : sizes) total += std::min(size, limit);
    if (total <= page_text_budget) break;
  }
  return limit;
}

CutText head_and_tail(std::string_view bytes, std::size_t limit) {
  const std::vector<Omission> omissions = omissions_in(bytes);
  std::size_t dropped = 0;
  for (const Omission& one : omissions) dropped += one.bytes;
  if (bytes.size() <= limit) return {printable_block(bytes), dropped};

  std::size_t begin = whole_characters(bytes, limit / 2).size();
  std::size_t end = whole_characters(bytes, bytes.size() - (limit / 2)).size();
  // A mark that the cut touches goes whole, and counts as the bytes that it stands for.
  std::size_t marks = 0;
  std::size_t marked = 0;
  for (const Omission& one : omissions) {
    if (one.end <= begin || one.begin >= end) continue;
    begin = std::min(begin, one.begin);
    end = std::max(end, one.end);
    marks += one.end - one.begin;
    marked += one.bytes;
  }
  const std::size_t cut = end - begin - marks;
  return {fmt::format("{}\n[{} left out of this page]\n{}", printable_block(bytes.substr(0, begin)),
                      counted(cut + marked, "byte"), printable_block(bytes.substr(end))),
          cut + dropped};
}

}  // namespace cordon
