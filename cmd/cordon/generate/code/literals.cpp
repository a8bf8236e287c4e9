#include "generate/code/literals.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <cmath>

#include "generate/code/source_text.hpp"
#include "isolation/text.hpp"
#include "protocol/short_names.hpp"

namespace cordon {
namespace {

// GCC says "long unsigned int".
std::string usual_spelling(const std::string& type) {
  static const RE2 late_sign(R"(\b(long long|long|short) unsigned int\b)");
  static const RE2 needless_int(R"(\b(long|short) int\b)");
  static const RE2 any_extent(R"(, 18446744073709551615U?L?>)");
  std::string name = short_name(type);
  RE2::GlobalReplace(&name, late_sign, R"(unsigned \1)");
  RE2::GlobalReplace(&name, needless_int, R"(\1)");
  RE2::GlobalReplace(&name, any_extent, ">");
  return name;
}

std::string enumeration_code(__int128_t number, const Type& type, Language language) {
  const std::string name = type_code(type, language);
  if (const Type::Enumerator* const known = type.enumerator_for(number)) {
    const std::size_t scope_end = name.rfind("::");
    if (type.is_scoped) return name + "::" + known->name;
    return (scope_end == std::string::npos ? "" : name.substr(0, scope_end + 2)) + known->name;
  }
  return fmt::format(fmt::runtime(language == Language::c ? "({}){}" : "static_cast<{}>({})"), name, number);
}

}  // namespace

std::string type_code(const Type& type, Language language, const std::string& name) {
  using Kind = Type::Kind;
  const std::string gap = name.empty() || name.starts_with('[') ? "" : " ";
  if (type.kind == Kind::array) return type_code(type.target(), language, fmt::format("{}[{}]", name, type.count));
  if (type.kind == Kind::pointer || type.kind == Kind::reference) {
    const std::string target = type_code(type.target(), language);
    const std::string qualified = !type.has_const_target  ? target
                                  : target.ends_with('*') ? target + " const"
                                                          : "const " + target;
    return qualified + (type.kind == Kind::pointer ? "*" : type.is_rvalue ? "&&" : "&") + gap + name;
  }
  const bool has_tag = language == Language::c && !type.is_typedef_name;
  const char* const tag = !has_tag                          ? ""
                          : type.kind == Kind::record       ? "struct "
                          : type.kind == Kind::union_record ? "union "
                          : type.kind == Kind::enumeration  ? "enum "
                                                            : "";
  if (type.kind == Kind::boolean && language == Language::cpp) return "bool" + gap + name;
  return tag + (type.name.empty() ? "void" : usual_spelling(type.name)) + gap + name;
}

std::string integer_code(__int128_t number, const Type& type, Language language, bool is_exact) {
  if (type.kind == Type::Kind::enumeration) return enumeration_code(number, type, language);
  if (type.kind == Type::Kind::boolean && language == Language::cpp) return number != 0 ? "true" : "false";
  if (type.kind == Type::Kind::character && type.size == 1)
    return string_literal(std::string(1, static_cast<char>(number)), '\'');
  // The digits of the least number are too large for its own type.
  if (type.is_signed && type.size >= 4 && type.size <= 8 && number == -(__int128_t{1} << (8 * type.size - 1)))
    return fmt::format("({} - 1)", integer_code(number + 1, type, language, is_exact));
  if (is_exact && (type.size < 4 || type.kind == Type::Kind::character) && language == Language::cpp)
    return fmt::format("static_cast<{}>({})", type_code(type, language), number);
  const bool is_marked_unsigned = !type.is_signed && type.size >= 4 && (is_exact || number > INT32_MAX);
  const char* const length = !is_exact || type.size < 8 ? "" : holds(type.name, "long long") ? "LL" : "L";
  return fmt::format("{}{}{}", number, is_marked_unsigned ? "U" : "", length);
}

std::string real_code(long double number, const Type& type) {
  if (std::isnan(number)) return "NAN";
  if (std::isinf(number)) return number < 0 ? "-INFINITY" : "INFINITY";
  std::string digits = type.size == sizeof(float)    ? fmt::format("{}", static_cast<float>(number))
                       : type.size == sizeof(double) ? fmt::format("{}", static_cast<double>(number))
                                                     : fmt::format("{}", number);
  if (digits.find_first_of(".e") == std::string::npos) digits += ".0";
  return digits + (type.size == sizeof(float) ? "F" : type.size == sizeof(double) ? "" : "L");
}

}  // namespace cordon
