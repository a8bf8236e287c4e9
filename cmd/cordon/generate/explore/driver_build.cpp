#include "generate/explore/driver_build.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

#include "base/append.hpp"
#include "base/text.hpp"
#include "base/usage_error.hpp"
#include "generate/explore/driver_source.hpp"
#include "isolation/text.hpp"

namespace cordon::exploring {
namespace {

// Whether it ruled out any. The linker names the function that needs a missing symbol, or the symbol itself.
bool rule_out_unlinked(Api& api, const std::string& output) {
  static const RE2 named(R"((?:in function|undefined reference to) [`']([^']+)'|(?:undefined symbol: |\.o:\()(.+))");
  static const RE2 piece(fmt::format(R"({}_(\d+))", call_prefix));
  bool has_any = false;
  std::string quoted;
  std::string bare;
  for (re2::StringPiece rest(output); RE2::FindAndConsume(&rest, named, &quoted, &bare);) {
    std::size_t number = api.operations.size();
    RE2::PartialMatch(quoted + bare, piece, &number);
    const std::string name = plain_name(quoted + bare);
    for (std::size_t index = 0; index < api.operations.size(); ++index) {
      Operation& operation = api.operations[index];
      if (!operation.obstacle.empty() || (index != number && plain_name(operation.function.name) != name)) continue;
      operation.obstacle = "it needs a symbol that the library does not define or export";
      has_any = true;
    }
  }
  return has_any;
}

}  // namespace

std::filesystem::path build_driver(Api& api, const Library& library, const std::filesystem::path& folder) {
  const Compiler& compiler = library.compiler();
  const Language language = compiler.language();
  const std::string prelude = driver_prelude(api, library.headers().includes(), language);
  std::filesystem::path program = folder / "driver";
  std::array files{
      GeneratedFile{folder / (std::string("driver_runtime") + compiler.extension()), std::string(driver_runtime())},
      GeneratedFile{folder / (std::string("driver_calls") + compiler.extension()), {}}};
  std::vector<std::string> words{"-g1",   "-ffunction-sections", "-Wl,--gc-sections", "-o",
                                 program, files[0].path,         files[1].path};
  if (language == Language::c) words.emplace_back("-Werror=implicit-function-declaration");
  append(words, library.link_words());
  append(words, {"-ldl", "-pthread"});
  while (true) {
    std::vector<std::string> pieces;
    for (std::size_t index = 0; index < api.operations.size(); ++index)
      pieces.push_back(api.operations[index].obstacle.empty() ? call_piece(api, index, language) : "");
    files[1].text = fmt::format("{}{}{}", prelude, fmt::join(pieces, ""), call_table(api, language));
    write_generated_files(files, true);
    const Compiler::Outcome outcome = compiler.run(words);
    if (outcome.is_success) return program;
    bool has_fewer = false;
    if (contains_any(outcome.output, {"undefined reference", "undefined symbol"})) {
      has_fewer = rule_out_unlinked(api, outcome.output);
    } else {
      for (const auto& [index, error] : compiler.errors_in(prelude, pieces)) {
        if (index == pieces.size() || pieces[index].empty()) continue;
        api.operations[index].obstacle = "a call does not compile: " + error;
        has_fewer = true;
      }
    }
    if (!has_fewer)
      throw UsageError(fmt::format("cannot build the driver: {}\nName any further flags and libraries with --flags.",
                                   outcome.first_error()));
    api.rule_out_unreachable();
  }
}

}  // namespace cordon::exploring
