#include "dispatch/remote/outages.hpp"

#include <fmt/format.h>

#include <utility>

namespace cordon {
namespace {

constexpr auto patience_for_fixture = std::chrono::seconds(3);
constexpr auto long_wait_for_nodes = std::chrono::seconds(10);

}  // namespace

void Outages::on_loss(std::size_t node, std::string_view what) {
  if (lost_.insert(node).second) notice_(fmt::format("an {}; its cases start over", what));
}

void Outages::on_failure(std::size_t node, std::string_view name, std::string_view why) {
  last_failure_ = fmt::format("could not start an executor on {}: {}", name, why);
  if (failed_.insert(node).second) notice_(last_failure_);
}

bool Outages::is_starved(Duration now) {
  is_starved_ |= nodes_.is_hopeless() || now - last_busy_ > patience_for_fixture;
  return is_starved_;
}

bool Outages::has_waited_long(Duration now) {
  return now - last_busy_ > long_wait_for_nodes && !std::exchange(has_told_of_wait_, true);
}

}  // namespace cordon
