// Holds lists of inputs, each once, and compares them with the files as they are now.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <unordered_map>
#include <vector>

#include "isolation/inputs/file_states.hpp"
#include "model/input_record.hpp"

namespace cordon {

class InputCheck {
 public:
  explicit InputCheck(const InputRecords& records);

  // Returns the one copy of the list.
  SharedList keep(std::string packed);
  // Says what has changed. Empty if nothing has.
  const std::string& change_in(const InputList& list);
  // Answers are remembered until this says that files may have changed.
  void forget_answers() { answers_.clear(); }
  // Of every list. They last as long as this object.
  [[nodiscard]] std::vector<Input> all_inputs() const;

 private:
  std::string change_of(const Input& input);
  bool has_stale_reader(std::string_view path);

  FileStates files_;
  std::unordered_map<std::int64_t, SharedList> lists_;
  std::map<std::int64_t, std::string> answers_;
  std::optional<std::multimap<std::string_view, Input>> readers_;
};

// Without all uses of a path that the list's own case writes.
std::set<Input> inputs_not_written(const InputList& list);

// Names the first setting in which two lists differ.
std::string changed_setting(const InputList& before, const InputList& now);

}  // namespace cordon
