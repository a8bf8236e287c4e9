// Joins lists, such as the words of a command.
#pragma once

#include <vector>

namespace cordon {

template <typename T>
void append(std::vector<T>& to, const std::vector<T>& more) {
  to.insert(to.end(), more.begin(), more.end());
}

}  // namespace cordon
