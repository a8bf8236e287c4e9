#include "sources/automake/shell_text.hpp"

#include <re2/re2.h>

#include <algorithm>

#include "isolation/descriptor.hpp"
#include "isolation/text.hpp"

namespace cordon::automake {
namespace {

bool ends_statement(const std::string& token) {
  return token == ";" || token == "&&" || token == "||" || token == "\n" || token == "&";
}

// Or a quote that is not closed.
bool is_operator(const std::string& token) {
  return ends_statement(token) || (token.size() == 1 && holds("|()<>'\"`\\", token));
}

// Takes the next token from the code. Empty at its end.
std::string next_token(re2::StringPiece& code) {
  static const RE2 token(
      R"re((?s)(?:[ \t\r]|\\\n|#[^\n]*)*((?:\$\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)|\$\{[^}]*\}|)re"
      R"re(\\[^\n]|'[^']*'|"(?:[^"\\]|\\.)*"|`[^`]*`|[^\s;&|()<>'"`\\])+|&&|\|\||.|$))re",
      RE2::Latin1);
  std::string found;
  RE2::Consume(&code, token, &found);
  return found;
}

}  // namespace

std::vector<std::string> tokens_of(const std::string& code) {
  std::vector<std::string> tokens;
  re2::StringPiece rest(code);
  for (std::string token; !(token = next_token(rest)).empty();) tokens.push_back(token);
  return tokens;
}

std::string unquoted(std::string word) {
  std::erase_if(word, [](char byte) { return byte == '\'' || byte == '"'; });
  return word;
}

bool is_assignment(const std::string& token) {
  static const RE2 start(R"(^[A-Za-z_]\w*=)", RE2::Latin1);
  return RE2::PartialMatch(token, start);
}

CommandPrefix::CommandPrefix(const std::string& code) {
  std::size_t statements_end = 0;
  std::size_t assignments_end = 0;
  bool has_command = false;
  re2::StringPiece rest(code);
  for (std::string token, last; !(token = next_token(rest)).empty(); last = token) {
    const std::size_t end = code.size() - rest.size();
    const bool is_separator = ends_statement(token) && last != ">" && last != "<";
    has_command = !is_separator && (has_command || !is_assignment(token));
    if (is_separator) statements_end = end;
    if (!has_command) assignments_end = end;
  }
  statements = code.substr(0, statements_end);
  assignments = code.substr(statements_end, assignments_end - statements_end);
  words = trimmed(std::string_view(code).substr(assignments_end));
}

bool EffectCheck::only_expands(const std::string& words) {
  static const RE2 arithmetic(R"re(\$\(\((?:[^()`]|[^$`]\([^()`]*\))*\)\))re", RE2::Latin1);
  static const RE2 substitution(R"re(`([^`]*)`|\$\(([^()]*)\))re", RE2::Latin1);
  if (holds(words, "$$") || std::ranges::any_of(tokens_of(words), is_operator)) return false;
  std::string rest = words;
  RE2::GlobalReplace(&rest, arithmetic, "0");
  for (std::string old, modern; RE2::PartialMatch(rest, substitution, &old, &modern);) {
    if (!only_sets_variables(old + modern, true)) return false;
    RE2::Replace(&rest, substitution, "0");
  }
  return !holds(rest, "$(");
}

bool EffectCheck::only_sets_variables(const std::string& code, bool is_substitution) {
  static const std::set<std::string_view> keywords{"if", "then", "elif", "else", "fi", "!", "{", "}"};
  std::vector<std::string> command;
  for (const std::string& token : tokens_of(code + "\n")) {
    if (ends_statement(token) && token != "&") {
      if (!command.empty() && !is_harmless(command, is_substitution)) return false;
      command.clear();
    } else if (!only_expands(token)) {
      return false;
    } else if (!command.empty() || !(keywords.contains(token) || is_assignment(token))) {
      command.push_back(token);
    }
  }
  return command.empty();
}

bool EffectCheck::is_harmless(const std::vector<std::string>& command, bool is_substitution) {
  static const std::set<std::string_view> anywhere{"export", "unset", ":", "true", "test", "["};
  static const std::set<std::string_view> in_substitution{"basename", "cd",       "dirname",  "echo",  "expr", "printf",
                                                          "pwd",      "readlink", "realpath", "uname", "which"};
  const std::string& name = command.front();
  if (anywhere.contains(name) || (is_substitution && in_substitution.contains(name))) return true;
  if ((name != "." && name != "source") || command.size() != 2) return false;
  std::string file = unquoted(command.back());
  for (const std::string_view variable : {"$srcdir", "${srcdir}"}) {
    if (file.starts_with(variable)) file.replace(0, variable.size(), srcdir);
  }
  const std::filesystem::path path = (folder / file).lexically_normal();
  if (std::error_code absent; !holds(file, "/") || !is_regular_file(path, absent)) return false;
  return !sourced_files.insert(path).second || only_sets_variables(read_file(path).value_or("unreadable"));
}

}  // namespace cordon::automake
