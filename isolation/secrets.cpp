#include "isolation/secrets.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/string/replace.hpp>
#include <cctype>

#include "isolation/environment.hpp"

namespace cordon {
namespace {

// A shorter value would be found in text that has nothing to do with it.
constexpr std::size_t shortest_secret = 6;

bool names_secret(std::string name) {
  static constexpr std::array parts{"SECRET", "TOKEN", "PASSWORD", "PASSWD", "PASSPHRASE", "CREDENTIAL",
                                    "APIKEY", "_KEY_", "_PASS_",   "_AUTH_", "_PAT_"};
  for (char& letter : name) letter = static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
  name = '_' + name + '_';
  return std::ranges::any_of(parts, [&](const char* part) { return name.find(part) != std::string::npos; });
}

// As in "postgres://user:password@host".
bool holds_password(std::string_view url) {
  const std::size_t scheme_end = url.find("://");
  if (scheme_end == std::string_view::npos) return false;
  const std::string_view rest = url.substr(scheme_end + 3);
  const std::string_view authority = rest.substr(0, rest.find('/'));
  return authority.find('@') != std::string_view::npos && authority.find(':') < authority.find('@');
}

void replace_all(std::string& text, const std::string& from, const std::string& to) {
  // The plain search is much faster than Boost's, and most text holds no secret.
  if (text.find(from) != std::string::npos) boost::replace_all(text, from, to);
}

}  // namespace

Secrets::Secrets() {
  for (const std::string& entry : Environment::of_this_process().entries()) add(entry);
}

bool Secrets::is_secret(const std::string& variable) {
  const std::size_t equals = variable.find('=');
  if (equals == std::string::npos) return false;
  const std::string value = variable.substr(equals + 1);
  const bool is_path = value.starts_with('/') && access(value.c_str(), F_OK) == 0;
  return (names_secret(variable.substr(0, equals)) && !is_path) || holds_password(value);
}

void Secrets::add(const std::string& variable) {
  const std::size_t equals = variable.find('=');
  if (!is_secret(variable) || variable.size() - equals <= shortest_secret) return;
  secrets_.push_back({variable.substr(equals + 1), "[secret " + variable.substr(0, equals) + "]"});
  std::ranges::stable_sort(secrets_, std::greater(), [](const Secret& secret) { return secret.value.size(); });
}

void Secrets::mask(std::string& text) const {
  for (const Secret& secret : secrets_) replace_all(text, secret.value, secret.mask);
}

void Secrets::unmask(std::string& text) const {
  for (const Secret& secret : secrets_) replace_all(text, secret.mask, secret.value);
}

}  // namespace cordon
