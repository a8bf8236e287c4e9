#include "sources/config/config.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>
#include <unistd.h>

#include <algorithm>
#include <set>

#include "base/append.hpp"
#include "isolation/environment.hpp"
#include "protocol/frameworks.hpp"
#include "sources/case_options.hpp"
#include "sources/config/globs.hpp"
#include "sources/config/section.hpp"
#include "sources/config/terminal_steps.hpp"
#include "sources/programs.hpp"

namespace cordon {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

template <typename T>
void take(std::optional<T> value, auto& target) {
  if (value) target = std::move(*value);
}

void read_policy(Section& section, const fs::path& root, PolicyChange& change) {
  for (const CaseOption& option : case_options()) option.parser.from_config(section, option.key, root, change);
}

// A string is split into words, in the folder where the program runs.
std::optional<ExpandedWords> words_of(Section& section, std::string_view key, const fs::path& root,
                                      const Program& program) {
  if (!section.holds_text(key)) {
    auto words = section.texts(key);
    return words ? std::optional(ExpandedWords{std::move(*words)}) : std::nullopt;
  }
  const std::string text = *section.text(key);
  return section.at_key(key, [&] { return expand_words(text, program.directory, root); });
}

// A string is for the shell.
std::optional<Words> command_of(Section& section, std::string_view key) {
  return section.holds_text(key) ? Words{"/bin/sh", "-c", *section.text(key)} : section.texts(key);
}

// The keys that may be set for all programs, or for one.
void read_program_settings(Section& section, const fs::path& root, Program& program) {
  if (const auto folder = section.text("cwd")) {
    program.directory = folder == "private" ? "" : (root / *folder).lexically_normal().string();
  }
  if (auto wrapper = words_of(section, "wrapper", root, program)) program.wrapper = std::move(wrapper->words);
  if (!program.wrapper.empty() && program.wrapper.front().find('/') != std::string::npos) {
    program.wrapper.front() = root / program.wrapper.front();
  }
  take(section.flag("clean_env"), program.clean_environment);
  for (const std::string& name : section.texts("keep_env").value_or(Words())) {
    program.environment.push_back(section.at_key("keep_env", [&] { return inherited_variable(name); }));
  }
  auto variables = section.section("env");
  for (const std::string& name : variables ? variables->keys() : Words()) {
    if (name.empty() || name.find('=') != std::string::npos) variables->refuse(name, "this cannot name a variable");
    const bool unsets = variables->holds_flag(name) && variables->flag(name) == false;
    program.environment.push_back(unsets ? name : name + "=" + *variables->text(name));
  }
}

void read_console(Section& section, Program& program) {
  auto console = section.section("console");
  if (!console) return;
  ConsolePatterns& patterns = program.console;
  for (const auto& [key, pattern] : {std::pair{"start", &patterns.start},
                                     {"pass", &patterns.pass},
                                     {"fail", &patterns.fail},
                                     {"skip", &patterns.skip},
                                     {"done", &patterns.done}}) {
    take(console->text(key), *pattern);
    if (const RE2 compiled(*pattern, RE2::Quiet); !compiled.ok()) console->refuse(key, compiled.error());
  }
  console->refuse_unknown_keys();
  if (program.framework.empty()) program.framework = console_framework;
  if (program.framework != console_framework)
    section.refuse("console", "another framework would ignore these patterns");
}

// What is missing, if anything.
std::optional<std::string> unmet_requirement(Section& section, const fs::path& root, const Program& program) {
  auto needs = section.section("requires");
  if (!needs) return std::nullopt;
  Environment environment = Environment::of_this_process();
  environment.apply(program.environment);
  std::optional<std::string> unmet;
  std::error_code absent;
  for (const std::string& name : needs->texts("program").value_or(Words())) {
    const fs::path found = environment.find_program(name, root);
    if (!found.is_absolute() || access(found.c_str(), X_OK) != 0) unmet = "the program " + name;
  }
  for (const std::string& name : needs->texts("file").value_or(Words())) {
    if (!fs::exists(root / name, absent)) unmet = "the file " + name;
  }
  for (const std::string& name : needs->texts("variable").value_or(Words())) {
    if (!environment.get(name)) unmet = "the variable " + name;
  }
  needs->refuse_unknown_keys();
  return unmet;
}

class Loader {
 public:
  Loader(const fs::path& file, const std::string& profile)
      : top_(Section::parse(file)), root_(fs::canonical(fs::absolute(file).parent_path())) {
    shared_.directory = root_;
    read_settings(top_, config_, shared_);
    read_profiles(profile);
    programs_ = top_.sections("program");
    terminals_ = top_.sections("terminal");
    top_.refuse_unknown_keys();
  }

  [[nodiscard]] const Words& build_command() const { return config_.build_command; }

  Config finish() && {
    const bool has_tree = std::ranges::any_of(config_.trees, [](const auto& kind) { return !kind.second.empty(); });
    if (programs_.empty() && terminals_.empty() && !has_tree) {
      top_.refuse("", "there is no [[program]] and no build folder");
    }
    for (Section& section : programs_) add_programs(section);
    for (Section& section : terminals_) add_terminal(section);
    return std::move(config_);
  }

 private:
  void read_settings(Section& section, Config& config, Program& shared) const {
    read_policy(section, root_, config.defaults);
    read_program_settings(section, root_, shared);
    take(section.number("jobs", 1, most_jobs), config.jobs);
    take(section.text("variant"), config.variant);
    append(config.ignored_variables, section.texts("ignore_env").value_or(Words()));
    take(section.flag("fail_fast"), config.fail_fast);
    take(section.flag("serial_cases"), config.serial_cases);
    take(command_of(section, "build"), config.build_command);
    for (const SourceKind* const kind : source_kinds) {
      auto folders = kind->tree_key.empty() ? std::nullopt : section.texts(kind->tree_key);
      if (!folders) continue;
      std::vector<fs::path>& trees = config.trees[kind->tree_key] = {};
      for (const std::string& folder : *folders) trees.push_back(root_ / folder);
    }
    for (Section& rule : section.sections("override")) {
      const auto expression = rule.text("filter");
      PolicyChange change;
      read_policy(rule, root_, change);
      if (const auto framework = rule.text("framework")) change.edit<&Policy::framework>() = *framework;
      rule.refuse_unknown_keys();
      if (!expression) rule.refuse("filter", "an override needs one, to say which cases it is for");
      config.overrides.push_back(
          {rule.at_key("filter", [&] { return Filter(*expression); }), std::move(change), rule.place_of("filter")});
    }
  }

  // The other profiles are read too, to report their mistakes.
  void read_profiles(const std::string& chosen) {
    auto profiles = top_.section("profile");
    const Words names = profiles ? profiles->keys() : Words();
    for (const std::string& name : names) {
      Section profile = *profiles->section(name);
      Config unused_config;
      Program unused_program;
      read_settings(profile, name == chosen ? config_ : unused_config, name == chosen ? shared_ : unused_program);
      profile.refuse_unknown_keys();
    }
    if (!chosen.empty() && std::find(names.begin(), names.end(), chosen) == names.end()) {
      top_.refuse("profile", fmt::format("there is none named '{}'; it has {}", chosen,
                                         names.empty() ? "none" : fmt::to_string(fmt::join(names, ", "))));
    }
  }

  // A file glob that matches nothing is an error, since the test might then pass without checking anything. Other
  // words with wildcards are often the test's own filters.
  Words arguments_of(Section& section, std::string_view key, const Entry& entry) {
    ExpandedWords expanded = words_of(section, key, root_, entry.program).value_or(ExpandedWords());
    if (entry.state != Entry::State::runs) return std::move(expanded.words);
    const auto note = [&](std::string_view text) {
      config_.notices.push_back(fmt::format("{}: {}: {}", section.place_of(key), key, text));
    };
    for (const std::string& name : expanded.unset_variables)
      note(fmt::format("{0} is not set; write ${{{0}:-}} if it may be empty", name));
    for (const std::string& glob : expanded.unmatched) {
      if (glob.starts_with('-') || glob.find_first_of("*?") == std::string::npos) continue;
      const std::string why = fmt::format("no file matches {}; put it in quotes to pass it literally", glob);
      if (glob.find('/') != std::string::npos || glob.find("*.") != std::string::npos) section.refuse(key, why);
      note(why);
    }
    return std::move(expanded.words);
  }

  Entry read_template(Section& section) {
    Entry model{.program = shared_, .overrides = config_.overrides};
    Program& program = model.program;
    read_program_settings(section, root_, program);
    take(section.text("framework"), program.framework);
    take(command_of(section, "setup"), program.setup);
    take(command_of(section, "teardown"), program.teardown);
    take(section.texts("tags"), model.tags);
    read_console(section, program);
    PolicyChange own;
    read_policy(section, root_, own);
    config_.defaults.apply_to(model.policy);
    own.apply_to(model.policy);
    if (const auto unmet = unmet_requirement(section, root_, program)) {
      model.state = Entry::State::filtered;
      model.lacks_requirement = true;
      model.reason = "it requires " + *unmet;
    }
    program.arguments = arguments_of(section, "args", model);
    return model;
  }

  void add_programs(Section& section) {
    const Entry model = read_template(section);
    const auto name = section.text("name");
    const auto patterns = section.texts("path");
    std::vector<Words> commands = section.commands("commands");
    section.refuse_unknown_keys();
    if (!commands.empty()) {
      if (patterns || !model.program.arguments.empty() || !model.program.framework.empty()) {
        section.refuse("commands", "this takes the place of path, args and framework");
      }
      if (!name) section.refuse("name", "a test of several commands needs one");
      return add_entry(section, with_commands(model, std::move(commands)), *name, *name, "name");
    }
    if (!patterns || patterns->empty()) section.refuse("path", "a program needs one");
    std::vector<Entry> found;
    for (const std::string& pattern : *patterns) {
      if (model.state == Entry::State::filtered) {
        found.push_back({.suite = pattern, .name = fs::path(pattern).filename()});
        continue;
      }
      const MatchedPrograms matched = section.at_key("path", [&] { return match_programs(pattern, root_); });
      append(found, matched.entries);
      if (matched.doubtful.empty()) continue;
      config_.notices.push_back(fmt::format("{}: {} also matches files that are not executable, and do not run: {}",
                                            section.place_of("path"), pattern, fmt::join(matched.doubtful, ", ")));
    }
    if (name && found.size() > 1)
      section.refuse("name", "the path matches several programs, which cannot share a name");
    for (Entry& one : found) {
      Entry entry = model;
      entry.program.path = std::move(one.program.path);
      if (one.state == Entry::State::unusable) entry.make_unusable(std::move(one.reason));
      add_entry(section, std::move(entry), name.value_or(one.suite), name.value_or(one.name), name ? "name" : "path");
    }
  }

  [[nodiscard]] Entry with_commands(Entry entry, std::vector<Words> commands) const {
    for (Words& command : commands) {
      if (command.front().find('/') != std::string::npos)
        command.front() = (root_ / command.front()).lexically_normal();
    }
    Program& program = entry.program;
    program.framework = plain_framework;
    program.path = commands.front().front();
    program.arguments.assign(commands.front().begin() + 1, commands.front().end());
    program.companions.assign(commands.begin() + 1, commands.end());
    return entry;
  }

  void add_entry(const Section& section, Entry entry, const std::string& suite, const std::string& name,
                 std::string_view naming_key) {
    claim_suite(section, naming_key, suite);
    entry.suite = suite;
    entry.name = name;
    config_.entries.push_back(std::move(entry));
  }

  void add_terminal(Section& section) {
    Entry& entry = config_.entries.emplace_back(read_template(section));
    entry.suite = entry.name = section.text("name").value_or("");
    drive_on_terminal(section, root_, arguments_of(section, "command", entry), entry.program);
    if (entry.name.empty()) section.refuse("name", "a terminal test needs one");
    claim_suite(section, "name", entry.suite);
  }

  void claim_suite(const Section& section, std::string_view key, const std::string& suite) {
    if (suites_.insert(suite).second) return;
    section.refuse(key, fmt::format("there is already a suite {}; give this one another name", suite));
  }

  Section top_;
  fs::path root_;
  Config config_;
  Program shared_;
  std::vector<Section> programs_;
  std::vector<Section> terminals_;
  std::set<std::string> suites_;
};

}  // namespace

Config load_config(const fs::path& file, const std::string& profile) { return Loader(file, profile).finish(); }

Words build_command_of(const fs::path& file, const std::string& profile) {
  return Loader(file, profile).build_command();
}

}  // namespace cordon
