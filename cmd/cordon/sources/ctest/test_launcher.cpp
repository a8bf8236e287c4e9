#include "sources/ctest/test_launcher.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "isolation/program_image.hpp"
#include "sources/ctest/cmake_sources.hpp"
#include "sources/ctest/discovered.hpp"

namespace cordon::ctest {
namespace {

namespace fs = std::filesystem;

// A semicolon separates the items of a CMake list, unless it is escaped or in brackets.
Words items_of(std::string_view list) {
  Words items(list.empty() ? 0 : 1);
  int depth = 0;
  for (std::size_t at = 0; at < list.size(); ++at) {
    depth += static_cast<int>(list[at] == '[') - static_cast<int>(list[at] == ']');
    if (list[at] == ';' && depth == 0) {
      items.emplace_back();
    } else {
      items.back() += list.substr(at).starts_with("\\;") ? list[++at] : list[at];
    }
  }
  return items;
}

Words joined(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

// CMake 4.4.0 to 4.4.3 start a PRE_TEST case with `cmake -D NAME=value... -P LaunchTest.cmake`, which turns a crash
// into an exit status. The test gets the command that the script would run.
void bypass_launch_script(Test& test) {
  if (test.command.empty() || !test.command.back().ends_with("/Modules/GoogleTest/LaunchTest.cmake")) return;
  std::map<std::string, std::string> values;
  for (const std::string& word : test.command) {
    if (const std::size_t equals = word.find('='); equals != std::string::npos) {
      values[word.substr(0, equals)] = word.substr(equals + 1);
    }
  }
  if (!values.contains("TEST_EXECUTABLE") || !values.contains("TEST_FILTER")) return;
  Words command =
      joined(items_of(values["TEST_EXECUTOR"]),
             {values["TEST_EXECUTABLE"], "--gtest_filter=" + values["TEST_FILTER"], "--gtest_also_run_disabled_tests"});
  if (const std::string& report = values["TEST_XML_OUTPUT"]; !report.empty())
    command.push_back("--gtest_output=xml:" + report);
  test.command = test.written_command = joined(std::move(command), items_of(values["TEST_EXTRA_ARGS"]));
}

// With the first as the project wrote it, before ctest looked for it on the PATH.
Words first_words(const Test& test, std::size_t count) {
  Words words(test.command.begin(), test.command.begin() + static_cast<std::ptrdiff_t>(count));
  if (!test.written_command.empty()) words.front() = test.written_command.front();
  return words;
}

// Nothing marks a launcher in a tree's scripts. The cache may name it, or a test may show where its program stands;
// either holds for each test that starts with the same words.
class KnownLaunchers {
 public:
  explicit KnownLaunchers(const fs::path& tree) : sources_(tree) {
    const Words launcher = items_of(cached_value(tree, "CMAKE_TEST_LAUNCHER"));
    const Words emulator = items_of(cached_value(tree, "CMAKE_CROSSCOMPILING_EMULATOR"));
    known_ = {launcher, emulator, joined(launcher, emulator)};
  }

  void learn_from(const Test& test) {
    if (const std::size_t place = place_of_program(test); place > 0) known_.insert(first_words(test, place));
  }

  // Of the longest that the test starts with, or zero.
  [[nodiscard]] std::size_t length_in(const Test& test) const {
    for (std::size_t place = test.command.size(); place-- > 1;) {
      if (test.command[place].starts_with('/') && known_.contains(first_words(test, place))) return place;
    }
    return 0;
  }

 private:
  // Zero if it is first, or if nothing tells.
  std::size_t place_of_program(const Test& test) {
    if (const auto discovery = recognise_discovery(test)) return discovery->place;
    const Words& command = test.command;
    const bool is_scanned = std::ranges::count(test.backtrace, "gtest_add_tests") > 0;
    for (std::size_t place = 1; place < command.size(); ++place) {
      if (!command[place].starts_with('/')) continue;
      if (is_scanned ? place + 1 < command.size() && command[place + 1].starts_with("--gtest_")
                     : is_written_first(test, place)) {
        return place;
      }
    }
    return 0;
  }

  // Whether this word of the command is what add_test got after COMMAND. The values of variables are not on record.
  bool is_written_first(const Test& test, std::size_t place) {
    const WrittenCall call = sources_.call_that_added(test);
    if (call.command.empty()) return false;
    const std::string& first = call.command.front();
    const fs::path program = test.command[place];
    const fs::path front = fs::path(test.command.front()).filename();
    if (front == fs::path(first).filename() || front == program.filename()) return false;
    if (first == program.stem() || first == program.filename()) return true;
    if (first.find("${") != std::string::npos && call.name.find(first) != std::string::npos) {
      return test.name.find(program.stem()) != std::string::npos;
    }
    // The command has more words than were written, which a list in a variable could explain too.
    const auto may_be_list = [](const std::string& word) { return word.find_first_of("$;") != std::string::npos; };
    return test.command.size() - place == call.command.size() &&
           (std::ranges::none_of(call.command, may_be_list) || sources_.mention_launchers(test));
  }

  CmakeSources sources_;
  std::set<Words> known_;
};

// No framework is read in a script, nor in what only an emulator can load. A fixture may yet build a missing file.
bool may_hold_framework(const std::string& program) {
  using Kind = ProgramImage::Kind;
  const Kind kind = ProgramImage(program).kind();
  std::error_code error;
  return kind == Kind::dynamic_binary || kind == Kind::static_binary || kind == Kind::foreign_binary ||
         !fs::exists(program, error);
}

}  // namespace

void separate_launchers(const fs::path& tree, std::vector<Test>& tests) {
  KnownLaunchers launchers(tree);
  for (Test& test : tests) {
    bypass_launch_script(test);
    launchers.learn_from(test);
  }
  std::map<std::string, bool> programs;
  for (Test& test : tests) {
    const auto program = test.command.begin() + static_cast<std::ptrdiff_t>(launchers.length_in(test));
    if (program == test.command.begin()) continue;
    const auto [known, is_new] = programs.try_emplace(*program);
    if (is_new) known->second = may_hold_framework(*program);
    if (!known->second) continue;
    test.launcher.assign(test.command.begin(), program);
    test.command.erase(test.command.begin(), program);
  }
}

}  // namespace cordon::ctest
