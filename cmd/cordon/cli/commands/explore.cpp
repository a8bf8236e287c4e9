// cordon explore: calls a library with made-up values, and writes a test for each fault.
#include <fmt/format.h>
#include <unistd.h>

#include <random>

#include "base/print.hpp"
#include "base/quantities.hpp"
#include "base/shell.hpp"
#include "base/text.hpp"
#include "base/usage_error.hpp"
#include "cli/source_options.hpp"
#include "cli/verbs.hpp"
#include "generate/code/source_text.hpp"
#include "generate/explore/settings.hpp"
#include "isolation/processors.hpp"
#include "sources/programs.hpp"
#include "workflow/sandbox_setup.hpp"

namespace cordon {
namespace {

// On a terminal it is one line that changes. Elsewhere it is a new line now and then.
class ProgressLine {
 public:
  ProgressLine() = default;
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine() { print_err(is_terminal_ ? "\r\x1b[K" : ""); }

  void show(const std::string& text) {
    const auto now = std::chrono::steady_clock::now();
    if (!is_terminal_ && now < next_) return;
    next_ = now + std::chrono::seconds(5);
    print_err(is_terminal_ ? "\r\x1b[K" + fitted(text, 79) : text + '\n');
  }

 private:
  bool is_terminal_ = isatty(STDERR_FILENO) != 0;
  std::chrono::steady_clock::time_point next_;
};

Policy policy_for_sequences() {
  Policy policy;
  policy.timeout = std::chrono::seconds(2);
  policy.grace = {};
  policy.limits = {.memory = std::uint64_t{1} << 30, .processes = 256, .file_size = std::uint64_t{64} << 20};
  policy.sandbox = SandboxMode::best_effort;
  return policy;
}

template <typename Quantity>
Quantity unless_zero(Quantity quantity) {
  if (quantity == Quantity{}) throw UsageError("it must be more than 0");
  return quantity;
}

void add_exploration_options(Syntax& syntax, exploring::Settings& settings) {
  syntax.each("--function", "GLOB", "Call only these, and what makes their objects; may be repeated", settings.wanted);
  syntax.each("--exclude", "GLOB", "Never call these; may be repeated", settings.excluded);
  syntax.flag("--nulls", "Also pass null pointers", settings.passes_nulls);
  syntax.text("--time", "TIME", "How long to search (default: 60s)",
              [&](const std::string& text) { settings.time = unless_zero(parse_duration(text)); });
  syntax.text("--sequences", "N", "Stop after this many sequences",
              [&](const std::string& text) { settings.sequences = number_in(text, 1, UINT64_MAX); });
  syntax.text("--seed", "N", "The same seed gives the same sequences (default: a random one)",
              [&](const std::string& text) { settings.seed = number_in(text, 0, UINT64_MAX); });
  syntax.text("-j,--jobs", "N", "Sequences that run at once (default: the usable CPUs)",
              [&](const std::string& text) { settings.run.slots = number_in(text, 1, most_jobs); });
  syntax.text("--timeout", "TIME", "A sequence that takes longer has hung (default: 2s)",
              [&](const std::string& text) { settings.policy.timeout = unless_zero(parse_duration(text)); });
  syntax.text("--memory", "SIZE", "What a sequence may allocate (default: 1G)",
              [&](const std::string& text) { settings.policy.limits.memory = unless_zero(parse_memory(text)); });
}

std::filesystem::path test_file_for(const FactoryRequest& request, const std::filesystem::path& library) {
  const std::string name = library.filename();
  const std::string stem = name.substr(0, name.find('.')).substr(name.starts_with("lib") ? 3 : 0);
  return request.file_or(snake_case(stem) +
                         (request.framework == TestFramework::cmocka ? "_explored_test.c" : "_explored_test.cpp"));
}

}  // namespace

int explore_verb(const Invocation& invocation) {
  exploring::Settings settings{.seed = std::random_device()() % 100'000, .policy = policy_for_sequences()};
  settings.run.slots = usable_processors();
  FactoryRequest request{.exploration = &settings};
  bool replaces = false;
  Syntax syntax;
  syntax.string("LIBRARY", "", "A shared or static library with debug information", settings.library).required = true;
  add_source_options(syntax, request);
  syntax.string("-o,--output", "PATH", "A file, a folder, or - for standard output", request.location);
  syntax.flag("--force", "Replace a file that exists", replaces);
  add_exploration_options(syntax, settings);
  syntax.footer("Exits with 1 if it finds a fault. For a parser, use libFuzzer and `cordon new --inputs` instead.");
  if (!syntax.parse(invocation)) return 0;
  if (request.headers.empty()) throw UsageError("name the library's public header with --header");
  if (settings.time == Duration::zero() && settings.sequences == 0) settings.time = std::chrono::seconds(60);
  request.location = test_file_for(request, settings.library);
  const bool is_piped = request.location == "-";
  if (!replaces) refuse_existing_file(request.location);

  std::array entries{Entry{.policy = settings.policy}};
  const std::shared_ptr<DelegatedCgroup> cgroup = set_up_sandbox_and_limits({}, entries, settings.run);
  for (const std::string& notice : settings.run.notices) print_err("cordon: {}\n", notice);
  settings.run.executor = helper_path("cordon-executor");
  std::optional<ProgressLine> progress(std::in_place);
  settings.show_progress = [&](const std::string& text) { progress->show(text); };
  const FactoryOutput output = explore_factory(request);
  progress.reset();

  std::string text = printable_block(output.advice);
  is_piped ? print_err(text) : print_out(text);
  write_generated_files(output.files, replaces);
  if (output.files.empty()) return 0;
  text = fmt::format("Wrote {}\n{}", printable(request.location.string()), output.commands.empty() ? "" : "Next:\n");
  for (const std::vector<std::string>& command : output.commands) text += fmt::format("  {}\n", shell_line(command));
  if (!is_piped) print_out(text);
  return 1;
}

}  // namespace cordon
