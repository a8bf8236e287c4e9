// All that an executor has said about one process.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "protocol/messages.hpp"

namespace cordon {

struct CaseFacts {
  bool started = false;
  std::optional<Outcome> outcome;  // once it has ended
  Duration duration{};
  std::string skip_reason;
  std::vector<Failure> failures;
  std::string out;
  std::string err;
};

struct ProcessFacts {
  std::vector<CaseFacts> cases;
  std::optional<std::uint32_t> latest;  // the case that started last
  ProcessEnded end;
};

}  // namespace cordon
