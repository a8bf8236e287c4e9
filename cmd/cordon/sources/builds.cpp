#include "sources/builds.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/digest.hpp"
#include "base/text.hpp"
#include "isolation/program_image.hpp"
#include "sources/libtool.hpp"

namespace cordon {
namespace {

bool is_file(const std::filesystem::path& path) {
  std::error_code unreadable;
  return is_regular_file(path, unreadable);
}

std::string first_word(const std::string& command) { return command.substr(0, command.find(' ')); }

std::string without_option(const std::string& argument) {
  return argument.substr(argument.starts_with('-') ? argument.find('=') + 1 : 0);
}

// The script and the programs that a tool or a script is told to run. Any other argument may name a file that tests
// write.
std::vector<std::string> files_run_by(const std::filesystem::path& tool, bool is_script,
                                      std::span<const std::string> arguments, const std::filesystem::path& folder) {
  static constexpr std::array interpreters{"bash",   "dash", "expect", "lua",   "node", "perl",
                                           "python", "ruby", "sh",     "tclsh", "zsh"};
  static constexpr std::array starters{"cmake", "cordon", "env",     "mpiexec", "mpirun",   "nice",
                                       "qemu",  "stdbuf", "taskset", "timeout", "valgrind", "xvfb"};
  std::string name = tool.filename();
  name = name.substr(0, name.find_first_of("-0123456789"));
  bool awaits_script = std::ranges::count(interpreters, name) > 0;
  if (!awaits_script && !is_script && std::ranges::count(starters, name) == 0) return {};
  std::vector<std::string> files;
  bool is_command = false;
  for (const std::string& argument : arguments) {
    const std::filesystem::path path = folder / (is_command ? first_word(argument) : without_option(argument));
    is_command = awaits_script && argument == "-c";
    if (is_file(path) && (std::exchange(awaits_script, false) || access(path.c_str(), X_OK) == 0))
      files.push_back(path.lexically_normal());
    awaits_script |= name == "cmake" && argument == "-P";
  }
  return files;
}

}  // namespace

const Builds::File& Builds::file_at(const std::string& path) {
  const auto [place, is_new] = files_.try_emplace(path);
  if (!is_new) return place->second;
  const ProgramImage image(path);
  std::error_code unreadable;
  return place->second = {image.build(), std::filesystem::file_size(path, unreadable), image.libraries(),
                          image.library_path(),
                          image.kind() == ProgramImage::Kind::script || image.kind() == ProgramImage::Kind::bare_text};
}

std::string Builds::of_file(const std::string& path) {
  const File& file = file_at(path);
  return file.build.empty() ? "" : fmt::format("{} {}", file.build, file.size);
}

std::string Builds::find(const Program& program, const std::string& word) const {
  if (word.starts_with('/')) return word;
  Environment changed = environment_;
  changed.apply(program.environment);
  return std::filesystem::path(program.directory) / changed.find_program(word, program.directory);
}

void Builds::add(const std::string& path, const std::string& library_path, std::map<std::string, std::string>& builds) {
  if (!builds.emplace(path, of_file(path)).second) return;
  const File& file = file_at(path);
  if (const auto script = file.is_script ? read_libtool_script(path) : std::nullopt)
    add(script->built, script->library_path + ":" + library_path, builds);
  if (library_path.empty() && file.library_path.empty()) return;
  for (const std::string& library : file.libraries) {
    for (std::string folder : split(library_path + ":" + file.library_path, ":")) {
      for (const std::string_view origin : {"$ORIGIN", "${ORIGIN}"}) {
        if (folder.starts_with(origin)) folder.replace(0, origin.size(), std::filesystem::path(path).parent_path());
      }
      const std::filesystem::path found = std::filesystem::path(folder) / library;
      if (!found.is_absolute() || !is_file(found)) continue;
      add(found.lexically_normal(), library_path, builds);
      break;
    }
  }
}

std::map<std::string, std::string> Builds::of(const Program& program) {
  constexpr std::string_view variable = "LD_LIBRARY_PATH";
  std::string library_path = environment_.get(variable).value_or("");
  for (const std::string& change : program.environment) {
    if (change.starts_with(fmt::format("{}=", variable))) library_path = change.substr(variable.size() + 1);
  }
  std::map<std::string, std::string> builds;
  const auto add_command = [&](const std::string& word, std::span<const std::string> arguments) {
    if (word.empty()) return;
    const std::string tool = find(program, word);
    add(tool, library_path, builds);
    for (const std::string& path : files_run_by(word, file_at(tool).is_script, arguments, program.directory))
      add(path, library_path, builds);
  };
  add_command(program.path, program.arguments);
  std::vector<std::vector<std::string>> commands = program.companions;
  commands.insert(commands.end(), {program.wrapper, program.setup, program.teardown});
  for (const std::vector<std::string>& command : commands) {
    if (!command.empty()) add_command(command.front(), std::span(command).subspan(1));
  }
  return builds;
}

std::vector<ExpectedBuild> Builds::to_expect(const Program& program) {
  static constexpr std::array system_folders{"/bin/", "/lib/", "/lib64/", "/usr/bin/", "/usr/lib/", "/usr/lib64/"};
  std::vector<ExpectedBuild> builds;
  for (const auto& file : of(program)) {
    const auto holds_it = [&](const char* folder) { return file.first.starts_with(folder); };
    if (!file.second.empty() && std::ranges::none_of(system_folders, holds_it))
      builds.push_back({file.first, file_at(file.first).build});
  }
  return builds;
}

std::vector<SuiteBuild> builds_of_suites(std::span<const Entry> entries) {
  Builds builds;
  std::map<std::string, std::set<std::string>> by_suite;
  for (const Entry& entry : entries) {
    if (entry.state != Entry::State::runs && entry.state != Entry::State::elsewhere) continue;
    for (ExpectedBuild& file : builds.to_expect(entry.program))
      by_suite[entry.reported_suite()].insert(std::move(file.build));
  }
  std::vector<SuiteBuild> all;
  for (const auto& [suite, files] : by_suite) {
    std::uint64_t digest = 0;
    for (const std::string& build : files) digest = digest_of({build}, digest);
    all.push_back({suite, fmt::format("{:016x}", digest)});
  }
  return all;
}

void clear_builds_made_by_run(std::vector<SuiteBuild>& builds, std::span<const Entry> entries) {
  std::set<std::string_view> followers;
  for (const Entry& entry : entries) {
    if (!entry.after.empty()) followers.insert(entry.reported_suite());
  }
  if (followers.empty()) return;
  std::map<std::string, std::string> before;
  for (SuiteBuild& one : builds) before.emplace(std::move(one.suite), std::move(one.build));
  for (const SuiteBuild& now : builds_of_suites(entries)) {
    if (followers.contains(now.suite) && before[now.suite] != now.build) before[now.suite].clear();
  }
  builds.clear();
  for (const auto& [suite, build] : before) builds.push_back({suite, build});
}

}  // namespace cordon
