// Keeps the values of variables such as API_TOKEN out of the history, and out of the values in stacks.
#pragma once

#include <string>
#include <vector>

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
  void unmask(std::string& text) const;
  // The length of the longest value; zero if there are none.
  [[nodiscard]] std::size_t longest() const { return secrets_.empty() ? 0 : secrets_.front().value.size(); }

 private:
  struct Secret {
    std::string value;
    std::string mask;
  };

  std::vector<Secret> secrets_;  // the longest first, since one may hold another
};

}  // namespace cordon
