// What a case used when it last ran with --changed.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <unordered_map>

namespace cordon {

// Packed as isolation/inputs/input.hpp says. Many cases share one.
struct InputList {
  std::int64_t id = 0;  // a hash of it
  std::string packed;
};
using SharedList = std::shared_ptr<const InputList>;

struct InputRecord {
  SharedList settings;
  SharedList startup;
  SharedList own;
  std::int64_t selector = 0;  // a hash of its CaseId, since a CTest entry can select any case under its own name
  std::string doubt;          // why it runs again even if none of these has changed
  // A self-listing program has one record for all its cases, under this name. Else it is empty.
  std::string program;
  std::uint32_t cases = 1;
  std::int64_t run = 0;
};

// By suite, and then by name.
using InputRecords = std::map<std::string, std::unordered_map<std::string, InputRecord>>;

}  // namespace cordon
