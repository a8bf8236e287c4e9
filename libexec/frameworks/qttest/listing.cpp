#include "frameworks/qttest/listing.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <sstream>

#include "frameworks/one_case.hpp"
#include "frameworks/qttest/commands.hpp"
#include "frameworks/qttest/rows.hpp"
#include "isolation/text.hpp"
#include "preload/frameworks/qttest.hpp"

namespace cordon::qttest {
namespace {

constexpr std::uint32_t most_calls = 10'000;

struct Tags {
  std::string global;
  std::string local;
};

struct Object {
  std::string name;
  Words functions;
  std::map<std::string, std::vector<Tags>> rows;  // by function
};

// With hooks, the first line is the name of the class.
Words listed_lines(const Trial& trial) {
  const std::size_t heading = trial.out.rfind(listing_heading);
  std::istringstream text(
      heading == std::string::npos ? trial.out : trial.out.substr(heading + std::string_view(listing_heading).size()));
  Words lines;
  for (std::string line; std::getline(text, line);) lines.push_back(line);
  return lines;
}

Words functions_in(const Words& lines) {
  Words functions;
  for (const std::string& line : lines) {
    if (line.size() > 2 && line.ends_with("()") && line.find_first_of(" :(") == line.size() - 2 &&
        std::ranges::count(functions, line.substr(0, line.size() - 2)) == 0)
      functions.push_back(line.substr(0, line.size() - 2));
  }
  return functions;
}

// A line is "CLASS FUNCTION [LOCAL] [__global__ GLOBAL]".
void read_rows(const Words& lines, Object& object) {
  constexpr std::string_view global_mark = " __global__ ";
  std::vector<Tags>* latest = nullptr;
  for (const std::string& line : lines) {
    std::string name;
    std::string function;
    std::istringstream(line) >> name >> function;
    if (std::ranges::count(object.functions, function) == 0 || (!object.name.empty() && name != object.name)) {
      // It may be the rest of a tag that has a newline.
      if (latest != nullptr) latest->emplace_back();
      continue;
    }
    object.name = name;
    const std::string_view rest = std::string_view(line).substr(name.size() + 1 + function.size());
    const std::size_t mark = std::min(rest.rfind(global_mark), rest.size());
    latest = &object.rows[function];
    latest->push_back({std::string(rest.substr(std::min(mark + global_mark.size(), rest.size()))),
                       std::string(mark == 0 ? "" : rest.substr(1, mark - 1))});
  }
}

// Programs name the release that they were built with in the version of a symbol.
bool can_select_global_rows(const ProgramImage& image) {
  constexpr int first_minor = 4;
  constexpr int last_minor = 39;
  for (int minor = first_minor; minor <= last_minor; ++minor) {
    if (image.links_symbol(fmt::format("Qt_6.{}", minor))) return true;
  }
  return false;
}

// A function is one case unless Qt can select each of its rows.
std::vector<Row> rows_of(std::uint32_t call, const std::string& function, const std::vector<Tags>& all,
                         bool selects_global) {
  std::vector<Row> rows;
  std::set<std::string> seen;
  for (const auto& [global, local] : all) {
    const std::string tag = global.empty() || local.empty() ? global + local : fmt::format("{}:{}", global, local);
    const std::string& selecting = selects_global ? tag : local;
    // Qt's report replaces control characters.
    const bool is_garbled =
        std::ranges::any_of(tag, [](unsigned char byte) { return (byte < ' ' && byte != '\t') || byte == 0x7f; });
    if (tag.empty() || is_garbled || selecting.starts_with(':') || !seen.insert(tag).second)
      return {{call, 1, function}};
    rows.push_back({call, static_cast<std::uint32_t>(all.size()), function, tag, selecting});
  }
  if (rows.empty()) rows.push_back({call, 1, function});
  return rows;
}

// Applies the arguments that name functions. False if one names a row that is no case.
bool apply_arguments(const Words& arguments, std::vector<ListedCase>& cases, Dialect& dialect) {
  std::vector<bool> wanted(cases.size());
  for (std::size_t place = 0; place < arguments.size(); ++place) {
    const std::string& word = arguments[place];
    const std::size_t colon = std::min(word.find(':'), word.size());
    const std::string function = word.substr(0, std::min(colon, word.find("()")));
    const std::string tag = word.substr(std::min(colon + 1, word.size()));
    bool names_function = false;
    bool names_case = false;
    for (std::size_t index = 0; index < cases.size() && !word.starts_with('-'); ++index) {
      const Row row = Row::parse(cases[index].id.selector);
      if (row.function != function) continue;
      names_function = true;
      if (tag.empty() || row.tag == tag || row.tag.ends_with(":" + tag) || row.tag.starts_with(tag + ":"))
        wanted[index] = names_case = true;
    }
    if (names_function && !names_case) return false;
    if (names_case) dialect.selecting.push_back(place);
  }
  for (std::size_t index = 0; index < cases.size() && !dialect.selecting.empty(); ++index) {
    if (!wanted[index]) cases[index].availability = Availability::filtered;
  }
  return true;
}

}  // namespace

// Qt exits after a listing, so each object takes its own starts of the program.
Listing list_cases(const Subject& subject, const TryProgram& try_program) {
  const ProgramImage& image = subject.image;
  if (!subject.preloaded && !image.links_symbol("setMainSourcePath") && !image.names_symbol("setMainSourcePath")) {
    return {.result = Recognised::Result::one_case,
            .dialect = std::string(unproven_dialect),
            .why_exit_status_only = fmt::format("it has a main of its own, and {}", subject.why_not_preloaded)};
  }
  const bool has_rows = image.links_symbol("QTest6newRow") || image.links_symbol("QTest6addRow") ||
                        image.names_symbol("QTest6newRow") || image.names_symbol("QTest6addRow");
  const bool selects_global = can_select_global_rows(image);
  std::vector<ListedCase> cases;
  std::string notice;
  for (std::uint32_t call = 0; call < (subject.preloaded ? most_calls : 1); ++call) {
    const Trial trial = try_program(command_to_list(subject, call, "-functions"));
    if (trial.has_cases_in_child) return as_written("its main runs cases in a child process");
    const bool is_reached = !subject.preloaded || holds(trial.out, listing_heading);
    if (!is_reached && call > 0) break;
    if (!is_reached || !trial.exited || trial.exit_status != 0)
      return without_listing(subject, trial, "QtTest", !subject.program.arguments.empty());
    const Words lines = listed_lines(trial);
    Object object{subject.preloaded && !lines.empty() ? lines.front() : "", functions_in(lines)};
    if (has_rows || object.name.empty()) {
      // -datatags calls the data functions without initTestCase, which some cannot bear.
      const Trial tags = try_program(command_to_list(subject, call, "-datatags"));
      if (tags.exited && tags.exit_status == 0) {
        read_rows(listed_lines(tags), object);
      } else {
        notice = "-datatags fails, so some functions count as one case with all their rows";
      }
    }
    for (const std::string& function : object.functions) {
      for (const Row& row : rows_of(call, function, object.rows[function], selects_global)) {
        const std::string name = object.name.empty() ? function : fmt::format("{}::{}", object.name, function);
        cases.push_back({{row.tag.empty() ? name : fmt::format("{}:{}", name, row.tag), row.selector()}});
      }
    }
  }
  // Its initTestCase may check things.
  if (cases.empty()) return as_written("");
  Dialect dialect{subject.preloaded};
  if (!apply_arguments(subject.program.arguments, cases, dialect))
    return as_written("its arguments name a data row that is not listed");
  return {.dialect = dialect.text(), .notice = std::move(notice), .cases = std::move(cases)};
}

}  // namespace cordon::qttest
