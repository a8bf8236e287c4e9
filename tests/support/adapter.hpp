// Drives a framework's adapter on a real program, with plain files in place of the executor.
#pragma once

#include <random>
#include <string>
#include <vector>

#include "frameworks/framework.hpp"
#include "support/command.hpp"
#include "support/recording_log.hpp"

namespace cordon::testing {

class Adapter {
 public:
  // The program starts in `workspace`.
  Adapter(const std::string& framework, Program program, const Workspace& workspace)
      : workspace_(workspace), framework_(*framework_named(framework)), program_(std::move(program)) {
    environment_.apply(program_.environment);
  }

  [[nodiscard]] Listing list() {
    return framework_.list(subject_, [this](const Command& command) { return start(command); });
  }

  [[nodiscard]] Command select(const Run& run) const { return framework_.select(subject_, run); }

  // Starts the program, and leaves what it wrote in last().
  std::vector<RecordedCase> run(const Run& run) {
    start(select(run));
    std::mt19937 random(1);
    RecordingLog log(run.cases.size());
    replay(*framework_.read(subject_, run, log), last_.report, random, last_.exit_status);
    return log.cases;
  }

  [[nodiscard]] const Trial& last() const { return last_; }
  [[nodiscard]] int starts() const { return starts_; }

 private:
  Trial start(const Command& command) {
    Words words{program_.path};
    words.insert(words.end(), command.arguments.begin(), command.arguments.end());
    Words changes = program_.environment;
    changes.insert(changes.end(), command.environment.begin(), command.environment.end());
    workspace_.write("report", "");
    workspace_.write("input", command.input);
    const Finished finished = workspace_.execute(words, changes);
    ++starts_;
    return last_ = {workspace_.read("report"), "", finished.out, finished.err, true, finished.status};
  }

  const Workspace& workspace_;
  const Framework& framework_;
  Program program_;
  ProgramImage image_{program_.path};
  Environment environment_ = Environment::of_this_process();
  Subject subject_{program_, image_, environment_, false, workspace_.path() / "report", workspace_.path() / "input"};
  Trial last_;
  int starts_ = 0;
};

// Short names of pieces that filters, XML and logs give a meaning to, so that many collide or nearly do.
inline std::string awkward_name(std::mt19937& random) {
  const Words pieces{"a", "A", "b",  " ",  "*",  "?",    ",",    "\\",    "/",        ":",      "!",   "@", "-",
                     "<", "&", "\"", "\n", "\t", "\x1b", "\xff", "\\xFF", "\xc3\xa9", "f(1): ", "]]>", "|", "="};
  std::string name;
  for (auto size = 1 + (random() % 3); size > 0; --size) name += pieces[random() % pieces.size()];
  return name;
}

// Runs cases that each append their line's number to the file "ran", and fail with "number N.".
// True when just these cases ran, and the reader gave each one its own failure.
inline bool runs_exactly(Adapter& adapter, const Workspace& workspace, const std::vector<ListedCase>& cases,
                         std::uint32_t shuffle_seed = 0) {
  Run run{.shuffle_seed = shuffle_seed};
  std::string in_order;
  for (const ListedCase& one : cases) {
    run.cases.push_back(one.id);
    in_order += std::to_string(one.line) + "\n";
  }
  workspace.write("ran", "");
  const std::vector<RecordedCase> recorded = adapter.run(run);
  for (std::size_t index = 0; index < cases.size(); ++index) {
    const RecordedCase& one = recorded[index];
    if (one.outcome != Outcome::failed || one.failures.size() != 1) return false;
    if (!contains(one.failures[0].text, "number " + std::to_string(cases[index].line) + ".")) return false;
  }
  const std::string ran = workspace.read("ran");
  return shuffle_seed == 0 ? ran == in_order : ran != in_order && ran.size() == in_order.size();
}

}  // namespace cordon::testing
