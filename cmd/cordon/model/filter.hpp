// The expression language of -k.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace cordon {

class Past;

// What a filter can see of a case.
struct Candidate {
  std::string_view suite;
  std::string_view name;
  std::span<const std::string> tags;
  bool is_named = true;  // else it stands for any case of the suite that has these tags
};

class Filter {
 public:
  // Selects everything.
  Filter() = default;
  // Throws UsageError, pointing at the mistake.
  explicit Filter(std::string_view expression);

  // Text as a word that matches only itself.
  static std::string quoted(std::string_view text);

  [[nodiscard]] Filter and_also(const Filter& other) const;
  // The test is given no case when only the suite is known.
  using Test = std::function<bool(std::string_view suite, const Candidate*)>;
  void narrow(Test test) { test_ = std::move(test); }
  // Until it is given a past, no case has a status.
  [[nodiscard]] bool needs_past() const;
  void recall(std::shared_ptr<const Past> past) { past_ = std::move(past); }

  [[nodiscard]] bool selects(const Candidate& candidate) const;
  // Whether it would select the case, if that had another status.
  [[nodiscard]] bool could_select(const Candidate& candidate) const;
  // False when no case of this suite can be selected, whatever its name and tags, so it need not be listed.
  [[nodiscard]] bool may_select_from(std::string_view suite) const;
  // The same, for a suite whose cases all have just these tags.
  [[nodiscard]] bool may_select_from(std::string_view suite, std::span<const std::string> tags) const;

  struct Expression;

 private:
  std::shared_ptr<const Expression> root_;
  std::shared_ptr<const Past> past_;
  Test test_;
};

}  // namespace cordon
