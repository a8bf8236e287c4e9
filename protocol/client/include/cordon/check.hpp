// Checks that print both values. They work in staged tests, in their child processes and under other frameworks.
#pragma once

#include <cstddef>
#include <iomanip>
#include <iterator>
#include <limits>
#include <optional>
#include <sstream>
#include <string>
#include <string_view>
#include <type_traits>

// A failed CHECK lets the test go on. A failed REQUIRE ends its stage, by throwing.
#define CORDON_CHECK(...) CORDON_DETAIL_HOLDS(false, #__VA_ARGS__, __VA_ARGS__)
#define CORDON_CHECK_EQ(left, right) CORDON_DETAIL_COMPARE(false, left, ==, right, #left " == " #right)
#define CORDON_CHECK_NE(left, right) CORDON_DETAIL_COMPARE(false, left, !=, right, #left " != " #right)
#define CORDON_CHECK_LT(left, right) CORDON_DETAIL_COMPARE(false, left, <, right, #left " < " #right)
#define CORDON_CHECK_LE(left, right) CORDON_DETAIL_COMPARE(false, left, <=, right, #left " <= " #right)

#define CORDON_REQUIRE(...) CORDON_DETAIL_HOLDS(true, #__VA_ARGS__, __VA_ARGS__)
#define CORDON_REQUIRE_EQ(left, right) CORDON_DETAIL_COMPARE(true, left, ==, right, #left " == " #right)
#define CORDON_REQUIRE_NE(left, right) CORDON_DETAIL_COMPARE(true, left, !=, right, #left " != " #right)
#define CORDON_REQUIRE_LT(left, right) CORDON_DETAIL_COMPARE(true, left, <, right, #left " < " #right)
#define CORDON_REQUIRE_LE(left, right) CORDON_DETAIL_COMPARE(true, left, <=, right, #left " <= " #right)

// Marks the case as skipped, unless it has failed, and returns from the current function.
#define CORDON_SKIP(reason)                 \
  do {                                      \
    ::cordon::client::detail::skip(reason); \
    return;                                 \
  } while (false)

#define CORDON_DETAIL_HOLDS(required, text, ...) \
  ((__VA_ARGS__) ? void() : ::cordon::client::detail::fail_check({__FILE__, __LINE__, text, required}, {}))

// NOLINTBEGIN(bugprone-macro-parentheses)
#define CORDON_DETAIL_COMPARE(required, left, relation, right, text) \
  ::cordon::client::detail::compare(                                 \
      {__FILE__, __LINE__, text, required}, left, right,             \
      [](const auto& cordon_left, const auto& cordon_right) { return cordon_left relation cordon_right; })
// NOLINTEND(bugprone-macro-parentheses)

namespace cordon::client::detail {

struct Check {
  const char* file;
  int line;
  const char* text;
  bool required;
};

[[gnu::visibility("default")]] void fail_check(const Check& check, std::string_view values);
[[gnu::visibility("default")]] void skip(std::string_view reason);

template <typename T, typename = void>
inline constexpr bool is_streamable = false;
template <typename T>
inline constexpr bool
    is_streamable<T, std::void_t<decltype(std::declval<std::ostream&>() << std::declval<const T&>())>> = true;

template <typename T, typename = void>
inline constexpr bool is_range = false;
template <typename T>
inline constexpr bool is_range<T, std::void_t<decltype(std::begin(std::declval<const T&>()))>> = true;

template <typename T>
inline constexpr bool is_optional = false;
template <typename T>
inline constexpr bool is_optional<std::optional<T>> = true;

template <typename T>
inline constexpr bool is_c_string =
    std::is_same_v<std::decay_t<T>, const char*> || std::is_same_v<std::decay_t<T>, char*>;

inline std::optional<std::string_view> text_at(const char* text) {
  return text != nullptr ? std::optional<std::string_view>(text) : std::nullopt;
}

template <typename T>
void print(std::ostream& out, const T& value) {
  if constexpr (is_c_string<T>) {
    const auto text = text_at(value);
    text ? out << std::quoted(*text) : out << "nullptr";
  } else if constexpr (std::is_null_pointer_v<T>) {
    out << "nullptr";
  } else if constexpr (std::is_convertible_v<const T&, std::string_view>) {
    out << std::quoted(std::string_view(value));
  } else if constexpr (std::is_floating_point_v<T>) {
    out << std::setprecision(std::numeric_limits<T>::max_digits10) << value;
  } else if constexpr (std::is_same_v<T, signed char> || std::is_same_v<T, unsigned char>) {
    out << +value;
  } else if constexpr (is_streamable<T>) {
    out << std::boolalpha << value;
  } else if constexpr (std::is_enum_v<T>) {
    out << +static_cast<std::underlying_type_t<T>>(value);
  } else if constexpr (is_optional<T>) {
    value ? detail::print(out, *value) : void(out << "nullopt");
  } else if constexpr (is_range<T>) {
    const char* separator = "";
    out << '{';
    for (const auto& element : value) {
      detail::print(out << separator, element);
      separator = ", ";
    }
    out << '}';
  } else {
    out << "(a value without operator<<)";
  }
}

// Integers compare by value whatever their signs, and C strings by their text.
template <typename Left, typename Right, typename Relation>
bool holds(const Left& left, const Right& right, Relation relation) {
  if constexpr (std::is_integral_v<Left> && std::is_integral_v<Right>) {
    __extension__ using Wide = __int128;
    return relation(static_cast<Wide>(left), static_cast<Wide>(right));
  } else if constexpr (is_c_string<Left> && is_c_string<Right>) {
    return relation(text_at(left), text_at(right));
  } else {
    return static_cast<bool>(relation(left, right));
  }
}

template <typename Left, typename Right, typename Relation>
void compare(const Check& check, const Left& left, const Right& right, Relation relation) {
  if (detail::holds(left, right, relation)) return;
  std::ostringstream values;
  detail::print(values << "\n  left:  ", left);
  detail::print(values << "\n  right: ", right);
  fail_check(check, values.str());
}

}  // namespace cordon::client::detail
