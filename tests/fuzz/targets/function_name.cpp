// Demangled names in stack frames.
#include "fuzz/target.hpp"
#include "protocol/frames.hpp"
#include "protocol/short_names.hpp"

namespace cordon::fuzz {
namespace {

const Target function_name_target("function_name", [](std::string_view input) {
  const std::vector<Frame> frames{{.function = std::string(input)}};
  require(!foreign_frames(frames).front(), "a stack's only frame is not hidden");
  require(input.starts_with(without_parameters(input)), "a function's name comes before its parameters");
  require(short_name(input).size() <= 2 * input.size(), "a short name grows by at most the brackets that it closes");
});

}  // namespace
}  // namespace cordon::fuzz
