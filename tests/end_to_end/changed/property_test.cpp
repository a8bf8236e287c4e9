// Whatever is done to a project, --changed finds each failure that a full run finds.
#include <random>

#include "changed.hpp"

namespace cordon::testing {
namespace {

class RandomProject {
 public:
  explicit RandomProject(std::uint32_t seed) : random_(seed) {
    shell(workspace_, "mkdir x y; for f in x/a x/b y/a y/b; do echo true >$f; done; ln -s x link");
    std::map<std::string, std::string> commands;
    for (const std::string& name : numbered_names(8)) commands[name] = check() + " && " + check();
    Words forked = numbered_names(6);
    for (std::size_t number = 0; number < forked.size(); ++number) workspace_.write(std::to_string(number), check());
    write_commands(workspace_, commands,
                   fmt::format("[[program]]\npath = '{}'", scripted(workspace_, forked, ". ./$1")));
  }

  // Some of these fail, as when the file is not there.
  void change() {
    const std::string command =
        filled(pick({"echo true >@", "echo true >@", "echo true >@; echo true >@", "echo exit 1 >@", ": >@", "rm -rf @",
                     "touch @", "chmod +x @", "chmod -x @", "mv @ @", "ln -f @ @", "ln -sfn $PWD/@ @", "ln -sfn x link",
                     "ln -sfn y link", "mv x z; mv y x; mv z y"}));
    changes_ += command + "\n";
    workspace_.execute({"sh", "-c", command});
  }

  // Returns the run of --changed.
  ChangedRun compare() const {
    INFO(workspace_.read("cordon.toml") << '\n' << changes_);
    ChangedRun changed = run_changed(workspace_, {"--no-rerun-alone"});
    const Verdicts full = run_cordon(workspace_, {"--no-history", "--no-rerun-alone"}).verdicts();
    Verdicts claimed = changed.verdicts();
    CHECK(claimed.size() + changed.unchanged == full.size());
    for (const auto& [name, verdict] : full) claimed.try_emplace(name, "passed");
    CHECK(claimed == full);
    return changed;
  }

 private:
  std::string pick(const Words& choices) { return choices[random_() % choices.size()]; }

  // Each @ becomes a path.
  std::string filled(std::string text) {
    for (std::size_t place = 0; (place = text.find('@')) != std::string::npos;) {
      const std::string folder = pick({"x/", "y/", "link/", "link/../y/"});
      text.replace(place, 1, folder + pick({"a", "a", "b", "b", "c"}));
    }
    return text;
  }

  std::string check() {
    return filled(pick({"grep -q true @", "sh @", "test -s @", "test ! -x @", "test ! -L @", "! grep -q exit @",
                        "cmp -s @ @", "test ! -e link/c", "set -- link/* && test $# -lt 3",
                        "cp @ $TMPDIR/copy && sh $TMPDIR/copy", subject("uses_static") + " read @; test $? = 1"}));
  }

  Workspace workspace_;
  std::mt19937 random_;
  std::string changes_;
};

// CORDON_SEEDS=N tries more projects.
TEST_CASE("--changed finds every failure that a full run finds") {
  const char* const wanted = std::getenv("CORDON_SEEDS");
  std::size_t left_out = 0;
  std::size_t new_failures = 0;
  for (std::uint32_t seed = 1; seed <= (wanted != nullptr ? std::stoul(wanted) : 2); ++seed) {
    INFO("seed " << seed);
    RandomProject project(seed);
    Verdicts before = project.compare().verdicts();
    for (int step = 0; step < 10; ++step) {
      project.change();
      const ChangedRun run = project.compare();
      left_out += run.unchanged;
      for (const auto& [name, verdict] : run.verdicts())
        new_failures += std::exchange(before[name], verdict) == "passed" && verdict != "passed" ? 1 : 0;
    }
  }
  // Or the comparison would prove nothing.
  CHECK(left_out > 50);
  CHECK(new_failures > 5);
}

}  // namespace
}  // namespace cordon::testing
