// Has the reply to a job judged, and passes the attempts on with their times and files.
#pragma once

#include "dispatch/dispatcher.hpp"
#include "results/case_collector.hpp"
#include "run/core_keeper.hpp"
#include "schedule/reruns.hpp"

namespace cordon {

struct ReplyHandler {
  void take(std::size_t slot, PendingJob& pending);

  std::span<const Entry> entries;
  const RunOptions& options;
  const ResultStore& store;
  CaseCollector& collector;
  ResourcePool& resources;
  Reruns& reruns;
  Dispatcher& dispatcher;
  DispatchListener& listener;
  CoreKeeper core_keeper{entries, options, store};
  bool has_lost_core = false;
  bool cannot_record = false;  // a notice has said so

 private:
  Footprint take_footprint(ProcessEnded& end);
  void take_resource_spec(const std::string& path, Judgement& judgement);
  // Empty when no case went wrong.
  std::string place_for_artifacts(const Job& job, Judgement& judgement);
};

}  // namespace cordon
