// Work in a process of its own, so that the service stays responsive and survives any failure in it.
#pragma once

#include <sys/types.h>

#include <functional>
#include <optional>

#include "cli/service/rpc.hpp"
#include "isolation/descriptor.hpp"

namespace cordon::service {

class Task {
 public:
  // `work` may print objects on standard output, a line each, which go to `on_line`. `on_end` then gets the
  // response, without an id, that holds what it returned or threw.
  Task(const std::function<Json()>& work, std::function<void(Json)> on_line, std::function<void(Json)> on_end);
  Task(const Task&) = delete;
  Task& operator=(const Task&) = delete;
  ~Task();

  [[nodiscard]] int descriptor() const { return output_.get(); }
  // Reads once. False when the task has ended.
  bool pump();
  void interrupt(int signal) const;

 private:
  std::function<void(Json)> on_line_;
  std::function<void(Json)> on_end_;
  pid_t pid_ = 0;
  Descriptor output_;
  std::string unfinished_;
  Json response_;
};

}  // namespace cordon::service
