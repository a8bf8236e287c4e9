// Finds out whether an aid made cases fail, and which aid, by running their process again. No I/O.
//
// The first run is bare. Cases that pass there run in pairs, once with the aids and once without, in random order.
// If the aids make no difference, a pair with one failure has it in either run with equal chance. So ten pairs in
// which only the aided run fails, before any bare run fails, happen by chance once in 1,024 trials.
#pragma once

#include <cstdint>
#include <optional>
#include <random>
#include <span>
#include <string_view>
#include <vector>

#include "model/result.hpp"

namespace cordon {

// A set of aids that a program can run without.
struct Remedy {
  Aids aids;  // to withhold
  std::string_view name;
};

// The mildest remedy that withholds this aid. It also withholds the aids that depend on this one.
const Remedy& remedy_for(Aid aid);

class AidTrial {
 public:
  static constexpr std::uint32_t pairs_for_proof = 10;

  enum class Result : std::uint8_t { passed, went_wrong, unclear };
  enum class Finding : std::uint8_t { open, wrong_bare, flaky, too_slow, aid };

  struct Suspect {
    Finding finding = Finding::open;
    std::uint32_t wins = 0;         // pairs in which only the aided run went wrong
    std::uint32_t ties = 0;         // pairs in which neither did
    bool went_wrong_aided = false;  // in the pair that is under way
  };

  struct Step {
    Check check = Check::bare;
    Aids withheld;       // besides what was withheld when the cases went wrong
    Duration timeout{};  // unless the usual one is shorter
  };

  struct Setting {
    std::size_t suspects = 1;
    Aids used;
    bool is_hang = false;
    bool is_aid_known = false;  // an aid in use is already known to change this program's results
    std::uint32_t seed = 0;
    Duration length{};  // of the process in which they went wrong
  };

  explicit AidTrial(const Setting& setting);

  // Nothing once the trial is over.
  [[nodiscard]] const std::optional<Step>& step() const { return step_; }
  // Takes the step's result for each suspect.
  void report(std::span<const Result> results, Duration length);

  [[nodiscard]] const std::vector<Suspect>& suspects() const { return suspects_; }
  // Once an aid is found to be the cause: the mildest remedy that lets the cases pass. Null if the aid was known.
  [[nodiscard]] const Remedy* remedy() const;

 private:
  [[nodiscard]] bool any_is(Finding finding) const;
  void take_first(std::span<const Result> results, Duration length);
  void take_half_of_pair(std::span<const Result> results);
  void begin_pair();
  void take_remedy_run(std::span<const Result> results);
  void try_remedy_from(std::size_t first);

  Setting setting_;
  std::vector<Suspect> suspects_;
  std::uint32_t pairs_needed_;
  std::mt19937 coin_;
  Duration timeout_;
  std::optional<Step> step_;
  std::uint32_t runs_ = 0;
  Duration spent_{};
  std::optional<std::size_t> remedy_;
  std::uint32_t passes_owed_ = 0;  // how many more runs the current remedy must pass
};

}  // namespace cordon
