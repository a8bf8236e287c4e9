// What earlier runs say of each case, for filtering and scheduling. No I/O.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>

#include "protocol/facts.hpp"

namespace cordon {

// Orders cases by their history: the greater starts first.
struct Urgency {
  int recency = 0;  // of its last fault; zero: none lately
  Duration length{};

  // For cases that run together.
  void add(const Urgency& other);
  // Without differences in length that are only noise, so that quick cases keep their order.
  [[nodiscard]] Urgency rounded() const;

  auto operator<=>(const Urgency&) const = default;
};

struct CasePast {
  std::int64_t run = 0;
  std::string_view status;  // empty: it has no past
  Urgency urgency;
  std::uint64_t peak_memory = 0;
  bool is_left_over = false;  // it had not passed when a run was interrupted
};

class SuitePast {
 public:
  void add(std::string_view name, const CasePast& past);
  // That run was killed before the suite's end, so a case with no result from it or since counts as not run.
  void note_killed_run(std::int64_t run);

  [[nodiscard]] CasePast of_case(std::string_view name) const;
  [[nodiscard]] bool has_status(std::string_view status) const { return statuses_.contains(status); }
  [[nodiscard]] const Urgency& urgency() const { return urgency_; }
  [[nodiscard]] std::uint64_t peak_memory() const { return peak_memory_; }
  [[nodiscard]] bool has_left_over() const { return has_left_over_; }
  [[nodiscard]] bool is_blank() const { return cases_.empty(); }

  // The case that stands for the program when it is not listed. Its result counts for each case that has not run since.
  std::string own_name;

 private:
  struct Hash : std::hash<std::string_view> {
    using is_transparent = void;
  };

  std::unordered_map<std::string, CasePast, Hash, std::equal_to<>> cases_;
  CasePast own_;
  std::set<std::string_view> statuses_;
  Urgency urgency_;
  std::uint64_t peak_memory_ = 0;
  std::int64_t killed_run_ = 0;
  bool has_left_over_ = false;
};

class Past {
 public:
  // Null if it is there already.
  SuitePast* add_suite(const std::string& name);
  void forget_suite(const std::string& name) { suites_.erase(name); }

  [[nodiscard]] const SuitePast& of_suite(std::string_view name) const;
  // Whether it knows nothing of any case.
  [[nodiscard]] bool is_blank() const;

 private:
  std::map<std::string, SuitePast, std::less<>> suites_;
};

}  // namespace cordon
