#include "generate/explore/random_values.hpp"

#include <array>
#include <limits>

#include "isolation/text.hpp"

namespace cordon::exploring {

RandomValues::RandomValues(std::uint64_t seed, std::uint64_t sequence) : state_(seed) {
  state_ = next() ^ sequence;
  state_ = next();
  has_extremes_ = one_in(3);
}

// SplitMix64.
std::uint64_t RandomValues::next() {
  std::uint64_t bits = state_ += 0x9e3779b97f4a7c15;
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31);
}

__int128_t RandomValues::enumerator(const Shape& shape) {
  const Type& type = *shape.type;
  if (type.enumerators.empty()) return below(2);
  const std::uint64_t bits = type.enumerators[below(shape.limit.value_or(type.enumerators.size() - 1) + 1)].bits;
  return type.is_signed ? __int128_t{static_cast<std::int64_t>(bits)} : __int128_t{bits};
}

__int128_t RandomValues::integer(const Shape& shape) {
  const Type& type = *shape.type;
  if (type.kind == Type::Kind::enumeration) return enumerator(shape);
  if (type.kind == Type::Kind::boolean) return below(2);
  if (shape.limit) return below(*shape.limit + 1);
  if (type.kind == Type::Kind::character && !one_in(8)) return one_of(std::string_view("aab0 ,-\nZ"));
  const __int128_t most = (__int128_t{1} << (8 * type.size - (type.is_signed ? 1 : 0))) - 1;
  const __int128_t least = type.is_signed ? -most - 1 : 0;
  __int128_t number = 0;
  if (!integers_.empty() && one_in(4)) {
    number = one_of(integers_);
  } else if (has_extremes_ && one_in(2)) {
    const __int128_t power = __int128_t{1} << one_of(std::array{7, 8, 8, 10, 12, 15, 16, 31, 32});
    number = one_of(std::array<__int128_t, 9>{most, most, least, most - 1, least + 1, -1, power - 1, power, power + 1});
  } else {
    number = one_in(4) ? static_cast<int>(below(141)) - 12 : one_of(std::array{0, 0, 1, 1, 2, 2, 3, 4, 5, 8, 10, -1});
  }
  number = std::clamp(number, least, most);
  return integers_.emplace_back(number);
}

double RandomValues::real(const Shape& shape) {
  using Limits = std::numeric_limits<double>;
  const double most = shape.type->size == sizeof(float) ? std::numeric_limits<float>::max() : Limits::max();
  if (has_extremes_ && one_in(2))
    return one_of(
        std::array{most, -most, 1e-30, 1e10, -0.0, Limits::infinity(), -Limits::infinity(), Limits::quiet_NaN()});
  return one_in(2) ? one_of(std::array{0.0, 1.0, -1.0, 0.5, 2.0}) : (static_cast<double>(below(1000)) - 200) / 8;
}

std::size_t RandomValues::count() { return one_in(12) ? below(40) : below(5); }

std::string RandomValues::new_text() {
  static constexpr std::array samples{
      "0",   "1",       "-1",  "42",  "1.5",  "99999999999", "true",      "a b",   " a ", "a,b", "a,,b",
      "a=1", "a:b",     "a/b", "a.b", "a\nb", "[1,2]",       "{\"a\":1}", "\"a\"", "(a)", "1+2", "<a b=\"1\">c</a>",
      "%s",  "\xc3\xa9"};
  switch (below(8)) {
    case 0: return {};
    case 1:
    case 2:
    case 3: return one_of(std::array{"a", "a", "b", "c", "ab", "abc"});
    case 4: return one_of(samples);
    case 5: return std::string(one_of(samples)).substr(0, 1 + below(6));
    case 6: return std::string((std::size_t{4} << below(has_extremes_ ? 9 : 5)) + below(3) - 1, 'a');
    default: break;
  }
  std::string text(1 + below(8), ' ');
  for (char& byte : text) byte = one_of(std::string_view("aabzA019  .,:;=-+*/\\\"'#%&<>()[]{}_\n\t\xff"));
  return text;
}

std::string RandomValues::text(const Shape& shape) {
  std::string text = !texts_.empty() && one_in(3) ? one_of(texts_) : texts_.emplace_back(new_text());
  if (contains_any(lower_case(shape.name), {"fmt", "format"})) std::erase(text, '%');
  // The written test runs outside the sandbox.
  if (text.starts_with('/') || holds(text, ".."))
    std::erase_if(text, [](char byte) { return byte == '/' || byte == '.'; });
  return text.substr(0, shape.limit.value_or(text.size()));
}

std::string RandomValues::binary() {
  std::string bytes(count(), '\0');
  for (char& byte : bytes)
    byte = static_cast<char>(one_in(2) ? below(256) : one_of(std::array{0U, 1U, 2U, 0x7fU, 0x80U, 0xffU}));
  return bytes;
}

}  // namespace cordon::exploring
