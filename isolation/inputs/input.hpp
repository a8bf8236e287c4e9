// The things that a test has used, and the packed lists in which they are sent and stored.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace cordon {

// The letters are stored.
enum class Use : char { looked_up = 'l', read = 'r', listed = 'd', written = 'w', setting = 's' };

struct Input {
  Use use = Use::looked_up;
  std::string_view name;   // a path with no link before its last part, or the name of a setting
  std::string_view state;  // equal whenever that use would find the same

  auto operator<=>(const Input&) const = default;
};

// Each input is its letter, its name, a zero byte, its state and a zero byte.
inline void pack_input(const Input& input, std::string& list) {
  list.append(1, static_cast<char>(input.use)).append(input.name).append(1, '\0').append(input.state).append(1, '\0');
}

// The inputs point into the list.
inline std::vector<Input> unpack_inputs(std::string_view list) {
  const auto take_field = [&] {
    const std::string_view field = list.substr(0, list.find('\0'));
    list.remove_prefix(std::min(field.size() + 1, list.size()));
    return field;
  };
  std::vector<Input> inputs;
  while (!list.empty()) {
    const auto use = static_cast<Use>(list.front());
    list.remove_prefix(1);
    inputs.push_back({use, take_field(), take_field()});
  }
  return inputs;
}

}  // namespace cordon
