// Chooses the earlier calls that a test must repeat, so that a call gets the objects that it had.
#pragma once

#include <set>
#include <vector>

#include "generate/extract/recorded_call.hpp"

namespace cordon {

struct EarlierCalls {
  std::vector<const RecordedCall*> calls;  // in order
  bool makes_object = false;               // which the call takes, and which is more than its public fields
};

// Those that made or changed the objects which it takes, and so on for the objects that those took.
EarlierCalls calls_behind(const RecordedCall& call);
// All that may have changed something, such as a global variable.
EarlierCalls all_calls_before(const RecordedCall& call);

// The addresses that its arguments hold, and that of its object.
std::set<Address> addresses_taken_by(const RecordedCall& call);
// Those of them through which it may change an object of the library.
std::set<Address> objects_changed_by(const RecordedCall& call);
// What it left in a pointer whose address it was given, as in open(&handle). Else zero.
Address handle_left_in(const RecordedCall& call, std::size_t argument);
// Whether its name says that it fills a struct which the caller provides, whatever that held before.
bool is_initialiser(const Function& function);

}  // namespace cordon
