#include "sources/meson/ninja.hpp"

#include <re2/re2.h>

#include "base/usage_error.hpp"
#include "isolation/descriptor.hpp"
#include "isolation/text.hpp"
#include "sources/build_command.hpp"
#include "sources/programs.hpp"

namespace cordon::meson {
namespace {

namespace fs = std::filesystem;

// Looks for Ninja where Meson does.
std::string ninja_program() {
  const Environment environment = Environment::of_this_process();
  if (const auto chosen = environment.get("NINJA"); chosen && !chosen->empty()) return *chosen;
  for (const char* const name : {"ninja", "ninja-build", "samu"}) {
    if (environment.find_program(name, "/").starts_with('/')) return name;
  }
  return "ninja";
}

// Before Meson 0.63, which has no such target, `all` held what the tests depend on.
const char* test_target_in(std::string_view manifest) {
  return holds(manifest, "\nbuild meson-test-prereq:") ? "meson-test-prereq" : "all";
}

}  // namespace

std::vector<std::string> meson_command_of(const fs::path& tree) {
  static const RE2 regeneration(R"(\nrule REGENERATE_BUILD\n command = (.+?) --internal regenerate)", RE2::Latin1);
  std::string command;
  if (!RE2::PartialMatch(read_file(tree / "build.ninja").value_or(""), regeneration, &command)) return {"meson"};
  RE2::GlobalReplace(&command, R"(\$([$ :]))", R"(\1)");
  std::vector<std::string> words = split_words(command);
  if (std::error_code error; words.empty() || !fs::exists(words.back(), error)) return {"meson"};
  return words;
}

void build_tests(const fs::path& tree) {
  const auto manifest = read_file(tree / "build.ninja");
  // Meson's other backend on Linux is `none`, which builds nothing.
  if (manifest) run_build({ninja_program(), "-C", tree, "all", test_target_in(*manifest)}, fs::current_path());
}

bool is_stale(const fs::path& tree) {
  const std::string manifest = read_file(tree / "build.ninja").value_or("");
  try {
    const CommandOutput plan =
        output_of({ninja_program(), "-n", test_target_in(manifest)}, tree, Environment::of_this_process(), "");
    return !holds(plan.out, "no work to do") && !holds(plan.out + plan.err, "nothing to do");
  } catch (const UsageError& error) {
    return holds(error.what(), "missing and no known rule");
  }
}

}  // namespace cordon::meson
