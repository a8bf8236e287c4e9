// Finds how to run a case or a command on its own, and sees whether its fault comes back that way.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "generate/factory.hpp"
#include "isolation/secrets.hpp"
#include "workflow/single_case.hpp"

namespace cordon {

// Its functions throw UsageError and Interrupted.
class FaultFinder {
 public:
  void take_command(const std::vector<std::string>& words);
  // Of the case's stored attempts, it prefers one in this bucket.
  void take_case(const FoundCase& found, const std::string& bucket);
  void limit_time(Duration timeout);

  // Without a stored fault, takes the one that it shows now. False when there is none.
  bool has_fault();
  // Whether the same fault comes back. If so, that attempt replaces the earlier one.
  bool check();
  [[nodiscard]] const Reproduction& reproduction() const { return reproduction_; }
  // Needs a fault.
  Reproduction finish() &&;

 private:
  void remark(std::string text);
  [[nodiscard]] std::optional<Bucket> bucket_of(const Attempt& attempt) const;
  void take_fault(Attempt attempt);
  [[nodiscard]] bool is_same_fault(const Attempt& again) const;
  void take_program(const ReadyCase& ready);
  void describe_for_shell(CommandLine& line);
  void select_case(const CommandLine& line, const std::string& name);

  Reproduction reproduction_;
  std::optional<Attempt> fault_;
  Secrets secrets_;
};

// Runs each case of a test program in a process of its own, and gives the attempts by the cases' names.
std::map<std::string, Attempt> attempts_of_cases(const Program& program, Duration timeout);

}  // namespace cordon
