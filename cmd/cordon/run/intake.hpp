// Has an executor's answer judged, and passes the attempts on with their times and files.
#pragma once

#include <functional>

#include "run/follow_up.hpp"
#include "run/work.hpp"

namespace cordon {

struct Intake {
  void take(std::size_t slot, Work& work);

  std::span<const Entry> entries;
  const RunOptions& options;
  Ledger& ledger;
  ClaimBook& claims;
  FollowUp& follow_up;
  std::function<void(std::string)> notice;
  std::function<void(std::size_t slot, MoveFiles)> move_files;

 private:
  void take_resource_spec(const std::string& path, Judgement& judgement);
  // Empty when no case went wrong.
  std::string place_for_artifacts(const Job& job, Judgement& judgement);
};

}  // namespace cordon
