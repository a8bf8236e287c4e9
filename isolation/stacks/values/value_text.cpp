#include "value_text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <boost/locale/encoding_utf.hpp>

namespace cordon {
namespace {

constexpr std::size_t longest_shown_text = 200;
constexpr std::size_t most_shown_bytes = 20;
constexpr std::size_t longest_value = 4000;

std::string_view start_of(std::string_view text, std::size_t bytes) {
  while (bytes > 0 && bytes < text.size() && (text[bytes] & 0xc0) == 0x80) --bytes;  // inside a character of UTF-8
  return text.substr(0, bytes);
}

std::string in_quotes(std::string_view bytes, char quote) {
  const bool is_utf8 = boost::locale::conv::utf_to_utf<char>(std::string(bytes)) == bytes;
  std::string text(1, quote);
  for (const char byte : bytes) {
    const auto code = static_cast<unsigned char>(byte);
    if (const std::size_t named = std::string_view("\n\t\r\\").find(byte); named != std::string_view::npos) {
      text += {'\\', "ntr\\"[named]};
    } else if (code < ' ' || code == 0x7f || (code > 0x7f && !is_utf8)) {
      text += fmt::format("\\x{:02x}", code);
    } else {
      text.append(byte == quote ? "\\" : "") += byte;
    }
  }
  return text + quote;
}

std::string enumeration_text(const Type& type, __int128_t number) {
  if (const Type::Enumerator* const one = type.enumerator_for(number))
    return type.is_scoped ? fmt::format("{}::{}", type.base_name, one->name) : one->name;
  return type.base_name.empty() ? fmt::format("{}", number) : fmt::format("{}({})", type.base_name, number);
}

std::string braced(std::vector<std::string> items, std::uint64_t size) {
  if (items.empty() && size > 0) return fmt::format("{{size = {}}}", size);
  if (items.size() < size) items.push_back(fmt::format("... {} more", size - items.size()));
  return fmt::format("{{{}}}", fmt::join(items, ", "));
}

struct ValuePrinter {
  const Type& type;
  const Secrets& secrets;

  [[nodiscard]] std::string print(const Value& value) const {
    return std::visit(ValuePrinter{*value.type, secrets}, value.content);
  }

  std::string operator()(Gap gap) const {
    switch (gap) {
      case Gap::optimised_out: return "<optimised out>";
      case Gap::unreadable: return "<unreadable>";
      case Gap::invalid: return "<invalid>";
      case Gap::not_read: break;
    }
    return type.kind == Type::Kind::record || type.kind == Type::Kind::union_record ? "{...}" : "...";
  }

  std::string operator()(__int128_t number) const {
    if (type.kind == Type::Kind::enumeration) return enumeration_text(type, number);
    if (type.kind == Type::Kind::boolean && number <= 1) return number == 1 ? "true" : "false";
    if (type.kind == Type::Kind::character && (type.size == 1 || (number >= 0 && number < 0x80))) {
      return in_quotes(std::string(1, static_cast<char>(number)), '\'');
    }
    return type.is_signed ? fmt::format("{}", number) : fmt::format("{}", static_cast<__uint128_t>(number));
  }

  // With the fewest digits that give this value in its own type.
  std::string operator()(long double number) const {
    if (type.size == sizeof(float)) return fmt::format("{}", static_cast<float>(number));
    return type.size == sizeof(double) ? fmt::format("{}", static_cast<double>(number)) : fmt::format("{}", number);
  }

  // Secrets are masked first, since cutting or escaping one would hide it from the search.
  std::string operator()(const Value::Text& text) const {
    std::string bytes = text.bytes;
    secrets.mask(bytes);
    if (text.length && text.element->kind != Type::Kind::character && bytes == text.bytes) {
      std::vector<std::string> numbers;
      for (const char byte : bytes.substr(0, most_shown_bytes)) {
        numbers.push_back(std::to_string(text.element->is_signed ? int{static_cast<std::int8_t>(byte)} : byte & 0xff));
      }
      return braced(std::move(numbers), *text.length);
    }
    // The end of a text that was cut may be the start of a secret.
    const std::size_t safe = bytes.size() - (text.is_cut ? std::min(bytes.size(), secrets.longest()) : 0);
    const std::string_view shown = start_of(bytes, std::min(safe, longest_shown_text));
    if (shown.size() == bytes.size() && !text.is_cut) return in_quotes(shown, '"');
    return in_quotes(shown, '"') + (text.length ? fmt::format("... (length {})", *text.length) : "...");
  }

  std::string operator()(const Value::Pointer& pointer) const {
    const bool is_reference = type.kind == Type::Kind::reference;
    std::string address = pointer.address == 0 ? "nullptr" : fmt::format("{:#x}", pointer.address);
    if (is_reference) address = "*" + address;
    if (pointer.target.empty()) return address;
    const Value& target = pointer.target.front();
    if (const auto* const gap = std::get_if<Gap>(&target.content)) {
      return *gap != Gap::not_read ? address + " " + print(target) : is_reference ? print(target) : address;
    }
    const auto* const text = std::get_if<Value::Text>(&target.content);
    const bool is_c_string = text != nullptr && text->element == target.type;
    return is_reference || is_c_string ? print(target) : address + " -> " + print(target);
  }

  std::string operator()(const Value::Record& record) const {
    if (record.fields.size() == 1 && record.fields.front().name.empty() && !record.is_cut) {
      const std::string held = print(record.fields.front().value);
      return held == "nullopt" && type.base_name == "optional" ? "{nullopt}" : held;
    }
    std::vector<std::string> fields;
    fields.reserve(record.fields.size() + 1);
    for (const auto& [name, value] : record.fields)
      fields.push_back(name.empty() ? print(value) : name + " = " + print(value));
    if (record.is_cut) fields.emplace_back("...");
    return braced(std::move(fields), 0);
  }

  std::string operator()(const Value::Sequence& sequence) const {
    std::vector<std::string> items;
    items.reserve(sequence.items.size() + 1);
    for (const Value& item : sequence.items) items.push_back(print(item));
    return braced(std::move(items), sequence.size);
  }

  std::string operator()(Value::Nullopt /*none*/) const { return "nullopt"; }
};

}  // namespace

std::size_t text_to_read(const Secrets& secrets) { return longest_shown_text + 1 + 2 * secrets.longest(); }

std::string value_text(const Value& value, const Secrets& secrets) {
  std::string text = ValuePrinter{*value.type, secrets}.print(value);
  secrets.mask(text);  // a number may be one too
  return text.size() <= longest_value ? text : std::string(start_of(text, longest_value)) + "...";
}

}  // namespace cordon
