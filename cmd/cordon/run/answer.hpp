// Gathers an executor's answer to one request.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "run/process_facts.hpp"

namespace cordon {

struct Answer {
  explicit Answer(std::size_t cases) : asked(cases) { facts.cases.resize(cases); }

  // Throws ProtocolError for a report that makes no sense here.
  void absorb(Report report);
  // The executor has gone. What it said of the process before that stands.
  void cut_off(Ending ending, std::string why);

  std::size_t asked;
  ProcessFacts facts;
  bool launched = false;
  bool ended = false;
  std::vector<ListedCase> listed;
  std::optional<Recognised> recognised;
};

}  // namespace cordon
