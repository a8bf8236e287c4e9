#include "frame_values.hpp"

#include "protocol/frames.hpp"
#include "value_reader.hpp"
#include "value_text.hpp"

namespace cordon {
namespace {

constexpr std::size_t most_frames_with_values = 64;
constexpr std::size_t most_variables_of_frame = 100;
constexpr std::size_t most_value_bytes = std::size_t{128} << 10;
constexpr std::size_t longest_type = 500;

// A value of which no part is left is shown as that, and not as a list of gaps.
bool is_optimised_out(const Object& object) {
  return object.pieces && std::ranges::none_of(*object.pieces, [](const auto& byte) { return byte.has_value(); });
}

}  // namespace

std::vector<std::vector<LocatedVariable>> locate_own_variables(const Locator& locator, std::span<const Frame> frames,
                                                               std::span<const FrameOrigin> origins) {
  const std::vector<bool> own = own_frames(frames);
  std::vector<std::vector<LocatedVariable>> variables(frames.size());
  for (std::size_t index = 0, count = 0; index < frames.size() && count < most_frames_with_values; ++index) {
    if (!own[index]) continue;
    ++count;
    variables[index] = locator.variables_in(origins[index].frame, origins[index].inlined);
    std::erase_if(variables[index], [](const LocatedVariable& one) { return one.declared->name.empty(); });
    variables[index].resize(std::min(variables[index].size(), most_variables_of_frame));
  }
  return variables;
}

FrameValues::FrameValues(std::span<const std::string> variables) {
  for (const std::string& variable : variables) secrets_.add(variable);
}

void FrameValues::add(std::span<const std::vector<LocatedVariable>> variables, const MemoryView& memory,
                      std::span<Frame> frames) {
  for (std::size_t index = 0; index < frames.size() && bytes_ < most_value_bytes; ++index) {
    for (const auto& [declared, object] : variables[index]) {
      const Value value = is_optimised_out(object) ? Value{object.type, Gap::optimised_out}
                                                   : read_value(object, memory, text_to_read(secrets_));
      const Variable& added = frames[index].values.emplace_back(Variable{
          declared->name, declared->kind, declared->spelled_type.substr(0, longest_type), value_text(value, secrets_)});
      bytes_ += added.name.size() + added.type.size() + added.value.size();
    }
  }
}

}  // namespace cordon
