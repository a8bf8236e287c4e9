// The factory that makes a case of each file in a folder.
#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>

#include "base/text.hpp"
#include "base/usage_error.hpp"
#include "generate/config_text.hpp"
#include "generate/factory.hpp"
#include "isolation/environment.hpp"
#include "protocol/frameworks.hpp"
#include "sources/programs.hpp"

namespace cordon {
namespace {

namespace fs = std::filesystem;

// Relative to the folder. AFL leaves a README.txt among its crashes.
std::vector<fs::path> inputs_in(const fs::path& folder, const fs::path& config) {
  std::vector<fs::path> inputs;
  try {
    for (fs::recursive_directory_iterator entry(folder); entry != end(entry); ++entry) {
      const std::string name = entry->path().filename();
      std::error_code missing;
      if (name.starts_with('.')) {
        entry.disable_recursion_pending();
      } else if (entry->is_regular_file(missing) && name != "README.txt" && !equivalent(*entry, config, missing)) {
        inputs.push_back(entry->path().lexically_relative(folder));
      }
    }
  } catch (const fs::filesystem_error& error) {
    throw UsageError(fmt::format("--inputs: cannot read {}: {}", folder.string(), error.code().message()));
  }
  if (inputs.empty()) throw UsageError(fmt::format("--inputs: there is no file in {}", folder.string()));
  std::sort(inputs.begin(), inputs.end());
  return inputs;
}

// The program, set up to read the input. `command` is its path from its working folder.
Program program_reading(Program program, const std::string& command, const fs::path& input) {
  // So that no name is taken for an option.
  const std::string path = (input.string().starts_with('-') ? "./" : "") + input.string();
  bool is_named = false;
  for (std::string& word : program.arguments) {
    if (word == "@@") word = "{}";
    is_named |= word.find("{}") != std::string::npos;
    boost::replace_all(word, "{}", path);
  }
  if (is_named) return program;
  // The shell is not given as a wrapper, because a program under a wrapper is not traced.
  program.path = "/bin/sh";
  program.arguments.insert(program.arguments.begin(), {"-c", R"(exec "$@" < "$0")", path, command});
  return program;
}

}  // namespace

FactoryOutput inputs_factory(const FactoryRequest& request) {
  if (request.inputs.empty() || request.words.empty())
    throw UsageError("say which files and which program, as in `cordon new --inputs DIR -- PROGRAM {}`");
  if (!request.fixture.empty() || !request.headers.empty())
    throw UsageError("--fixture and --header are for source files, not for --inputs");
  const fs::path config = request.file_or("cordon.toml");
  const fs::path here = fs::current_path();
  const fs::path root = fs::weakly_canonical(fs::absolute(config).parent_path());
  const std::string found = Environment::of_this_process().find_program(request.words.front(), here);
  // What was given as relative stays so, and the suite can be committed and moved.
  const bool is_relative =
      request.words.front().find('/') != std::string::npos && !request.words.front().starts_with('/');
  const Entry entry = entry_for_program(found, root);
  const Program model{.path = is_relative ? entry.suite : entry.program.path,
                      .arguments = {request.words.begin() + 1, request.words.end()},
                      .directory = here.lexically_relative(root),
                      .framework = plain_framework};

  const std::vector<fs::path> inputs = inputs_in(request.inputs, config);
  std::string text = "# A case for each input file. `cordon new --inputs` with --force writes it anew.\n";
  for (const fs::path& input : inputs) {
    text += '\n' + program_table((request.name / input).string(),
                                 program_reading(model, request.words.front(), request.inputs / input), request.tags,
                                 request.timeout);
  }
  return {{{config, std::move(text)}},
          fmt::format("It has {}.\n", counted(inputs.size(), "case")),
          {{"cordon", "run", config}}};
}

}  // namespace cordon
