#include "model/past.hpp"

#include <algorithm>

namespace cordon {

void Urgency::add(const Urgency& other) {
  recency = std::max(recency, other.recency);
  length += other.length;
}

Urgency Urgency::rounded() const {
  constexpr auto grain = std::chrono::milliseconds(20);
  return {recency, length / grain * grain};
}

void SuitePast::add(std::string_view name, const CasePast& past) {
  cases_.emplace(name, past);
  if (name == own_name) own_ = past;
  statuses_.insert(past.status);
  urgency_.add(past.urgency);
  peak_memory_ = std::max(peak_memory_, past.peak_memory);
  has_left_over_ |= past.is_left_over;
}

void SuitePast::note_killed_run(std::int64_t run) {
  killed_run_ = run;
  statuses_.insert("not-run");
  has_left_over_ = true;
}

CasePast SuitePast::of_case(std::string_view name) const {
  const auto found = cases_.find(name);
  CasePast past = found != cases_.end() && found->second.run >= own_.run ? found->second : own_;
  if (past.run >= killed_run_) return past;
  past.is_left_over = true;
  if (past.status.empty() || past.status == "passed" || past.status == "skipped") past.status = "not-run";
  return past;
}

SuitePast* Past::add_suite(const std::string& name) {
  const auto [place, is_new] = suites_.try_emplace(name);
  return is_new ? &place->second : nullptr;
}

const SuitePast& Past::of_suite(std::string_view name) const {
  static const SuitePast unknown;
  const auto found = suites_.find(name);
  return found == suites_.end() ? unknown : found->second;
}

bool Past::is_blank() const {
  return std::ranges::all_of(suites_, [](const auto& suite) { return suite.second.is_blank(); });
}

}  // namespace cordon
