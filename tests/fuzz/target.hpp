// What a fuzz target is, and the checks that targets share.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace cordon::fuzz {

// A variable of this type adds a target. Any exception that leaves `test` is a finding.
struct Target {
  Target(std::string name, std::function<void(std::string_view input)> test);
};

void require(bool holds, std::string_view property);
void require_same(std::string_view one, std::string_view other, std::string_view property);

using Cutter = std::vector<std::string_view> (*)(std::string_view text);

// `read` passes each text through the cutter on its way to a parser, and describes the result. Requires the same
// description from whole texts as from small pieces.
void require_same_in_pieces(const std::function<std::string(Cutter)>& read);

}  // namespace cordon::fuzz
