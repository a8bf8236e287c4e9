#include "model/filter.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "base/usage_error.hpp"
#include "model/past.hpp"
#include "protocol/glob.hpp"

namespace cordon {
namespace {

constexpr int deepest_nesting = 64;
constexpr std::string_view spaces = " \t\r\n";
constexpr std::array<std::string_view, 6> statuses{"passed", "failed", "unresolved", "blocked", "skipped", "not-run"};

bool matches_suite(const Glob& glob, std::string_view suite) {
  const std::size_t slash = suite.rfind('/');
  return glob_matches(glob, suite) || (slash != std::string_view::npos && glob_matches(glob, suite.substr(slash + 1)));
}

}  // namespace

struct Filter::Expression {
  enum class Kind : std::uint8_t { name, suite, tag, status, negation, all, any };
  Kind kind = Kind::name;
  Glob glob;
  std::vector<Expression> operands;
};

namespace {

using Expression = Filter::Expression;

class Parser {
 public:
  explicit Parser(std::string_view text) : text_(text) { skip(0); }

  Expression parse() {
    if (at_end()) refuse(0, "the expression is empty");
    Expression root = alternatives(0);
    if (!at_end()) refuse(at_, "this ) closes nothing");
    return root;
  }

 private:
  Expression alternatives(int depth) {
    Expression any{Expression::Kind::any};
    any.operands.push_back(conjunction(depth));
    while (take("or")) any.operands.push_back(conjunction(depth));
    if (!at_end() && text_[at_] != ')') {
      refuse(at_, "two terms stand side by side; join them with `or` or `and`, or put quotes round a single name");
    }
    return any;
  }

  Expression conjunction(int depth) {
    Expression all{Expression::Kind::all};
    all.operands.push_back(operand(depth));
    while (take("and")) all.operands.push_back(operand(depth));
    return all;
  }

  Expression operand(int depth) {
    const std::size_t start = at_;
    if (depth > deepest_nesting) refuse(start, fmt::format("brackets and `not` nest deeper than {}", deepest_nesting));
    if (take("not")) {
      Expression negation{Expression::Kind::negation};
      negation.operands.push_back(operand(depth + 1));
      return negation;
    }
    if (at_end() || text_[at_] == ')' || sees("and") || sees("or")) refuse(start, "a term is missing");
    if (text_[at_] != '(') return term();
    skip(1);
    Expression inner = alternatives(depth + 1);
    if (at_end()) refuse(start, "this ( is never closed");
    skip(1);
    return inner;
  }

  Expression term() {
    const std::size_t start = at_;
    const std::optional<Expression::Kind> field = take_field();
    Glob glob = word();
    if (glob.empty()) refuse(start, "this term has no text to match");
    const auto is_named = [&](std::string_view status) { return glob_matches(glob, status); };
    if (field == Expression::Kind::status && std::none_of(statuses.begin(), statuses.end(), is_named)) {
      refuse(start, fmt::format("a status is one of {}", fmt::join(statuses, ", ")));
    }
    const auto is_literal = [](GlobSymbol symbol) { return symbol.kind == GlobSymbol::Kind::literal; };
    if (!field && std::all_of(glob.begin(), glob.end(), is_literal)) {
      glob.insert(glob.begin(), {GlobSymbol::Kind::any_text});
      glob.push_back({GlobSymbol::Kind::any_text});
    }
    return {field.value_or(Expression::Kind::name), std::move(glob)};
  }

  std::optional<Expression::Kind> take_field() {
    if (take_prefix("name:")) return Expression::Kind::name;
    if (take_prefix("suite:")) return Expression::Kind::suite;
    if (take_prefix("status:")) return Expression::Kind::status;
    if (take_prefix("tag:")) return Expression::Kind::tag;
    return std::nullopt;
  }

  // Quoted and unquoted pieces that touch make one word, as in a shell.
  Glob word() {
    Glob glob;
    for (; !ends_word(at_); ++at_) {
      const char byte = text_[at_];
      if (byte == '\'' || byte == '"') {
        const std::size_t closing = text_.find(byte, at_ + 1);
        if (closing == std::string_view::npos) refuse(at_, "this quote is never closed");
        while (++at_ < closing) glob.push_back({GlobSymbol::Kind::literal, text_[at_]});
      } else if (byte == '*') {
        glob.push_back({GlobSymbol::Kind::any_text});
      } else if (byte == '?') {
        glob.push_back({GlobSymbol::Kind::any_character});
      } else {
        glob.push_back({GlobSymbol::Kind::literal, byte});
      }
    }
    skip(0);
    return glob;
  }

  // A second colon makes it a C++ name, such as tag::parses.
  bool take_prefix(std::string_view prefix) {
    if (!rest().starts_with(prefix) || rest().substr(prefix.size()).starts_with(':')) return false;
    at_ += prefix.size();
    return true;
  }

  bool take(std::string_view keyword) {
    if (!sees(keyword)) return false;
    skip(keyword.size());
    return true;
  }

  void skip(std::size_t bytes) { at_ = std::min(text_.find_first_not_of(spaces, at_ + bytes), text_.size()); }

  [[nodiscard]] bool sees(std::string_view keyword) const {
    return rest().starts_with(keyword) && ends_word(at_ + keyword.size());
  }

  [[nodiscard]] bool ends_word(std::size_t at) const {
    return at == text_.size() || text_[at] == '(' || text_[at] == ')' || spaces.find(text_[at]) != std::string::npos;
  }

  [[nodiscard]] bool at_end() const { return at_ == text_.size(); }
  [[nodiscard]] std::string_view rest() const { return text_.substr(at_); }

  [[noreturn]] void refuse(std::size_t at, std::string_view mistake) const {
    constexpr std::size_t excerpt_bytes = 24;
    const std::string_view before = text_.substr(0, at);
    const auto column = 1 + std::count_if(before.begin(), before.end(), [](char c) { return !continues_character(c); });
    const std::string_view excerpt = text_.substr(at, after_character(text_, at + excerpt_bytes) - at);
    const std::string place = excerpt.empty() ? "the end" : fmt::format("`{}`", excerpt);
    throw UsageError(fmt::format("bad filter at column {} ({}): {}", column, place, mistake));
  }

  std::string_view text_;
  std::size_t at_ = 0;
};

enum class Truth : std::uint8_t { no, maybe, yes };

Truth truth_of(bool fact) { return fact ? Truth::yes : Truth::no; }

Truth has_status(const Glob& glob, const SuitePast& suite, const Candidate* candidate) {
  if (candidate != nullptr) {
    const std::string_view status = suite.of_case(candidate->name).status;
    return truth_of(!status.empty() && glob_matches(glob, status));
  }
  const auto is_had = [&](std::string_view status) { return suite.has_status(status) && glob_matches(glob, status); };
  return std::any_of(statuses.begin(), statuses.end(), is_had) ? Truth::maybe : Truth::no;
}

bool asks_status(const Expression& node) {
  return node.kind == Expression::Kind::status || std::any_of(node.operands.begin(), node.operands.end(), asks_status);
}

// Without a candidate, only the suite is known. Without a past, each test of a status has the value `unknown`.
Truth evaluate(const Expression& node, std::string_view suite, const Candidate* candidate, const Past* past,
               Truth unknown = Truth::no) {
  const Candidate* const named = candidate != nullptr && candidate->is_named ? candidate : nullptr;
  switch (node.kind) {
    case Expression::Kind::status:
      return past != nullptr ? has_status(node.glob, past->of_suite(suite), named) : unknown;
    case Expression::Kind::suite: return truth_of(matches_suite(node.glob, suite));
    case Expression::Kind::name:
      return named != nullptr ? truth_of(glob_matches(node.glob, named->name)) : Truth::maybe;
    case Expression::Kind::tag:
      if (candidate == nullptr) return Truth::maybe;
      return truth_of(std::any_of(candidate->tags.begin(), candidate->tags.end(),
                                  [&](const std::string& tag) { return glob_matches(node.glob, tag); }));
    case Expression::Kind::negation: {
      const Truth inner = evaluate(node.operands.front(), suite, candidate, past, unknown);
      return inner == Truth::maybe ? inner : truth_of(inner == Truth::no);
    }
    case Expression::Kind::all:
    case Expression::Kind::any: break;
  }
  const Truth decisive = truth_of(node.kind == Expression::Kind::any);
  Truth result = truth_of(node.kind == Expression::Kind::all);
  for (const Expression& operand : node.operands) {
    const Truth truth = evaluate(operand, suite, candidate, past, unknown);
    if (truth == decisive) return truth;
    if (truth == Truth::maybe) result = truth;
  }
  return result;
}

}  // namespace

Filter::Filter(std::string_view expression) : root_(std::make_shared<const Expression>(Parser(expression).parse())) {}

std::string Filter::quoted(std::string_view text) {
  std::string word = "\"";
  for (const char byte : text) word += byte == '"' ? std::string(R"("'"'")") : std::string(1, byte);
  return word + '"';
}

Filter Filter::and_also(const Filter& other) const {
  Filter both = *this;
  if (!root_) both.root_ = other.root_;
  if (root_ && other.root_)
    both.root_ = std::make_shared<const Expression>(Expression{Expression::Kind::all, {}, {*root_, *other.root_}});
  return both;
}

bool Filter::needs_past() const { return root_ && asks_status(*root_); }

bool Filter::selects(const Candidate& candidate) const {
  if (test_ && !test_(candidate.suite, &candidate)) return false;
  return !root_ || evaluate(*root_, candidate.suite, &candidate, past_.get()) == Truth::yes;
}

bool Filter::could_select(const Candidate& candidate) const {
  if (test_ && !test_(candidate.suite, &candidate)) return false;
  return !root_ || evaluate(*root_, candidate.suite, &candidate, nullptr, Truth::maybe) != Truth::no;
}

bool Filter::may_select_from(std::string_view suite) const {
  if (test_ && !test_(suite, nullptr)) return false;
  return !root_ || evaluate(*root_, suite, nullptr, past_.get()) != Truth::no;
}

bool Filter::may_select_from(std::string_view suite, std::span<const std::string> tags) const {
  const Candidate any{suite, {}, tags, false};
  return may_select_from(suite) && (!root_ || evaluate(*root_, suite, &any, past_.get()) != Truth::no);
}

}  // namespace cordon
