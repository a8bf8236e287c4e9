// What the console says about a finished case.
#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>

#include "model/result.hpp"
#include "report/case_commands.hpp"

namespace cordon {

struct TextStyle {
  bool colour = false;
  bool verbose = false;
  std::string folder;  // paths are shown relative to it
  CaseCommands commands;
};

// Colours, as a terminal's SGR parameters.
inline constexpr std::string_view red = "1;31";
inline constexpr std::string_view green = "32";
std::string painted(std::string_view text, std::string_view colour, const TextStyle& style);

// "FAILED      suite  name"
std::string case_heading(std::string_view suite, const CaseResult& result, const TextStyle& style);
// "crashed in test"
std::string what_happened(const Verdict& verdict);

// Whether there is more to say about the case than its status.
bool deserves_attention(const CaseResult& result);

// A bucket's evidence is shown for its first case only.
struct BucketsShown {
  std::span<const Bucket> buckets;
  std::map<std::string, std::string> first_case;  // by bucket
};

// The verdict on one line; then the place, the evidence and the next step.
std::string case_text(std::string_view suite, const CaseResult& result, const TextStyle& style, BucketsShown& shown);

// "null dereference in Parser::peek", printable.
std::string bucket_text(const Bucket& bucket);

}  // namespace cordon
