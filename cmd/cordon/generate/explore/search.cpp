#include "generate/explore/search.hpp"

#include <fmt/format.h>

#include <deque>

#include "base/text.hpp"
#include "generate/explore/generator.hpp"

namespace cordon::exploring {
namespace {

constexpr std::uint64_t batch_size = 200;
constexpr std::size_t examples_per_fault = 3;

class Search {
 public:
  Search(const Api& api, const Settings& settings, DriverRunner& runner)
      : settings_(settings),
        runner_(runner),
        generator_(api, settings.seed, settings.passes_nulls),
        hangs_(2 * api.operations.size()) {}

  // Batches end in the order of their numbers, so the results do not depend on which slot is faster.
  SearchResult run() && {
    std::deque<std::pair<std::size_t, std::vector<Sequence>>> running;
    std::vector<Sequence> next = next_batch();
    for (std::size_t slot = 0;; slot = (slot + 1) % settings_.run.slots) {
      if (!running.empty() && running.front().first == slot) {
        take_trials(running.front().second, runner_.finish(slot));
        running.pop_front();
      }
      const Duration left =
          settings_.time == Duration::zero() ? Duration(std::chrono::hours(1)) : settings_.time - elapsed();
      if (!next.empty() && (left > Duration::zero() || made_ <= batch_size)) {
        runner_.start(slot, next, {.batch_time = std::max(left, Duration(1)), .hangs = hangs_});
        running.emplace_back(slot, std::move(next));
        next = next_batch();
      } else if (running.empty()) {
        return std::move(result_);
      }
    }
  }

 private:
  [[nodiscard]] Duration elapsed() const { return std::chrono::steady_clock::now() - began_; }

  std::vector<Sequence> next_batch() {
    std::vector<Sequence> batch;
    while (batch.size() < batch_size && (settings_.sequences == 0 || made_ < settings_.sequences))
      batch.push_back(generator_.sequence(made_++));
    return batch;
  }

  void take_trial(const Sequence& sequence, const Trial& trial) {
    ++result_.sequences;
    for (std::size_t index = 0; index < sequence.steps.size(); ++index) {
      if (trial.call(index) == Trial::Call::skipped) continue;
      ++result_.calls;
      result_.reached.insert(sequence.steps[index].operation);
    }
    if (trial.end == Trial::End::exited) result_.exiting.insert(trial.operation);
    if (trial.end == Trial::End::hang) ++hangs_[2 * trial.operation + (sequence.has_extremes ? 1 : 0)];
    if (!trial.is_fault()) return;
    auto known = std::ranges::find(result_.faults, trial.fingerprint(),
                                   [](const auto& examples) { return examples[0].trial.fingerprint(); });
    if (known == result_.faults.end()) known = result_.faults.emplace(known);
    if (known->size() < examples_per_fault) known->push_back({sequence, trial});
  }

  void take_trials(const std::vector<Sequence>& batch, const std::vector<Trial>& trials) {
    for (std::size_t index = 0; index < std::min(batch.size(), trials.size()); ++index)
      take_trial(batch[index], trials[index]);
    result_.time = elapsed();
    settings_.show_progress(fmt::format("{}: {}, {}, {} to examine", readable(result_.time),
                                        counted(result_.sequences, "sequence"), counted(result_.calls, "call"),
                                        counted(result_.faults.size(), "fault")));
  }

  const Settings& settings_;
  DriverRunner& runner_;
  Generator generator_;
  std::chrono::steady_clock::time_point began_ = std::chrono::steady_clock::now();
  std::uint64_t made_ = 0;
  std::vector<std::uint64_t> hangs_;
  SearchResult result_;
};

}  // namespace

SearchResult search(const Api& api, const Settings& settings, DriverRunner& runner) {
  return Search(api, settings, runner).run();
}

}  // namespace cordon::exploring
