// Keeps the values of variables such as API_TOKEN out of what is stored.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "run/result.hpp"

namespace cordon {

class Secrets {
 public:
  // Those of this process's environment.
  Secrets();

  // Puts "[secret API_TOKEN]" in place of each value.
  void mask(std::string& text) const;
  void mask(CaseResult& result) const;
  void unmask(std::string& text) const;

 private:
  struct Secret {
    std::string value;
    std::string mask;
  };

  std::vector<Secret> secrets_;  // the longest first, since one may hold another
};

}  // namespace cordon
