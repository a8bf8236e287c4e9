// Wrong usage or configuration, which ends cordon with status 2.
#pragma once

#include <stdexcept>

namespace cordon {

class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace cordon
