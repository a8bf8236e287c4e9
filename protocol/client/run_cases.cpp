// The supplied `main`: it obeys an executor's orders, or else its own command line. This runs inside users' programs.
#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <span>
#include <system_error>
#include <unordered_map>

#include "cordon/test.hpp"
#include "protocol/call_log.hpp"
#include "protocol/codec.hpp"
#include "stages.hpp"

// The preload defines this. It returns in each process that is to run cases.
extern "C" [[gnu::weak]] void cordon_fork_here();

namespace cordon::staged {
namespace {

constexpr int usage_status = 2;
constexpr int skip_status = 77;
constexpr const char* usage = R"(Runs this program's cases in one process. `cordon run` isolates them.

  --case=NAME  only this case; may be repeated
  --tag=TAG    only the cases with this tag; may be repeated
  --list       print their names instead
)";

struct Options {
  enum class Action : std::uint8_t { run, help, list, list_for_cmake };
  Action action = Action::run;
  std::vector<std::string_view> names;
  std::vector<std::string_view> tags;
  const char* orders = nullptr;
  const char* steps = nullptr;

  [[nodiscard]] bool selects(const ListedCase& one) const {
    return (names.empty() || std::ranges::find(names, one.id.name) != names.end()) &&
           (tags.empty() || std::ranges::find_first_of(tags, one.tags) != tags.end());
  }
};

Options options_from(std::span<char*> arguments) {
  Options options;
  for (std::string_view word : arguments) {
    const auto takes = [&](std::string_view flag) {
      return word.starts_with(flag) && (word.remove_prefix(flag.size()), true);
    };
    if (takes(orders_flag)) {
      options.orders = word.data();
    } else if (takes(steps_flag)) {
      options.steps = word.data();
    } else if (takes("--case=")) {
      options.names.push_back(word);
    } else if (takes("--tag=")) {
      options.tags.push_back(word);
    } else if (word == "--list" || word == "--list-for-cmake") {
      options.action = word == "--list" ? Options::Action::list : Options::Action::list_for_cmake;
    } else if (word == "--help" || word == "-h") {
      options.action = Options::Action::help;
    } else {
      throw std::runtime_error(fmt::format("unknown argument '{}'; see --help", word));
    }
  }
  for (const std::string_view name : options.names) {
    const auto has_it = [&](const Case& one) { return one.listed.id.name == name; };
    if (std::none_of(all_cases().begin(), all_cases().end(), has_it)) {
      throw std::runtime_error(fmt::format("no case is named '{}'; see --list", name));
    }
  }
  return options;
}

[[noreturn]] void refuse_file(const char* path) {
  throw std::system_error(errno, std::generic_category(), std::string("cannot use ") + path);
}

// A test may close every descriptor. The preload's descriptor survives that, but a real file must be reopened.
class StepFile final : public StepSink {
 public:
  explicit StepFile(const char* path) : path_(path), lasting_(cordon_fork_here != nullptr ? open_path() : nullptr) {}

  void add(const Step& step) override { encode(step, unsent_); }
  void flush() override {
    FILE* const file = lasting_ != nullptr ? lasting_ : open_path();
    if (write(fileno(file), unsent_.data(), unsent_.size()) != static_cast<ssize_t>(unsent_.size())) refuse_file(path_);
    if (file != lasting_) std::fclose(file);
    unsent_.clear();
  }

 private:
  // Uses fopen, because that is where the preload redirects this path into its journal.
  [[nodiscard]] FILE* open_path() const {
    FILE* const file = std::fopen(path_, "ae");
    if (file == nullptr) refuse_file(path_);
    return file;
  }

  const char* path_;
  FILE* lasting_;  // never closed, which spares each fork some page faults
  std::string unsent_;
};

class StepPrinter final : public StepSink {
 public:
  void add(const Step& step) override {
    const auto* const failure = std::get_if<Failure>(&step);
    if (failure == nullptr) return;
    const char* const place = failure->stage == Stage::setup      ? "in setup: "
                              : failure->stage == Stage::teardown ? "in teardown: "
                                                                  : "";
    fmt::print("{}{}\n", place, failure->text);
  }
  void flush() override { std::fflush(stdout); }
};

Decoder<Order> orders_in(const char* path) {
  Decoder<Order> orders;
  const int file = open(path, O_RDONLY | O_CLOEXEC);
  if (file < 0) refuse_file(path);
  std::array<char, 1024> block;
  for (ssize_t size = 0; (size = read(file, block.data(), block.size())) > 0;) {
    orders.feed({block.data(), static_cast<std::size_t>(size)});
  }
  close(file);
  return orders;
}

int obey_orders(const Options& options) {
  if (options.action != Options::Action::run || options.steps == nullptr) {
    throw std::runtime_error("of this program's arguments, cordon can pass on only --case and --tag");
  }
  // Made before the fork, and never destroyed, so that a case costs the same however many there are.
  static auto* const by_name = new std::unordered_map<std::string_view, std::vector<const Case*>>;
  by_name->clear();
  for (const Case& one : all_cases()) (*by_name)[one.listed.id.name].push_back(&one);
  StepFile steps(options.steps);
  if (cordon_fork_here != nullptr) cordon_fork_here();

  Decoder<Order> orders = orders_in(options.orders);
  std::uint32_t index = 0;
  bool any_failed = false;
  for (Order order; !std::holds_alternative<order::Quit>(order = orders.next().value());) {
    if (const auto* const wanted = std::get_if<order::RunCase>(&order)) {
      const auto found = by_name->find(wanted->name);
      if (found == by_name->end() || wanted->namesake >= found->second.size()) {
        steps.flush();
        throw std::runtime_error(fmt::format("it listed a case '{}', but has none now", wanted->name));
      }
      steps.add(step::BeginCase{index++});
      const step::EndCase end = run_stages(*found->second[wanted->namesake], steps);
      any_failed |= end.outcome == Outcome::failed;
      steps.add(end);
      continue;
    }
    for (const Case& one : all_cases()) {
      ListedCase listed = one.listed;
      if (!options.selects(listed)) listed.availability = Availability::filtered;
      steps.add(std::move(listed));
    }
  }
  steps.add(Done{});
  steps.flush();
  return any_failed ? EXIT_FAILURE : EXIT_SUCCESS;
}

void refuse_early_exit() {
  if (!is_running_case()) return;
  std::fputs("exit was called before the case was done\n", stderr);
  std::fflush(nullptr);
  _exit(EXIT_FAILURE);
}

int run_alone(std::span<const Case* const> chosen) {
  if (chosen.empty()) throw std::runtime_error("no case was selected");
  std::atexit(refuse_early_exit);
  StepPrinter printer;
  std::size_t failed = 0;
  std::size_t skipped = 0;
  for (const Case* const one : chosen) {
    fmt::print("running  {}\n", one->listed.id.name);
    if (owns_call_log()) open_call_log();
    const step::EndCase end = run_stages(*one, printer);
    const Outcome by_calls = conclude_call_log();
    if (end.outcome == Outcome::failed || by_calls == Outcome::failed) {
      ++failed;
      fmt::print("FAILED   {}\n", one->listed.id.name);
    } else if (end.outcome == Outcome::skipped || by_calls == Outcome::skipped) {
      ++skipped;
      fmt::print("skipped  {}: {}\n", one->listed.id.name, end.skip_reason);
    }
  }
  fmt::print("{} passed, {} failed, {} skipped\n", chosen.size() - failed - skipped, failed, skipped);
  return failed > 0 ? EXIT_FAILURE : skipped == chosen.size() ? skip_status : EXIT_SUCCESS;
}

std::string quoted_for_cmake(std::string_view text) {
  std::string quoted = "\"";
  for (const char byte : text) {
    if (byte == '"' || byte == '\\' || byte == '$') quoted += '\\';
    quoted += byte;
  }
  return quoted + '"';
}

// The list for cordon_add_tests. Two marks enclose it, since the program may print more as it starts and ends.
void list_for_cmake(std::span<const Case* const> chosen) {
  fmt::print("\n# cordon cases begin\n");
  for (const Case* const one : chosen) {
    fmt::print("cordon_discovered_case({}", quoted_for_cmake(one->listed.id.name));
    for (const std::string& tag : one->listed.tags) fmt::print(" {}", quoted_for_cmake(tag));
    fmt::print(")\n");
  }
  fmt::print("# cordon cases end\n");
}

int obey_command_line(const Options& options) {
  std::vector<const Case*> chosen;
  for (const Case& one : all_cases()) {
    if (options.selects(one.listed)) chosen.push_back(&one);
  }
  switch (options.action) {
    case Options::Action::run: return run_alone(chosen);
    case Options::Action::help: std::fputs(usage, stdout); break;
    case Options::Action::list_for_cmake: list_for_cmake(chosen); break;
    case Options::Action::list:
      for (const Case* const one : chosen) fmt::print("{}\n", one->listed.id.name);
  }
  return EXIT_SUCCESS;
}

}  // namespace
}  // namespace cordon::staged

int cordon::client::run_cases(int count, char** arguments) {
  try {
    const staged::Options options = staged::options_from({arguments + 1, arguments + count});
    return options.orders != nullptr ? staged::obey_orders(options) : staged::obey_command_line(options);
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}: {}\n", arguments[0], error.what());
    return staged::usage_status;
  }
}
