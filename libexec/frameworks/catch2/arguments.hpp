// Sorts the user's arguments to a Catch2 program by what cordon must do with each.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace cordon::catch2 {

using Words = std::vector<std::string>;

// Which bare words are the test spec. A `main` may take some for itself, and only the program can tell.
enum class SpecWords : std::uint8_t { none, not_after_unknown_options, all };

enum class Role : std::uint8_t {
  other,
  spec,
  order,
  seed,
  appearance,  // of a report that only cordon reads
};

class Arguments {
 public:
  Arguments(std::span<const std::string> words, SpecWords spec_words);

  [[nodiscard]] bool has(Role role) const;
  // Why they cannot be combined with cordon's own, with advice; empty when they can.
  [[nodiscard]] const std::string& conflict() const { return conflict_; }
  // A spec with a comma inside a tag or quotes, or nothing. Catch2 2 lists as if it had not been given.
  [[nodiscard]] std::optional<std::string> invalid_spec() const;
  // Leaves out the `dropped` options and those that affect appearance. `added` come last, but before any `--`.
  [[nodiscard]] Words rewritten(const std::vector<Role>& dropped, const Words& added) const;

 private:
  struct Word {
    std::string text;
    Role role = Role::other;
  };

  std::vector<Word> words_;
  Words from_separator_;
  std::string conflict_;
};

}  // namespace cordon::catch2
