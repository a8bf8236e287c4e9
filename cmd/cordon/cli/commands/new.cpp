// cordon new: writes a test, or a case for each input file.
#include <fmt/format.h>

#include <algorithm>

#include "base/quantities.hpp"
#include "base/shell.hpp"
#include "base/text.hpp"
#include "base/usage_error.hpp"
#include "cli/verbs.hpp"
#include "generate/factory.hpp"

namespace cordon {

int new_verb(const Invocation& invocation) {
  std::vector<std::string> names;
  std::string factory;
  FactoryRequest request;
  bool replaces = false;
  bool lists = false;
  Syntax syntax;
  syntax.each("NAME", "", "The test's name, such as Parser.Empty; a factory's name may come first", names);
  syntax.string("--framework,--factory", "NAME", "One of --list (default: gtest)", factory);
  syntax.string("-o,--output", "PATH", "A file, a folder, or - for standard output", request.location);
  syntax.each("--tag", "TAG", "May be repeated", request.tags);
  syntax.string("--fixture", "NAME", "Use this fixture, and declare it unless a header does", request.fixture);
  syntax.each("--header", "FILE", "Include the header under test; may be repeated", request.headers);
  syntax.action("--no-main", "For a program that has its main already", [&] { request.has_main = false; });
  syntax.string("--inputs", "DIR", "Make a case of each file in it, for the command after --", request.inputs);
  syntax.text("--timeout", "TIME", "For each case of --inputs",
              [&](const std::string& text) { request.timeout = parse_duration(text); });
  syntax.flag("--force", "Replace a file that exists", replaces);
  syntax.flag("--list", "List the factories", lists);
  syntax.after_dashes(request.words);
  syntax.footer(
      "In the command of --inputs, {} stands for the file; without it, the file is the standard input.\n"
      "An executable cordon-new-NAME on the PATH is a factory too, and gets the words after --.");
  if (!syntax.parse(invocation)) return 0;

  if (lists) {
    for (const Factory& one : factories()) fmt::print("{:11} {}\n", printable(one.name), printable(one.summary));
    return 0;
  }
  const auto is_factory = [](const std::string& name) {
    return std::ranges::count(factories(), name, &Factory::name) > 0;
  };
  if (factory.empty() && (names.size() == 2 || (names.size() == 1 && is_factory(names.front())))) {
    factory = names.front();
    names.erase(names.begin());
  }
  if (names.size() > 1) throw UsageError("a test has one name; put quotes round a name with spaces");
  if (!names.empty()) request.name = names.front();
  if (factory.empty()) factory = request.inputs.empty() ? "gtest" : "inputs";

  const FactoryOutput output = factory_named(factory).make(request);
  write_generated_files(output.files, replaces);
  for (const GeneratedFile& file : output.files) {
    if (file.path == "-") return 0;
    fmt::print("Wrote {}\n", printable(file.path.string()));
  }
  fmt::print("{}{}", printable_block(output.advice), output.commands.empty() ? "" : "Next:\n");
  for (const std::vector<std::string>& command : output.commands) fmt::print("  {}\n", shell_line(command));
  return 0;
}

}  // namespace cordon
