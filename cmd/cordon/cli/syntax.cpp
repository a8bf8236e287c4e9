#include "cli/syntax.hpp"

#include <fmt/format.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "base/text.hpp"
#include "base/usage_error.hpp"

namespace cordon {
namespace {

using Count = Syntax::Option::Count;

// CLI11 takes "[a,b]" for a list, "{}" and "%%" for marks of its own, and "--name=" for a name without its value.
// So each value passes through it with this at its end.
constexpr char value_end = '\x1f';

std::string with_end_mark(const std::string& value) { return value + value_end; }

std::string without_end_mark(const std::string& value) {
  return value.ends_with(value_end) ? value.substr(0, value.size() - 1) : value;
}

void declare(CLI::App& app, const Syntax::Option& option) {
  const auto take_all = [&option](const CLI::results_t& texts) {
    try {
      for (const std::string& text : texts) option.take(without_end_mark(text));
    } catch (const UsageError& error) {
      throw UsageError(fmt::format("{}: {}", option.names, error.what()));
    }
    return true;
  };
  CLI::Option* const made = option.count == Count::flag
                                ? app.add_flag_callback(
                                      option.names, [&option] { option.take({}); }, option.help)
                                : app.add_option(option.names, take_all, option.help)->type_name(option.type);
  if (option.count == Count::last_counts) made->take_last();
  if (option.count == Count::each) made->expected(1, -1)->allow_extra_args(made->get_positional())->take_all();
  if (!option.group.empty()) made->group(option.group);
  made->required(option.required);
}

}  // namespace

Syntax::Option& Syntax::text(std::string names, std::string type, std::string help, Take take) {
  return options_.emplace_back(
      Option{std::move(names), std::move(type), std::move(help), std::move(take), Count::last_counts, false, group_});
}

Syntax::Option& Syntax::each(std::string names, std::string type, std::string help, std::vector<std::string>& target) {
  Option& option = text(std::move(names), std::move(type), std::move(help),
                        [&target](const std::string& given) { target.push_back(given); });
  option.count = Count::each;
  return option;
}

Syntax::Option& Syntax::action(std::string names, std::string help, std::function<void()> act) {
  Option& option =
      text(std::move(names), "", std::move(help), [act = std::move(act)](const std::string& /*none*/) { act(); });
  option.count = Count::flag;
  return option;
}

Syntax::Option& Syntax::flag(std::string names, std::string help, bool& target) {
  return action(std::move(names), std::move(help), [&target] { target = true; });
}

void Syntax::refuse_choice(std::string_view given, std::string_view words) {
  throw UsageError(fmt::format("'{}' is not one of {}", given, words));
}

void Syntax::refuse(std::string_view names, const std::string& advice) {
  for (const std::string& name : split(names, ",")) refusals_.emplace(name, advice);
}

void Syntax::withdraw(std::string_view name) {
  options_.remove_if([unwanted = option_named(name)](const Option& option) { return &option == unwanted; });
}

void Syntax::reword(std::string_view name, const std::string& help) {
  const Option* const named = option_named(name);
  for (Option& option : options_) {
    if (&option == named) option.help = help;
  }
}

void Syntax::record(std::string_view name, std::vector<std::string>& words) {
  const Option* const named = option_named(name);
  for (Option& option : options_) {
    if (&option != named) continue;
    option.take = [take = std::move(option.take), start = std::string(name), &option, &words](const std::string& text) {
      take(text);
      words.push_back(option.count == Count::flag ? start : fmt::format("{}={}", start, text));
    };
  }
}

const Syntax::Option* Syntax::option_named(std::string_view name) const {
  const auto found = std::ranges::find_if(
      options_, [&](const Option& option) { return std::ranges::count(split(option.names, ","), name) > 0; });
  return found == options_.end() ? nullptr : &*found;
}

std::string Syntax::respelled(const std::string& word) const {
  const std::string name = word.substr(0, word.find('='));
  for (const std::string& start : {word, name, word.substr(0, 2)}) {
    if (const auto alias = aliases_.find(start); alias != aliases_.end())
      return alias->second + word.substr(start.size());
    if (const auto refusal = refusals_.find(start); refusal != refusals_.end()) {
      throw UsageError(fmt::format("{} is not an option of cordon; {}", start, refusal->second));
    }
  }
  return word;
}

std::vector<std::string> Syntax::words_for_parser(std::span<const std::string> words) const {
  std::vector<std::string> made;
  auto next = words.begin();
  while (next != words.end() && *next != "--") {
    if (!next->starts_with('-') || *next == "-") {
      made.push_back(with_end_mark(*next++));
      continue;
    }
    std::string word = respelled(*next++);
    // Short flags may share a word, as in -vj4.
    for (const Option* first = nullptr;
         word.size() > 2 && (first = option_named(word.substr(0, 2))) != nullptr && first->count == Count::flag;
         word.erase(1, 1)) {
      made.push_back(word.substr(0, 2));
    }
    const std::string name = word.substr(0, word.starts_with("--") ? word.find('=') : 2);
    const Option* const option = option_named(name);
    const bool takes_value = option != nullptr && option->count != Count::flag;
    made.push_back(takes_value && word != name ? with_end_mark(word) : word);
    if (!takes_value || word != name) continue;
    if (option->bare_value && !(option->takes_next != nullptr && next != words.end() && option->takes_next(*next))) {
      made.push_back(with_end_mark(*option->bare_value));
    } else if (next != words.end()) {
      made.push_back(with_end_mark(*next++));
    }
  }
  if (next != words.end()) made.push_back(*next++);
  std::transform(next, words.end(), std::back_inserter(made), with_end_mark);
  return made;
}

bool Syntax::parse(const Invocation& invocation) const {
  if (invocation.inspect) {
    invocation.inspect(*this);
    return false;
  }
  const std::span<const std::string> words = invocation.words;
  const auto dashes = after_dashes_ != nullptr ? std::ranges::find(words, "--") : words.end();
  if (dashes != words.end()) after_dashes_->assign(dashes + 1, words.end());

  CLI::App app(std::string(invocation.summary), fmt::format("cordon {}", invocation.verb));
  app.footer(footer_);
  for (const Option& option : options_) declare(app, option);
  std::vector<std::string> reversed = words_for_parser({words.begin(), dashes});
  std::ranges::reverse(reversed);
  try {
    app.parse(reversed);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return false;
  } catch (const CLI::ParseError& error) {
    std::string problem = error.what();
    std::erase(problem, value_end);
    // It may be a flag of the test program, such as --gtest_repeat.
    if (after_dashes_ != nullptr && dynamic_cast<const CLI::ExtrasError*>(&error) != nullptr)
      problem += "; a test program's own options go after --";
    throw UsageError(fmt::format("{}; see cordon {} --help", problem, invocation.verb));
  }
  return true;
}

}  // namespace cordon
