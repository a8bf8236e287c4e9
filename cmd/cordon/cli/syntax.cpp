#include "cli/syntax.hpp"

#include <fmt/core.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <charconv>

#include "suite/usage_error.hpp"

namespace cordon {
namespace {

using Count = Syntax::Option::Count;

void declare(CLI::App& app, const Syntax::Option& option) {
  const auto take_all = [&option](const CLI::results_t& texts) {
    try {
      for (const std::string& text : texts) option.take(text);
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

std::uint64_t number_in(std::string_view text, std::uint64_t least, std::uint64_t most) {
  std::uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc() || end != text.end() || number < least || number > most) {
    throw UsageError(fmt::format("'{}' is not a whole number from {} to {}", text, least, most));
  }
  return number;
}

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
  std::vector<std::string> reversed(std::make_reverse_iterator(dashes), words.rend());
  try {
    app.parse(reversed);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return false;
  } catch (const CLI::ParseError& error) {
    throw UsageError(fmt::format("{}; see cordon {} --help", error.what(), invocation.verb));
  }
  return true;
}

}  // namespace cordon
