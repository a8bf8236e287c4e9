// What one line of the Test Anything Protocol says, in versions 12 to 14.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace cordon::tap {

struct Line {
  enum class Kind : std::uint8_t { other, blank, point, plan, bail_out, subtest, comment, yaml_start, yaml_end };
  enum class Directive : std::uint8_t { none, skip, todo };

  Kind kind = Kind::other;
  std::size_t indent = 0;
  bool ok = false;
  std::optional<std::uint64_t> number;  // of a point; a plan's count
  std::string name;                     // of a point or a subtest
  Directive directive = Directive::none;
  std::string reason;  // for a directive, an empty plan or a bail-out
};

Line parse_line(std::string_view text);

}  // namespace cordon::tap
