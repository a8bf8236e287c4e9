#include "generate/code/compiler.hpp"

#include <fmt/format.h>
#include <re2/re2.h>
#include <sys/wait.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/append.hpp"
#include "base/shell.hpp"
#include "base/signals.hpp"
#include "base/text.hpp"
#include "base/usage_error.hpp"
#include "generate/factory.hpp"
#include "isolation/environment.hpp"
#include "isolation/program_image.hpp"
#include "isolation/scratch.hpp"
#include "isolation/spawn.hpp"
#include "isolation/text.hpp"
#include "protocol/frames.hpp"
#include "sources/programs.hpp"

namespace cordon {
namespace {

namespace fs = std::filesystem;

fs::path find_compile_commands(const fs::path& given, const fs::path& binary) {
  constexpr std::string_view name = "compile_commands.json";
  std::error_code missing;
  if (!given.empty()) return fs::is_directory(given, missing) ? given / name : given;
  for (fs::path folder = fs::absolute(binary); folder.has_relative_path();) {
    folder = folder.parent_path();
    if (fs::exists(folder / name, missing)) return folder / name;
  }
  return fs::exists(name, missing) ? name : "";
}

// Those that decide what the headers mean. Paths become absolute.
std::vector<std::string> flags_for_headers(const std::vector<std::string>& words, const fs::path& folder,
                                           Language language) {
  std::vector<std::string> flags;
  for (std::size_t index = 1; index < words.size(); ++index) {
    const std::string& word = words[index];
    const Phrases with_value{"-isystem", "-iquote", "-idirafter", "-I", "-D", "-U"};
    const auto* const flag =
        std::ranges::find_if(with_value, [&](std::string_view one) { return word.starts_with(one); });
    if (flag != with_value.end()) {
      const std::string value = word == *flag && index + 1 < words.size() ? words[++index] : word.substr(flag->size());
      flags.push_back(std::string(*flag) + (is_any(*flag, {"-D", "-U"}) ? value : (folder / value).string()));
    } else if (word.starts_with("-std=")) {
      // GoogleTest needs C++14 or later.
      if (language == Language::cpp && contains_any(word, {"++17", "++1z", "++2"})) flags.push_back(word);
    } else if (starts_with_any(
                   word, {"-fsanitize=", "-stdlib=", "-march=", "--sysroot=", "-pthread", "-fopenmp", "--coverage"})) {
      flags.push_back(word);
    }
  }
  return flags;
}

// A program that uses a sanitized library must link the sanitizer's runtime.
std::vector<std::string> sanitizer_flags(const fs::path& binary) {
  const ProgramImage image(binary);
  const std::string archive = start_of_file(binary, 7) == "!<arch>" ? read_file(binary).value_or("") : "";
  std::vector<std::string> flags;
  for (const auto& [symbol, name] : {std::pair{"__asan_init", "address"},
                                     {"__tsan_init", "thread"},
                                     {"__msan_init", "memory"},
                                     {"__ubsan_handle_", "undefined"}}) {
    if (image.links_symbol(symbol) || holds(archive, symbol)) flags.push_back(fmt::format("-fsanitize={}", name));
  }
  return flags;
}

}  // namespace

std::string Compiler::Outcome::first_error() const {
  for (const std::string_view line : lines_of(output)) {
    if (contains_any(line, {"error", "undefined reference", "cannot find"})) return std::string(line);
  }
  const std::string_view line = first_line(trimmed(output));
  return line.empty() ? "the compiler failed, and gave no reason" : std::string(line);
}

Compiler::Compiler(const CompilerOptions& options, Language language, const fs::path& binary, const std::string& unit)
    : language_(language), flags_(sanitizer_flags(binary)), users_flags_(options.flags) {
  const bool is_c = language == Language::c;
  program_ = Environment::of_this_process().get(is_c ? "CC" : "CXX").value_or(is_c ? "cc" : "c++");
  if (!is_c) flags_.emplace_back("-std=gnu++20");
  if (const fs::path file = find_compile_commands(options.compile_commands, binary); !file.empty())
    read_compile_commands(file, unit);
  if (!options.compiler.empty()) program_ = options.compiler;
  is_sanitized_ =
      std::ranges::any_of(command({}), [](const std::string& word) { return word.starts_with("-fsanitize="); });
}

void Compiler::read_compile_commands(const fs::path& file, const std::string& unit) {
  const std::optional<std::string> text = read_file(file);
  if (!text) throw UsageError(fmt::format("cannot read {}", file.string()));
  try {
    bool has_flags = false;
    for (const nlohmann::json& entry : nlohmann::json::parse(*text)) {
      const fs::path folder = entry.at("directory").get<std::string>();
      const std::string source = (folder / entry.at("file").get<std::string>()).lexically_normal();
      const std::vector<std::string> words = entry.contains("arguments")
                                                 ? entry.at("arguments").get<std::vector<std::string>>()
                                                 : split_words(entry.at("command").get<std::string>());
      if (const auto output = std::ranges::find(words, "-o"); words.end() - output > 1)
        objects_.try_emplace(source, folder / *std::next(output));
      if (source != unit || words.empty() || std::exchange(has_flags, true)) continue;
      append(flags_, flags_for_headers(words, folder, language_));
      const std::string& program = words.at(is_any(file_name(words.front()), {"ccache", "sccache"}) ? 1 : 0);
      if (holds(file_name(program), "++") == (language_ == Language::cpp)) {
        program_ = shell_word(program);
      } else if (holds(file_name(program), "clang")) {
        program_ = language_ == Language::c ? "clang" : "clang++";
      }
    }
  } catch (const nlohmann::json::exception& error) {
    throw UsageError(fmt::format("{} is not a compilation database: {}", file.string(), error.what()));
  }
}

std::optional<fs::path> Compiler::object_of(const std::string& source) const {
  const auto found = objects_.find(source);
  std::error_code missing;
  return found != objects_.end() && fs::exists(found->second, missing) ? std::optional(found->second) : std::nullopt;
}

std::vector<std::string> Compiler::command(const std::vector<std::string>& words) const {
  std::vector<std::string> whole = split_words(program_);
  append(whole, flags_);
  append(whole, words);
  append(whole, users_flags_);
  return whole;
}

Compiler::Outcome Compiler::run(const std::vector<std::string>& words) const { return run_tool(command(words)); }

Compiler::Outcome run_tool(std::vector<std::string> command) {
  Environment environment = Environment::of_this_process();
  environment.apply("LC_ALL=C");  // its messages are read
  command.front() = environment.find_program(command.front(), fs::current_path());
  const Descriptor output = make_memory_file("compiler");
  const auto [status, failure] = run_and_wait({.command = std::move(command),
                                               .environment = environment.entries(),
                                               .out = output.get(),
                                               .err = output.get(),
                                               .in_foreground = true});
  if (WIFSIGNALED(status) && WTERMSIG(status) == SIGINT) throw Interrupted(SIGINT);
  return {!failure && status == 0,
          failure.value_or(read_file(fmt::format("/proc/self/fd/{}", output.get())).value_or(""))};
}

std::map<std::size_t, std::string> Compiler::errors_in(const std::string& prelude,
                                                       std::span<const std::string> pieces) const {
  std::string source = prelude;
  for (std::size_t index = 0; index < pieces.size(); ++index)
    source += fmt::format("\n#line 1 \"cordon-piece-{}\"\n{}\n", index, pieces[index]);
  const TemporaryFolder folder;
  const std::array file{GeneratedFile{folder.path() / (std::string("pieces") + extension()), source}};
  write_generated_files(file, false);
  std::vector<std::string> words{"-fsyntax-only", file.front().path};
  if (language_ == Language::c) words.emplace_back("-Werror=implicit-function-declaration");
  const Outcome outcome = run(words);
  std::map<std::size_t, std::string> errors;
  // An error in a template has its place in a header. GCC names the piece before that line, and Clang after it.
  static const RE2 in_piece(
      R"(^cordon-piece-(\d+):[\d:]+ +(?:(?:fatal )?error: (.*)|(required from here|note: in instantiation.*)))");
  for (const std::string_view line : outcome.is_success ? std::vector<std::string_view>() : lines_of(outcome.output)) {
    std::size_t index = 0;
    std::string message;
    if (RE2::PartialMatch(std::string(line), in_piece, &index, &message))
      errors.try_emplace(index, message.empty() ? "a template that it uses does not compile" : message);
  }
  if (!outcome.is_success && (errors.empty() || (!pieces.empty() && !errors_in(prelude, {}).empty())))
    return {{pieces.size(), outcome.first_error()}};
  return errors;
}

}  // namespace cordon
