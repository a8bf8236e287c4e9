// cordon generate: the completions and the manual page, from the verbs' own syntax.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/print.hpp"
#include "base/shell.hpp"
#include "base/text.hpp"
#include "cli/verbs.hpp"

namespace cordon {
namespace {

struct OptionHelp {
  std::vector<std::string> names;
  std::string type;  // empty for a flag
  std::string help;
  bool required = false;
  bool repeats = false;
  bool may_lack_value = false;

  [[nodiscard]] bool is_positional() const { return !names.front().starts_with('-'); }
  // Its value, which it may lack, must follow an equals sign.
  [[nodiscard]] bool stands_alone() const { return type.empty() || may_lack_value; }
  [[nodiscard]] bool takes_path() const {
    return type == "FILE" || type == "PATH" || type.starts_with("DIR") || type == "COMMAND";
  }
  [[nodiscard]] std::string choices() const {
    std::string words = takes_path() || type.find('|') == std::string::npos ? "" : type;
    std::ranges::replace(words, '|', ' ');
    return words;
  }
};

struct VerbHelp {
  Verb verb;
  std::vector<OptionHelp> options;
  std::string footer;
  bool takes_words = false;
};

VerbHelp help_of(const Verb& verb, const Syntax& syntax) {
  VerbHelp help{verb, {}, syntax.footer(), syntax.takes_words_after_dashes()};
  for (const Syntax::Option& option : syntax.options()) {
    const bool repeats = option.count == Syntax::Option::Count::each;
    const bool may_lack_value = option.bare_value && option.takes_next == nullptr;
    help.options.push_back(
        {split(option.names, ","), option.type, option.help, option.required, repeats, may_lack_value});
  }
  return help;
}

std::vector<VerbHelp> help_of_verbs() {
  std::vector<VerbHelp> all;
  for (const Verb& verb : verbs()) {
    verb.carry_out({verb.name, verb.summary, {}, [&](const Syntax& syntax) { all.push_back(help_of(verb, syntax)); }});
  }
  return all;
}

std::string escaped(std::string_view text, std::string_view special) {
  std::string safe;
  for (const char letter : text) safe.append(special.find(letter) != std::string_view::npos ? "\\" : "") += letter;
  return safe;
}

std::string bash_completions() {
  std::string names;
  std::string values;
  std::string options;
  for (const VerbHelp& help : help_of_verbs()) {
    names += fmt::format("{} ", help.verb.name);
    options += fmt::format("    {}:*:-*) words='--help", help.verb.name);
    for (const OptionHelp& option : help.options) {
      if (!option.is_positional()) options += fmt::format(" {}", fmt::join(option.names, " "));
      if (option.choices().empty()) continue;
      const std::string before(option.is_positional() ? help.verb.name : option.names.back());
      values += fmt::format(
          "    {}:{}=:*{}) words='{}' ;;\n", help.verb.name, before,
          option.stands_alone() && !option.is_positional() ? "" : fmt::format("|{}:{}:*", help.verb.name, before),
          option.choices());
    }
    options += "' ;;\n";
  }
  return fmt::format(R"sh(_cordon() {{
  local word=${{COMP_WORDS[COMP_CWORD]}} before=${{COMP_WORDS[COMP_CWORD - 1]}} words=
  [[ $before != = ]] || before=${{COMP_WORDS[COMP_CWORD - 2]}}=
  [[ $word != = ]] || before+== word=
  ((COMP_CWORD > 1)) || words='{}--help --version'
  ((COMP_CWORD == 1)) || case ${{COMP_WORDS[1]}}:$before:$word in
{}{}  esac
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}}
complete -o default -F _cordon cordon
)sh",
                     names, values, options);
}

std::string zsh_option(const OptionHelp& option, const std::string& name, const std::string& action) {
  const std::string help = escaped(option.help, "[]:\\");
  const std::string value = fmt::format(":{}:{}", escaped(option.type, ":"), action);
  if (!option.stands_alone()) return fmt::format("*{}{}[{}]{}", name, name.starts_with("--") ? "=" : "", help, value);
  return option.choices().empty() ? fmt::format("*{}[{}]", name, help) : fmt::format("*{}=-[{}]:{}", name, help, value);
}

std::string zsh_completions() {
  std::string names;
  std::string cases;
  for (const VerbHelp& help : help_of_verbs()) {
    names += fmt::format("\n    {}", shell_word(fmt::format("{}:{}", help.verb.name, help.verb.summary)));
    cases += fmt::format("  {}) _arguments -S", help.verb.name);
    std::string rest = "_files";
    for (const OptionHelp& option : help.options) {
      const std::string action = !option.choices().empty() ? "(" + option.choices() + ")"
                                 : option.takes_path()     ? "_files"
                                                           : " ";
      if (option.is_positional() && !option.choices().empty()) rest = action;
      for (const std::string& name : option.is_positional() ? std::vector<std::string>() : option.names) {
        cases += " \\\n    " + shell_word(zsh_option(option, name, action));
      }
    }
    cases += fmt::format(" \\\n    '*:argument:{}' ;;\n", rest);
  }
  return fmt::format(R"sh(#compdef cordon
if ((CURRENT == 2)); then
  local -a verbs=({})
  _describe verb verbs
  return
fi
shift words
((CURRENT--))
case $words[1] in
{}esac
)sh",
                     names, cases);
}

std::string fish_completions() {
  std::string text;
  for (const VerbHelp& help : help_of_verbs()) {
    text += fmt::format("complete -c cordon -f -n __fish_use_subcommand -a {} -d '{}'\n", help.verb.name,
                        escaped(help.verb.summary, "'\\"));
    for (const OptionHelp& option : help.options) {
      if (option.is_positional() && option.choices().empty()) continue;
      text += fmt::format("complete -c cordon -n 'string match -q -- {} (commandline -opc)[2]'", help.verb.name);
      for (const std::string& name : option.is_positional() ? std::vector<std::string>() : option.names) {
        text += name.starts_with("--") ? " -l " + name.substr(2) : " -s " + name.substr(1);
      }
      if (!option.stands_alone()) text += option.takes_path() ? " -r" : " -x";
      if (!option.choices().empty()) text += fmt::format(" -a '{}'", option.choices());
      text += fmt::format(" -d '{}'\n", escaped(option.help, "'\\"));
    }
  }
  return text;
}

std::string roff(std::string_view text) { return "\\&" + escaped(text, "-\\"); }

std::string manual_page() {
  std::string text = fmt::format(R"(.TH CORDON 1 "" "cordon {}" "User Commands"
.nh
.ad l
.SH NAME
cordon \- run tests so that none can take another down
.SH SYNOPSIS
.B cordon
.I VERB
.RI [ OPTIONS ]
.SH DESCRIPTION
cordon runs C and C++ test programs, one case per process.
A case that crashes, hangs or exits early is unresolved, and comes with its stack.
.SH VERBS
)",
                                 CORDON_VERSION);
  const std::vector<VerbHelp> all = help_of_verbs();
  for (const VerbHelp& help : all) {
    text += fmt::format(".SS cordon {}", help.verb.name);
    for (const OptionHelp& option : help.options) {
      const std::string name = option.names.front() + (option.repeats ? "..." : "");
      if (option.is_positional()) text += option.required ? " " + name : " [" + name + "]";
    }
    text += fmt::format("{}\n{}.\n", help.takes_words ? R"( [\-\- ARGS])" : "", roff(help.verb.summary));
    for (const std::string_view line : lines_of(help.footer)) text += fmt::format(".br\n{}\n", roff(line));
    const bool repeats_run = &help != all.data() && help.options.size() == all.front().options.size();
    if (repeats_run) text += "It takes the options of\n.BR run .\n";
    for (const OptionHelp& option : repeats_run ? std::vector<OptionHelp>() : help.options) {
      text += fmt::format(".TP\n\\fB{}\\fI{}\\fR\n{}\n", roff(fmt::to_string(fmt::join(option.names, ", "))),
                          roff(!option.stands_alone()     ? " " + option.type
                               : option.choices().empty() ? option.type
                                                          : "[=" + option.type + "]"),
                          roff(option.help));
    }
  }
  return text + R"(.SH EXIT STATUS
.TP
0
Nothing went wrong.
.TP
1
A case failed, or is unresolved, blocked or not run.
.TP
2
Wrong usage or configuration.
.TP
3
No case was selected.
.TP
70
A fault in cordon.
.TP
128+N
Ended by signal N.
.SH FILES
.TP
.I cordon.toml
The tests and their settings.
.TP
.I .cordon/
The history.
.SH SEE ALSO
.BR ctest (1),
and the manual in
.IR share/doc/cordon .
)";
}

}  // namespace

int generate_verb(const Invocation& invocation) {
  using Writer = std::string (*)();
  Writer write = nullptr;
  Syntax syntax;
  syntax
      .choice<Writer>(
          "WHAT", "A shell, or man", write,
          {{"bash", bash_completions}, {"zsh", zsh_completions}, {"fish", fish_completions}, {"man", manual_page}})
      .required = true;
  if (syntax.parse(invocation)) print_out(write());
  return 0;
}

}  // namespace cordon
