#include "generate/config_text.hpp"

#include <fmt/format.h>

#include <boost/locale/utf.hpp>
#include <map>

#include "base/usage_error.hpp"

namespace cordon {

std::string toml_string(std::string_view text) {
  namespace utf = boost::locale::utf;
  for (auto next = text.begin(); next != text.end();) {
    const utf::code_point code = utf::utf_traits<char>::decode(next, text.end());
    if (code == utf::illegal || code == utf::incomplete)
      throw UsageError(fmt::format("'{}' is not UTF-8, so a cordon.toml cannot hold it", text));
  }
  std::string quoted = "\"";
  for (const char byte : text) {
    if (static_cast<unsigned char>(byte) < ' ' || byte == '\x7f') {
      quoted += fmt::format("\\u{:04x}", static_cast<int>(byte));
    } else {
      quoted.append(byte == '"' || byte == '\\' ? "\\" : "").push_back(byte);
    }
  }
  return quoted + '"';
}

std::string toml_array(std::span<const std::string> texts) {
  std::string items;
  for (const std::string& text : texts) items += (items.empty() ? "" : ", ") + toml_string(text);
  return '[' + items + ']';
}

std::string program_table(std::string_view name, const Program& program, std::span<const std::string> tags,
                          std::optional<Duration> timeout) {
  std::string table = "[[program]]\n";
  const auto add_text = [&](std::string_view key, std::string_view text) {
    if (!text.empty()) table += fmt::format("{} = {}\n", key, toml_string(text));
  };
  const auto add_list = [&](std::string_view key, std::span<const std::string> texts) {
    if (!texts.empty()) table += fmt::format("{} = {}\n", key, toml_array(texts));
  };
  add_text("name", name);
  if (program.companions.empty()) {
    add_text("path", program.path);
    add_list("args", program.arguments);
    add_text("framework", program.framework);
  } else {
    std::vector<std::string> first = program.arguments;
    first.insert(first.begin(), program.path);
    table += "commands = [" + toml_array(first);
    for (const std::vector<std::string>& command : program.companions) table += ", " + toml_array(command);
    table += "]\n";
  }
  add_list("wrapper", program.wrapper);
  if (program.directory != ".") add_text("cwd", program.directory.empty() ? "private" : program.directory);
  add_list("setup", program.setup);
  add_list("teardown", program.teardown);
  add_list("tags", tags);
  if (program.clean_environment) table += "clean_env = true\n";
  if (timeout) table += fmt::format("timeout = {}\n", std::chrono::duration<double>(*timeout).count());
  add_text("console.start", program.console.start);
  add_text("console.pass", program.console.pass);
  add_text("console.fail", program.console.fail);
  add_text("console.skip", program.console.skip);
  add_text("console.done", program.console.done);
  // A key may stand only once, and the last change wins.
  std::map<std::string_view, std::string> variables;
  for (const std::string_view change : program.environment) {
    const std::size_t equals = change.find('=');
    variables[change.substr(0, equals)] = equals == change.npos ? "false" : toml_string(change.substr(equals + 1));
  }
  for (const auto& [variable, value] : variables) table += fmt::format("env.{} = {}\n", toml_string(variable), value);
  return table;
}

}  // namespace cordon
