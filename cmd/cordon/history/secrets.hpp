// Keeps the values of variables such as API_TOKEN out of what is stored.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "model/result.hpp"

namespace cordon {

class Secrets {
 public:
  // Those of this process's environment.
  Secrets();

  // For NAME=value: whether the name suggests a secret, or the value is a URL with a password.
  static bool is_secret(const std::string& variable);
  // Masks its value too, if it is one.
  void add(const std::string& variable);

  // Puts "[secret API_TOKEN]" in place of each value.
  void mask(std::string& text) const;
  void mask(CaseResult& result) const;
  void unmask(std::string& text) const;
  void unmask(CaseResult& result) const;

 private:
  struct Secret {
    std::string value;
    std::string mask;
  };

  std::vector<Secret> secrets_;  // the longest first, since one may hold another
};

}  // namespace cordon
