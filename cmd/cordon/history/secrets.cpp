#include "history/secrets.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "isolation/environment.hpp"

namespace cordon {
namespace {

// A shorter value would be found in text that has nothing to do with it.
constexpr std::size_t shortest_secret = 6;
constexpr std::size_t shortest_secret_number = 10;

bool names_secret(std::string name) {
  static constexpr std::array parts{"SECRET", "TOKEN", "PASSWORD", "PASSWD", "PASSPHRASE", "CREDENTIAL",
                                    "APIKEY", "_KEY_", "_PASS_",   "_AUTH_", "_PAT_"};
  for (char& letter : name) letter = static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
  name = '_' + name + '_';
  return std::ranges::any_of(parts, [&](const char* part) { return name.find(part) != std::string::npos; });
}

void replace_all(std::string& text, const std::string& from, const std::string& to) {
  std::size_t found = text.find(from);
  if (found == std::string::npos) return;
  std::string changed;
  std::size_t done = 0;
  for (; found != std::string::npos; found = text.find(from, done)) {
    changed.append(text, done, found - done).append(to);
    done = found + from.size();
  }
  text = changed.append(text, done);
}

}  // namespace

Secrets::Secrets() {
  for (const std::string& entry : Environment::of_this_process().entries()) {
    const std::string name = entry.substr(0, entry.find('='));
    const std::string value = entry.substr(std::min(name.size() + 1, entry.size()));
    if (value.size() < shortest_secret || !names_secret(name)) continue;
    const bool is_path = value.starts_with('/') && access(value.c_str(), F_OK) == 0;
    const bool is_count =
        value.size() < shortest_secret_number && value.find_first_not_of("0123456789") == std::string::npos;
    if (!is_path && !is_count) secrets_.push_back({value, "[secret " + name + "]"});
  }
  std::ranges::stable_sort(secrets_, std::greater(), [](const Secret& secret) { return secret.value.size(); });
}

void Secrets::mask(std::string& text) const {
  for (const Secret& secret : secrets_) replace_all(text, secret.value, secret.mask);
}

void Secrets::mask(CaseResult& result) const {
  for (Attempt& attempt : result.attempts) {
    for (std::string* const text : {&attempt.verdict.message, &attempt.out, &attempt.err}) mask(*text);
    for (LeakedProcess& process : attempt.leaked) mask(process.command);
  }
}

void Secrets::unmask(std::string& text) const {
  for (const Secret& secret : secrets_) replace_all(text, secret.mask, secret.value);
}

}  // namespace cordon
