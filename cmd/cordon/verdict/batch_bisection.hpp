// Finds the cases that make a batch's process fail at exit, by running halves of the batch. No I/O.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "model/result.hpp"

namespace cordon {

class BatchBisection {
 public:
  struct Probe {
    std::uint32_t number = 0;
    std::vector<std::uint32_t> cases;
  };

  // `fault` is what a process with just these cases showed at exit. Without one, the first probe runs them all.
  std::vector<Probe> begin(std::vector<std::uint32_t> cases, std::optional<Attempt> fault);
  // Takes the fault that a probe showed at exit, if any, and returns the probes to run next.
  std::vector<Probe> report(std::uint32_t number, std::optional<Attempt> fault);

  [[nodiscard]] bool is_finished() const { return open_ == 0; }
  // By case. If neither half of a failing group has failed, or not yet, its last case is order-dependent.
  [[nodiscard]] std::map<std::uint32_t, Attempt> culprits() const;

 private:
  struct Node {
    std::vector<std::uint32_t> cases;
    std::optional<std::uint32_t> parent;
    std::optional<Attempt> fault;
    bool explained = false;  // one of its halves fails too
  };

  Probe open(std::vector<std::uint32_t> cases, std::optional<std::uint32_t> parent);

  std::vector<Node> nodes_;
  std::size_t open_ = 0;
};

}  // namespace cordon
