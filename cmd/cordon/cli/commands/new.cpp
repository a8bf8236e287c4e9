#include <fmt/format.h>

#include <algorithm>

#include "base/quantities.hpp"
#include "base/shell.hpp"
#include "base/text.hpp"
#include "base/usage_error.hpp"
#include "cli/verbs.hpp"
#include "generate/factory.hpp"

namespace cordon {
namespace {

struct NewRequest {
  std::vector<std::string> names;
  std::string factory;
  FactoryRequest request;
  bool replaces = false;
  bool lists = false;
};

bool parse(const Invocation& invocation, NewRequest& into) {
  FactoryRequest& request = into.request;
  Syntax verb;
  verb.each("NAME", "", "The test's name, such as Parser.Empty; a factory's name may come first", into.names);
  verb.string("--framework,--factory", "NAME", "One of --list (default: gtest)", into.factory);
  verb.string("-o,--output", "PATH", "A file, a folder, or - for standard output", request.location);
  verb.each("--tag", "TAG", "May be repeated", request.tags);
  verb.string("--fixture", "NAME", "Use this fixture, and declare it unless a header does", request.fixture);
  verb.each("--header", "FILE", "Include the header under test; may be repeated", request.headers);
  verb.action("--no-main", "For a program that has its main already", [&] { request.has_main = false; });
  verb.string("--inputs", "DIR", "Make a case of each file in it, for the command after --", request.inputs);
  verb.text("--timeout", "TIME", "For each case of --inputs",
            [&](const std::string& text) { request.timeout = parse_duration(text); });
  verb.flag("--force", "Replace a file that exists", into.replaces);
  verb.flag("--list", "List the factories", into.lists);
  verb.after_dashes(request.words);
  verb.footer(
      "In the command of --inputs, {} stands for the file; without it, the file is the standard input.\n"
      "An executable cordon-new-NAME on the PATH is a factory too, and gets the words after --.");
  return verb.parse(invocation);
}

bool is_factory(const std::string& name) {
  const auto all = factories();
  return std::any_of(all.begin(), all.end(), [&](const auto& factory) { return factory.name == name; });
}

}  // namespace

int new_verb(const Invocation& invocation) {
  NewRequest request;
  if (!parse(invocation, request)) return 0;
  if (request.lists) {
    for (const auto& factory : factories())
      fmt::print("{:11} {}\n", printable(factory.name), printable(factory.summary));
    return 0;
  }
  std::vector<std::string>& names = request.names;
  if (request.factory.empty() && (names.size() == 2 || (names.size() == 1 && is_factory(names.front())))) {
    request.factory = names.front();
    names.erase(names.begin());
  }
  if (names.size() > 1) throw UsageError("a test has one name; put quotes round a name with spaces");
  if (!names.empty()) request.request.name = names.front();
  if (request.factory.empty()) request.factory = request.request.inputs.empty() ? "gtest" : "inputs";

  const FactoryOutput output = factory_named(request.factory).make(request.request);
  write_generated_files(output.files, request.replaces);
  for (const GeneratedFile& file : output.files) {
    if (file.path == "-") return 0;
    fmt::print("Wrote {}\n", printable(file.path.string()));
  }
  fmt::print("{}{}", printable_block(output.advice), output.commands.empty() ? "" : "Next:\n");
  for (const std::vector<std::string>& command : output.commands) fmt::print("  {}\n", shell_line(command));
  return 0;
}

}  // namespace cordon
