// What tells one bug from another: the kind of fault, and the functions to blame. No I/O.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/result.hpp"

namespace cordon {

struct Signature {
  std::string diagnosis;
  std::vector<std::string> parts;  // never a line, a path or an address that changes from run to run
  std::string place;               // for people; empty without a stack

  // Eight hex digits. Histories store it, so the way to compute it must not change.
  [[nodiscard]] std::string id() const;
  [[nodiscard]] Bucket bucket() const { return {id(), diagnosis, place}; }
};

// The suite's and the case's names are used only if the stack says too little. Like `diagnose`, not for stored
// attempts.
std::optional<Signature> signature_of(const Attempt& attempt, std::string_view suite, std::string_view name);

}  // namespace cordon
