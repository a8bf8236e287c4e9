#include "sources/config/terminal_steps.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>

#include "base/append.hpp"
#include "protocol/frameworks.hpp"
#include "sources/programs.hpp"
#include "terminal/keys.hpp"
#include "terminal/sizes.hpp"
#include "terminal/step.hpp"

namespace cordon {
namespace {

namespace fs = std::filesystem;
using terminal::Step;
using Verb = Step::Verb;

constexpr std::uint32_t most_steps = 1'000'000;
// The steps travel as arguments. Linux limits each one, and their sum by a quarter of the stack's limit.
constexpr std::size_t longest_text = 60'000;
constexpr std::size_t largest_sum = std::size_t{1} << 20;

constexpr auto verbs = std::to_array<std::pair<std::string_view, Verb>>({
    {"key", Verb::key},           {"text", Verb::text},
    {"bytes", Verb::hex},         {"hex", Verb::hex},
    {"resize", Verb::resize},     {"move", Verb::move},
    {"press", Verb::press},       {"release", Verb::release},
    {"click", Verb::click},       {"together", Verb::together},
    {"replay", Verb::replay},     {"step", Verb::step},
    {"settle", Verb::settle},     {"step_length", Verb::step_length},
    {"wait_for", Verb::wait_for}, {"exit", Verb::exit},
    {"expect", Verb::expect},     {"expect_no", Verb::expect_no},
    {"screen", Verb::screen},     {"cursor", Verb::cursor},
    {"cell", Verb::cell},
});

bool is_hex(std::string_view digits) { return digits.find_first_not_of("0123456789abcdefABCDEF") == digits.npos; }

// Runs `parse`, and gives an error from it the key's line.
auto parsed(const Section& section, std::string_view key, auto parse, std::string_view text) {
  try {
    return parse(text);
  } catch (const terminal::Error& error) {
    section.refuse(key, error.what());
  }
}

std::string text_of(Section& section, std::string_view key) {
  std::string text = *section.text(key);
  if (text.size() > longest_text) section.refuse(key, fmt::format("a step holds at most {} bytes", longest_text));
  return text;
}

std::string text_to_find(Section& section, std::string_view key) {
  std::string text = text_of(section, key);
  if (text.empty() || text.find('\n') != std::string::npos) section.refuse(key, "expected some text within one row");
  return text;
}

void read_sought(Section& section, std::string_view key, Step& step) {
  step.is_regex = !section.holds_text(key);
  if (!step.is_regex) {
    step.text = text_to_find(section, key);
    return;
  }
  Section table = *section.section(key);
  const bool has_regex = table.text("regex").has_value();
  table.refuse_unknown_keys();
  if (!has_regex) section.refuse(key, "expected text, or { regex = '...' }");
  step.text = text_to_find(table, "regex");
  if (const RE2 regex(step.text, RE2::Quiet); !regex.ok()) table.refuse("regex", regex.error());
}

terminal::Size size_of(const Section& section, std::string_view key, std::string_view text) {
  const terminal::Size size = terminal::size_from(text);
  if (!is_possible(size)) {
    section.refuse(key, fmt::format("expected columns and rows, as in \"80x24\"; {}", terminal::possible_sizes));
  }
  return size;
}

std::string hex_of(Section& section, std::string_view key) {
  std::string digits;
  for (const char byte : text_of(section, key)) {
    if (key == "bytes") digits += fmt::format("{:02x}", static_cast<unsigned char>(byte));
    if (key == "hex" && byte != ' ') digits += byte;
  }
  if (digits.size() % 2 != 0 || !is_hex(digits)) section.refuse(key, "expected pairs of digits, as in \"1b 5b 41\"");
  return digits;
}

void read_target(Section& section, std::string_view key, Step& step) {
  if (section.holds_text(key)) {
    step.text = text_to_find(section, key);
    return;
  }
  Section at = *section.section(key);
  const auto row = at.number("row", 0, terminal::largest_size.rows - 1);
  const auto column = at.number("column", 0, terminal::largest_size.columns - 1);
  at.refuse_unknown_keys();
  if (!row || !column) section.refuse(key, "a position needs a row and a column");
  step.at = {static_cast<int>(*row), static_cast<int>(*column)};
}

void read_mouse(Section& section, std::string_view key, Step& step) {
  read_target(section, key, step);
  if (const auto name = step.verb == Verb::move ? std::nullopt : section.text("button")) {
    step.button = parsed(section, "button", terminal::parse_button, *name);
  }
  if (const auto names = section.text("modifiers")) {
    step.modifiers = parsed(section, "modifiers", terminal::parse_modifiers, *names);
  }
}

// As the driver spells it.
std::optional<std::string> colour_of(Section& section, std::string_view key) {
  if (!section.holds_text(key)) {
    const auto index = section.number(key, 0, 255);
    return index ? std::optional(std::to_string(*index)) : std::nullopt;
  }
  const std::string name = *section.text(key);
  if (name == "default") return name;
  if (name.size() != 7 || name.front() != '#' || !is_hex(name.substr(1))) {
    section.refuse(key, "expected a number from 0 to 255, \"#rrggbb\" or \"default\"");
  }
  return fmt::format("#{:06x}", std::stoul(name.substr(1), nullptr, 16));
}

// One step for each attribute.
std::vector<Step> read_cell(Section& section, Step step) {
  read_target(section, "cell", step);
  std::vector<Step> checks;
  const auto add = [&](const char* attribute, std::string value) {
    Step& check = checks.emplace_back(step);
    check.attribute = attribute;
    check.value = std::move(value);
  };
  for (const char* const attribute : {"foreground", "background"}) {
    if (const auto colour = colour_of(section, attribute)) add(attribute, *colour);
  }
  for (const char* const attribute : {"bold", "italic", "underline", "reverse"}) {
    if (const auto flag = section.flag(attribute)) add(attribute, *flag ? "true" : "false");
  }
  section.refuse_unknown_keys();
  if (checks.empty()) section.refuse("cell", "give its foreground, background, bold, italic, underline or reverse");
  return checks;
}

std::vector<Step> read_keys(Section& section, Step step) {
  std::vector<Step> keys;
  const std::vector<std::string> names = *section.texts("key");
  for (const std::string& name : names) {
    parsed(section, "key", terminal::parse_key, name);
    step.text = name;
    keys.push_back(step);
  }
  if (keys.empty()) section.refuse("key", "expected at least one");
  return keys;
}

std::pair<std::string_view, Verb> verb_of(const Section& section) {
  const std::vector<std::string> keys = section.keys();
  std::optional<std::pair<std::string_view, Verb>> found;
  std::string names;
  for (const auto& verb : verbs) {
    names.append(names.empty() ? "" : ", ").append(verb.first);
    if (std::find(keys.begin(), keys.end(), verb.first) == keys.end()) continue;
    if (found) section.refuse(verb.first, fmt::format("a step does one thing, and this has {} too", found->first));
    found = verb;
  }
  if (!found) section.refuse(keys.empty() ? "" : keys.front(), "a step needs one of: " + names);
  return *found;
}

std::vector<Step> read_steps(Section& parent, std::string_view key, const fs::path& root);

std::vector<Step> read_group(Section& section, Step group, const fs::path& root) {
  std::vector<Step> steps = read_steps(section, "together", root);
  if (std::any_of(steps.begin(), steps.end(), [](const Step& member) { return member.verb >= Verb::together; })) {
    section.refuse("together", "only keys, text, bytes, resizes and the mouse can share a frame");
  }
  group.number = static_cast<int>(steps.size());
  steps.insert(steps.begin(), std::move(group));
  return steps;
}

std::vector<Step> read_step(Section& section, const fs::path& root) {
  const auto [key, verb] = verb_of(section);
  Step step{.verb = verb, .place = section.place_of(key)};
  if (verb == Verb::wait_for || verb == Verb::exit) {
    step.time = section.duration("timeout").value_or(terminal::default_timeout);
  }
  switch (verb) {
    case Verb::key: return read_keys(section, step);
    case Verb::cell: return read_cell(section, step);
    case Verb::together: return read_group(section, step, root);
    case Verb::text:
    case Verb::screen: step.text = text_of(section, key); break;
    case Verb::hex: step.text = hex_of(section, key); break;
    case Verb::resize: step.size = size_of(section, key, *section.text(key)); break;
    case Verb::move:
    case Verb::press:
    case Verb::release:
    case Verb::click: read_mouse(section, key, step); break;
    case Verb::replay: step.text = (root / text_of(section, key)).lexically_normal(); break;
    case Verb::step:
    case Verb::settle: step.number = static_cast<int>(*section.number(key, 1, most_steps)); break;
    case Verb::step_length:
      step.time = *section.duration(key);
      if (step.time <= Duration::zero()) section.refuse(key, "it must be more than zero");
      break;
    case Verb::exit: step.number = static_cast<int>(*section.number(key, 0, 255)); break;
    case Verb::wait_for:
    case Verb::expect:
    case Verb::expect_no: read_sought(section, key, step); break;
    case Verb::cursor: read_target(section, key, step); break;
  }
  return {step};
}

std::vector<Step> read_steps(Section& parent, std::string_view key, const fs::path& root) {
  std::vector<Step> steps;
  for (Section& section : parent.sections(key)) {
    for (Step& step : read_step(section, root)) steps.push_back(std::move(step));
    section.refuse_unknown_keys();
  }
  return steps;
}

}  // namespace

void drive_on_terminal(Section& section, const fs::path& root, std::vector<std::string> command, Program& program) {
  const auto size = section.text("size");
  const std::vector<Step> steps = read_steps(section, "steps", root);
  section.refuse_unknown_keys();
  if (steps.empty()) section.refuse("steps", "a terminal test needs some");
  if (command.empty()) section.refuse("command", "a terminal test needs one");
  if (!program.framework.empty()) section.refuse("framework", "a terminal test is judged by its steps alone");
  if (command.front().find('/') != std::string::npos) command.front() = (root / command.front()).lexically_normal();

  std::vector<std::string> words;
  // Without a size of its own, the driver takes that of a recording.
  append_words(Step{.verb = Verb::resize, .size = size ? size_of(section, "size", *size) : terminal::Size{0, 0}},
               words);
  for (const Step& step : steps) append_words(step, words);
  std::size_t sum = 0;
  for (const std::string& word : words) sum += word.size() + 1 + sizeof(char*);
  if (sum > largest_sum) section.refuse("steps", "they take more than 1 MiB; split the test, or replay a recording");
  words.emplace_back(terminal::end_of_steps);
  for (const auto& part : {std::exchange(program.wrapper, {}), command, program.arguments}) append(words, part);
  program.arguments = std::move(words);
  program.framework = plain_framework;
  program.path = helper_path("cordon-terminal-driver");
}

}  // namespace cordon
