// Has an executor's answer judged, and passes the attempts on with their times and files.
#pragma once

#include <functional>

#include "dispatch/pending_job.hpp"
#include "schedule/reruns.hpp"

namespace cordon {

struct ReplyHandler {
  void take(std::size_t slot, PendingJob& work);

  std::span<const Entry> entries;
  const RunOptions& options;
  ResultStore& ledger;
  ResourcePool& claims;
  Reruns& follow_up;
  std::function<void(std::string)> notice;
  std::function<void(std::size_t slot, MoveFiles)> move_files;

 private:
  void take_resource_spec(const std::string& path, Judgement& judgement);
  // Empty when no case went wrong.
  std::string place_for_artifacts(const Job& job, Judgement& judgement);
};

}  // namespace cordon
