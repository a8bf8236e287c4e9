#include "run/schedule.hpp"

namespace cordon {

Schedule::Schedule(std::size_t entries, std::size_t slots) : queues_(entries), last_entry_of_slot_(slots) {}

void Schedule::add(Job job) {
  with_jobs_.insert(job.entry);
  queues_[job.entry].jobs.push_back(std::move(job));
}

void Schedule::add_first(Job job) {
  with_jobs_.insert(job.entry);
  queues_[job.entry].jobs.push_front(std::move(job));
}

std::optional<std::size_t> Schedule::choose(std::size_t slot) const {
  if (const auto warm = last_entry_of_slot_[slot]; warm && with_jobs_.contains(*warm)) return warm;
  for (const std::size_t entry : with_jobs_) {
    if (queues_[entry].running == 0) return entry;
  }
  return with_jobs_.empty() ? std::nullopt : std::optional(*with_jobs_.begin());
}

std::optional<Job> Schedule::take(std::size_t slot) {
  if (next_to_list_ < queues_.size()) {
    ++queues_[next_to_list_].running;
    return Job{next_to_list_++};
  }
  const auto entry = choose(slot);
  if (!entry) return std::nullopt;
  Queue& queue = queues_[*entry];
  Job job = std::move(queue.jobs.front());
  queue.jobs.pop_front();
  if (queue.jobs.empty()) with_jobs_.erase(*entry);
  ++queue.running;
  last_entry_of_slot_[slot] = entry;
  return job;
}

bool Schedule::finish(const Job& job) {
  Queue& queue = queues_[job.entry];
  return --queue.running == 0 && queue.jobs.empty();
}

}  // namespace cordon
