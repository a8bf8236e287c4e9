// How a verb declares its options and its help. CLI11 stays behind this file.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <list>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace cordon {

class Syntax;

// A verb, and the words that follow it as they were typed.
struct Invocation {
  std::string_view verb;
  std::string_view summary;
  std::span<const std::string> words;
  // If set, the verb only passes its syntax to this function.
  std::function<void(const Syntax&)> inspect;
};

// Holds references to the targets that it is given. Names are as in "-k,--filter"; one without a dash is positional.
class Syntax {
 public:
  // May throw UsageError, which is then given the option's name.
  using Take = std::function<void(const std::string&)>;

  struct Option {
    enum class Count : std::uint8_t { flag, last_counts, at_most_once, each };

    std::string names;
    std::string type;
    std::string help;
    Take take;
    Count count = Count::last_counts;
    bool required = false;
    std::string group;  // its heading in the help
    // If set, the value may be left out, and is then this. A value must then be attached, as in -j4 or --sandbox=on.
    std::optional<std::string> bare_value;
    bool (*takes_next)(std::string_view word) = nullptr;  // or else it is the next word, if this accepts that
  };

  Option& text(std::string names, std::string type, std::string help, Take take);
  Option& each(std::string names, std::string type, std::string help, std::vector<std::string>& target);
  Option& action(std::string names, std::string help, std::function<void()> act);
  Option& flag(std::string names, std::string help, bool& target);

  // Target is anything that can be assigned a string.
  template <typename Target>
  Option& string(const std::string& names, const std::string& type, const std::string& help, Target& target) {
    return text(names, type, help, [&target](const std::string& given) { target = given; });
  }

  template <typename Value, typename Target>
  Option& choice(const std::string& names, const std::string& help, Target& target,
                 const std::vector<std::pair<std::string, Value>>& choices) {
    std::string words;
    for (const auto& choice : choices) words += (words.empty() ? "" : "|") + choice.first;
    return text(names, words, help, [=, &target](const std::string& given) {
      const auto found = std::ranges::find(choices, given, &std::pair<std::string, Value>::first);
      if (found == choices.end()) refuse_choice(given, words);
      target = found->second;
    });
  }

  // For a verb that borrows another's options. Each takes one of the option's names.
  void withdraw(std::string_view name);
  void reword(std::string_view name, const std::string& help);

  // Also adds the option to `words` each time it is given, as --name or --name=value. The verb may lack it.
  void record(std::string_view name, std::vector<std::string>& words);

  // Another spelling, which the help leaves out. It may be one that CLI11 cannot parse, such as -LE.
  void alias(std::string word, std::string meaning) { aliases_.emplace(std::move(word), std::move(meaning)); }
  // Options of another tool, with what to do instead.
  void refuse(std::string_view names, const std::string& advice);

  // Without this, words after -- are positional.
  void after_dashes(std::vector<std::string>& target) { after_dashes_ = &target; }
  // The heading in the help for the options that follow.
  void group(std::string heading) { group_ = std::move(heading); }
  void footer(std::string text) { footer_ = std::move(text); }

  [[nodiscard]] const std::list<Option>& options() const { return options_; }
  [[nodiscard]] const std::string& footer() const { return footer_; }
  [[nodiscard]] bool takes_words_after_dashes() const { return after_dashes_ != nullptr; }

  // False when it has printed the help, and nothing more is to be done. Throws UsageError.
  [[nodiscard]] bool parse(const Invocation& invocation) const;

 private:
  [[noreturn]] static void refuse_choice(std::string_view given, std::string_view words);
  [[nodiscard]] const Option* option_named(std::string_view name) const;
  [[nodiscard]] std::string respelled(const std::string& word) const;
  [[nodiscard]] std::vector<std::string> words_for_parser(std::span<const std::string> words) const;

  std::list<Option> options_;
  std::map<std::string, std::string> aliases_;
  std::map<std::string, std::string> refusals_;
  std::vector<std::string>* after_dashes_ = nullptr;
  std::string group_;
  std::string footer_;
};

}  // namespace cordon
