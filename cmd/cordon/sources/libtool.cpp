#include "sources/libtool.hpp"

#include <re2/re2.h>
#include <unistd.h>

#include <algorithm>

#include "base/text.hpp"
#include "isolation/text.hpp"
#include "sources/build_command.hpp"
#include "sources/programs.hpp"

namespace cordon {
namespace {

namespace fs = std::filesystem;

// The part before the program's name only defines functions, and finds the script's folder.
bool is_stock_opening(std::string_view opening) {
  static const RE2 stock_line(
      R"re(|#.*|\s.*|else|fi|[{}]|\$1|_LTECHO_EOF'|func_\w+ \(\)|if test .*; then|)re"
      R"re((Xsed|sed_quote_subst|relink_command|lt_option_debug|BIN_SH|DUALCASE)=.*|\(unset CDPATH\) .*)re",
      RE2::Latin1);
  return std::ranges::all_of(lines_of(opening), [](std::string_view line) {
    const std::string_view command = trimmed(line);
    if (command.starts_with("exec ")) return command == R"(exec "$progdir/$program" ${1+"$@"})";
    return !command.starts_with("export ") && RE2::FullMatch(std::string(line), stock_line);
  });
}

std::string without_comments_and_indents(std::string_view script) {
  std::string commands;
  for (std::string_view line : lines_of(script)) {
    line = trimmed(line);
    if (!line.empty() && !line.starts_with('#')) commands.append(line).append("\n");
  }
  return commands;
}

// Such a wrapper could drop the folders that the script adds after it, so that an installed library would be tested.
bool may_replace_library_path(const Program& program, const Environment& environment) {
  static const RE2 setting(R"re(LD_LIBRARY_PATH=|(?m)(^|[;&{]|then)\s*(\.|source)\s)re", RE2::Latin1);
  return std::ranges::any_of(program.wrapper, [&](const std::string& word) {
    return RE2::PartialMatch(word, setting) ||
           RE2::PartialMatch(script_text(environment.find_program(word, program.directory)), setting);
  });
}

// Sourced in this way, as by `libtool --mode=execute`, the script does all but start the program.
void relink(const fs::path& script, const Environment& environment) {
  const Descriptor ignored = make_memory_file("relink");
  run_to_end(
      {"/bin/sh", "-c", R"(libtool_execute_magic='%%%MAGIC variable%%%' ECHO='printf %s\n' file=$0; . "$0")", script},
      script.parent_path(), environment, ignored.get(), ignored.get());
}

}  // namespace

std::optional<LibtoolScript> read_libtool_script(const fs::path& path) {
  static const RE2 ending(R"re(program=(lt-)?'([^'/]+)'
progdir="\$thisdir/([._]libs)"
(?:if test ! -f "\$progdir/\$program" \|\|.*\n(?:.*\n)*?fi\n)?if test -f "\$progdir/\$program"; then
(?:LD_LIBRARY_PATH="([^"$`\\]*):\$LD_LIBRARY_PATH"
LD_LIBRARY_PATH=`.*`
export LD_LIBRARY_PATH
)?if test "\$libtool_execute_magic" != "%%%MAGIC variable%%%"; then
(?:func_exec_program \$\{1\+"\$@"\}|exec "\$progdir/\$program" \$\{1\+"\$@"\}\n.*\nexit 1)
fi
else
(?:(?:\$ECHO|\$?echo) .*\n)+exit 1
fi
fi
)re",
                          RE2::Latin1);
  const std::string text = script_text(path);
  const std::size_t middle = text.find("\n  program=");
  if (middle == std::string::npos) return std::nullopt;
  const std::string_view opening = std::string_view(text).substr(0, middle);
  std::string prefix;
  std::string name;
  std::string folder;
  std::string library_path;
  if (!holds(opening, " - temporary wrapper script for ") || !holds(opening, "generated_by_libtool_version=") ||
      !is_stock_opening(opening) ||
      !RE2::FullMatch(without_comments_and_indents(text.substr(middle)), ending, &prefix, &name, &folder,
                      &library_path)) {
    return std::nullopt;
  }
  std::error_code removed;
  const fs::path home = canonical(path, removed).parent_path() / folder;
  return LibtoolScript{home / name, home / (prefix + name), library_path};
}

void see_through_libtool(Program& program) {
  if (program.path.find('/') == std::string::npos) return;
  const fs::path path = fs::absolute(fs::path(program.directory) / program.path);
  const std::optional<LibtoolScript> script = read_libtool_script(path);
  const auto is_for_script = [](const std::string& argument) { return argument.starts_with("--lt-"); };
  if (!script || access(path.c_str(), X_OK) != 0 || std::ranges::any_of(program.arguments, is_for_script)) return;

  Environment environment = program.clean_environment ? Environment::fixed() : Environment::of_this_process();
  environment.apply(program.environment);
  std::error_code absent;
  if (script->program != script->built && !exists(script->program, absent)) relink(path, environment);
  // The script then runs, and says what is wrong.
  if (!exists(script->program, absent)) return;

  program.path = script->program;
  if (script->library_path.empty()) return;
  if (may_replace_library_path(program, environment)) {
    program.wrapper.insert(
        program.wrapper.end(),
        {"/bin/sh", "-c", R"(export LD_LIBRARY_PATH="$0${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"; exec "$@")",
         script->library_path});
  }
  const std::string rest = environment.get("LD_LIBRARY_PATH").value_or("");
  program.environment.push_back("LD_LIBRARY_PATH=" + script->library_path + (rest.empty() ? "" : ":") + rest);
}

}  // namespace cordon
