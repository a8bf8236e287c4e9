#include "sources/automake/launcher.hpp"

#include <re2/re2.h>

#include <algorithm>

#include "base/text.hpp"
#include "isolation/text.hpp"
#include "sources/automake/shell_text.hpp"
#include "sources/automake/test.hpp"
#include "sources/libtool.hpp"
#include "sources/programs.hpp"

namespace cordon::automake {
namespace {

std::string script_named(const Program& program, const std::string& word) {
  Environment environment = Environment::of_this_process();
  environment.apply(program.environment);
  return script_text(environment.find_program(word, program.directory));
}

// Skips a shell that only starts the next word.
Words::const_iterator start_of_script(const Words& launcher) {
  return launcher.begin() + (launcher.size() > 1 && is_interpreter(launcher.front()) ? 1 : 0);
}

// `libtool --mode=execute` only sees through the program's script, which cordon does too.
void drop_libtool(Words& launcher) {
  auto word = start_of_script(launcher);
  if (word == launcher.end() || file_name(*word) != "libtool") return;
  static const RE2 option("--(quiet|silent|tag=.*|mode(=e.*)?)|e|exe|exec|execute");
  word = std::find_if(word + 1, launcher.cend(), [](const std::string& one) { return !RE2::FullMatch(one, option); });
  if (word == launcher.end() || !word->starts_with('-')) launcher.erase(launcher.begin(), word);
}

// For a script whose only command is like `$1 -k --tap`, as that of GLib's glib-tap.mk is: those flags.
std::optional<Words> flags_added_by(const Program& program, const Words& launcher) {
  if (launcher.end() - start_of_script(launcher) != 1) return std::nullopt;
  static const RE2 one_command(R"re((?:\s|#.*\n)*(?:exec +)?(?:\$1|"\$1"|"\$@")((?: +-[-\w=]+)*)\s*)re", RE2::Latin1);
  std::string flags;
  if (!RE2::FullMatch(script_named(program, launcher.back()), one_command, &flags)) return std::nullopt;
  return tokens_of(flags);
}

}  // namespace

std::string path_in_folder(const Program& program, const std::string& file) {
  return std::filesystem::path(program.directory) / file.substr(file.starts_with("./") ? 2 : 0);
}

bool is_binary(const Program& program, const std::string& file) {
  const std::string path = path_in_folder(program, file);
  return why_not_runnable(path).empty() && (start_of_file(path, 4) == "\177ELF" || read_libtool_script(path));
}

bool passes_arguments(const Program& program, const Words& launcher) {
  static const RE2 picks_argument(R"(\$1|\$\{1[^+])", RE2::Latin1);
  return std::ranges::all_of(launcher, [&](const std::string& word) {
    if (word == "-c") return false;
    const std::string script = script_named(program, word);
    return script.empty() ||
           ((holds(script, "$@") || holds(script, "$*")) && !RE2::PartialMatch(script, picks_argument));
  });
}

void run_as_written(Words launcher, const std::string& file, Program& program) {
  launcher.push_back(file);
  program.path = launcher.front();
  program.arguments.assign(launcher.begin() + 1, launcher.end());
}

void run_with_launcher(Words launcher, const std::string& file, Program& program) {
  if (!is_binary(program, file)) {
    // A script sees the same $0 as under make, from which it may cut $srcdir.
    const bool env_can_run = !holds(file, "=") && why_not_runnable(path_in_folder(program, file)).empty();
    if (launcher.empty() && env_can_run) launcher = {"/usr/bin/env"};
    return run_as_written(std::move(launcher), file, program);
  }
  drop_libtool(launcher);
  if (std::optional<Words> flags = flags_added_by(program, launcher)) {
    program.arguments = std::move(*flags);
  } else if (passes_arguments(program, launcher)) {
    program.wrapper = std::move(launcher);
  } else {
    return run_as_written(std::move(launcher), file, program);
  }
  program.path = path_in_folder(program, file);
}

}  // namespace cordon::automake
