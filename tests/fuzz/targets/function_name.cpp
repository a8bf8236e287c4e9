// Demangled names in stack frames.
#include "fuzz/target.hpp"
#include "protocol/frames.hpp"

namespace cordon::fuzz {
namespace {

const Target function_name_target("function_name", [](std::string_view input) {
  const std::vector<Frame> frames{{.function = std::string(input)}};
  require(!foreign_frames(frames).front(), "a stack's only frame is not hidden");
});

}  // namespace
}  // namespace cordon::fuzz
