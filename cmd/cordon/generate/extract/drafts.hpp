// The ways in which a recorded call can be written as a case. Only running them tells which are faithful.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "generate/code/compiler.hpp"
#include "generate/code/test_file.hpp"
#include "generate/extract/recorded_call.hpp"
#include "isolation/secrets.hpp"

namespace cordon {

struct Draft {
  TestCase test;
  std::set<const CallableFunction*> called;
};

struct Drafts {
  const CallableFunction* function = nullptr;
  std::vector<Draft> ways;  // the best first
  std::string obstacle;     // why there is no way, or why the last one was dropped
};

// A call that has returned gets assertions on its results.
Drafts drafts_of(const RecordedCall& call, const Compiler& compiler, const Secrets& secrets);

}  // namespace cordon
