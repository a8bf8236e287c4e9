// Turns a recorded value into the assertions that it is the same again.
#pragma once

#include <string>
#include <vector>

#include "generate/code/case_writer.hpp"
#include "generate/code/test_file.hpp"

namespace cordon {

// `actual` is the code that gives the value. What a test cannot compare, such as an address, is left out. Without
// `follows_pointers`, only text is looked for behind a pointer, since the headers may hide a struct's members.
std::vector<Assertion> assertions_on(const std::string& actual, const Value& value, const CaseWriter& writer,
                                     bool follows_pointers);

}  // namespace cordon
