// Finds the cases behind a fault at a batch's exit, by running halves of it. No I/O.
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

  // Starts with the cases' own process, whose exit showed `fault`; or, without one, whose exit showed nothing.
  std::vector<Probe> begin(std::vector<std::uint32_t> cases, std::optional<Attempt> fault);
  // Takes what a probe's exit showed, and returns the probes that follow from it.
  std::vector<Probe> report(std::uint32_t number, std::optional<Attempt> fault);

  [[nodiscard]] bool is_finished() const { return open_ == 0; }
  // By case. A fault that neither half shows is order-dependent, and is laid to the last case that it needs.
  // So is one that is still being narrowed.
  [[nodiscard]] std::map<std::uint32_t, Attempt> culprits() const;

 private:
  struct Node {
    std::vector<std::uint32_t> cases;
    std::optional<std::uint32_t> parent;
    std::optional<Attempt> fault;
    bool explained = false;  // by a half
  };

  Probe open(std::vector<std::uint32_t> cases, std::optional<std::uint32_t> parent);

  std::vector<Node> nodes_;
  std::size_t open_ = 0;
};

}  // namespace cordon
