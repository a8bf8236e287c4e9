#include "run/builds.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <sstream>

#include "isolation/program_image.hpp"

namespace cordon {
namespace {

// Any other tool's arguments may name files that the tests write.
bool is_interpreter(const std::filesystem::path& program) {
  static constexpr std::array names{"bash", "cmake",  "dash", "expect", "lua",   "node",
                                    "perl", "python", "ruby", "sh",     "tclsh", "zsh"};
  const std::string name = program.filename();
  return std::ranges::count(names, name.substr(0, name.find_first_of("0123456789"))) > 0;
}

bool is_file(const std::filesystem::path& path) {
  std::error_code unreadable;
  return is_regular_file(path, unreadable);
}

}  // namespace

const Builds::File& Builds::file_at(const std::string& path) {
  const auto [place, is_new] = files_.try_emplace(path);
  if (!is_new) return place->second;
  const ProgramImage image(path);
  std::error_code unreadable;
  return place->second = {image.build(), std::filesystem::file_size(path, unreadable), image.libraries(),
                          image.library_path()};
}

std::string Builds::find(const Program& program, const std::string& word) const {
  if (word.starts_with('/')) return word;
  Environment changed = environment_;
  changed.apply(program.environment);
  return std::filesystem::path(program.directory) / changed.find_program(word, program.directory);
}

void Builds::add(const std::string& path, const std::string& library_path, std::map<std::string, std::string>& builds) {
  const File& file = file_at(path);
  if (!builds.emplace(path, file.build.empty() ? "" : fmt::format("{} {}", file.build, file.size)).second) return;
  if (library_path.empty() && file.library_path.empty()) return;
  for (const std::string& library : file.libraries) {
    std::istringstream folders(library_path + ":" + file.library_path);
    for (std::string folder; std::getline(folders, folder, ':');) {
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
    add(find(program, word), library_path, builds);
    if (!is_interpreter(word)) return;
    const auto script = std::ranges::find_if(arguments, [](const std::string& one) { return !one.starts_with('-'); });
    if (script == arguments.end()) return;
    const std::filesystem::path path = std::filesystem::path(program.directory) / *script;
    if (is_file(path)) add(path, "", builds);
  };
  add_command(program.path, program.arguments);
  std::vector<std::vector<std::string>> commands = program.companions;
  commands.insert(commands.end(), {program.setup, program.teardown});
  for (const std::vector<std::string>& command : commands) {
    if (!command.empty()) add_command(command.front(), std::span(command).subspan(1));
  }
  return builds;
}

std::string Builds::to_expect(const Program& program) {
  const std::filesystem::path path = find(program, program.path);
  const bool is_tool = path.parent_path() == "/usr/bin" || path.parent_path() == "/bin";
  return is_tool ? "" : file_at(path).build;
}

}  // namespace cordon
