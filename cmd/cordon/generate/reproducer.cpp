// The factory behind `cordon extract`.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/utsname.h>

#include <set>

#include "base/text.hpp"
#include "base/usage_error.hpp"
#include "generate/config_text.hpp"
#include "generate/factory.hpp"
#include "isolation/stacks/elf_file.hpp"
#include "report/stack_text.hpp"

namespace cordon {
namespace {

// Indented, since no text can close such a block of Markdown.
std::string section(std::string_view title, std::string_view text) {
  if (text.empty()) return {};
  std::string block = fmt::format("\n## {}\n\n", title);
  for (const std::string_view line : lines_of(text)) block += fmt::format("    {}\n", printable_block(line));
  return block;
}

std::string builds_text(const Reproduction& reproduction) {
  std::set<std::string> files{reproduction.program.path};
  const std::vector<Stack>& stacks = reproduction.attempt.stacks.vector();
  for (const Frame& frame : stacks.empty() ? std::span<const Frame>() : stacks.front().frames) {
    if (frame.module.starts_with('/') && !file_name(frame.module).starts_with("libcordon-preload"))
      files.insert(frame.module);
  }
  utsname system{};
  uname(&system);
  std::string text = fmt::format("{} {} on {}\n", system.sysname, system.release, system.machine);
  for (const std::string& path : files) {
    const std::optional<ElfFile> file = ElfFile::open(path);
    std::string id;
    for (const char byte : file ? file->build_id() : "") id += fmt::format("{:02x}", static_cast<unsigned char>(byte));
    text += fmt::format("{}  {}\n", printable(path), id.empty() ? "no build id" : "build id " + id);
  }
  return text;
}

std::string fault_text(const Reproduction& reproduction) {
  const Verdict& verdict = reproduction.attempt.verdict;
  std::string text = fmt::format("case:    {}\nsuite:   {}\nverdict: {} ({})\n", printable(reproduction.name),
                                 printable(reproduction.suite), name_of(verdict.status), name_of(verdict.cause));
  if (const std::optional<Bucket>& bucket = reproduction.bucket) {
    text += fmt::format("bucket:  {}: {}{}{}\n", bucket->id, bucket->diagnosis, bucket->place.empty() ? "" : " in ",
                        bucket->place);
  }
  return text + verdict.message;
}

}  // namespace

FactoryOutput reproducer_factory(const FactoryRequest& request) {
  if (!request.reproduction) throw UsageError("a reproducer is made by `cordon extract`");
  const Reproduction& reproduction = *request.reproduction;
  const std::string usual_folder = reproduction.bucket ? "reproducer-" + reproduction.bucket->id : "reproducer";
  const std::filesystem::path folder = request.location.empty() ? usual_folder : request.location.string();
  std::string config = program_table(reproduction.suite, reproduction.program, {}, reproduction.timeout);
  if (!reproduction.filter.empty())
    config.insert(0, fmt::format("# Select the case with -k {}\n", printable(reproduction.filter)));
  const std::string readme =
      "# Reproducer\n\n`reproduce.sh` runs the command below. `cordon run`, in this folder, also takes its "
      "stacks.\n" +
      section("Fault", fault_text(reproduction)) +
      section("Remarks", fmt::format("{}", fmt::join(reproduction.remarks, "\n"))) +
      section("Command", reproduction.command) +
      section("Stacks", whole_stacks(reproduction.attempt.stacks) + reproduction.attempt.why_no_stack.str()) +
      section("Build", builds_text(reproduction)) + section("cordon.toml", config);
  std::vector<std::string> run{"cordon", "run", folder / "cordon.toml"};
  if (!reproduction.filter.empty()) run.insert(run.end(), {"-k", reproduction.filter});
  return {{{folder / "README.md", readme},
           {folder / "reproduce.sh",
            fmt::format("#!/bin/sh\n# {}\n{}\n", printable(reproduction.name), reproduction.command)},
           {folder / "cordon.toml", std::move(config)}},
          {},
          {std::move(run)}};
}

}  // namespace cordon
