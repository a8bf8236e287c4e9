#include "generate/extract/assertions.hpp"

#include <fmt/format.h>

#include <cmath>

#include "protocol/frames.hpp"
#include "protocol/overloaded.hpp"

namespace cordon {
namespace {

class AssertionWriter {
 public:
  AssertionWriter(const CaseWriter& writer, bool follows_pointers)
      : writer_(writer), follows_pointers_(follows_pointers) {}

  void add(const std::string& actual, const Value& value) {
    const Type& type = *value.type;
    std::visit(
        Overloaded{[](Gap /*gap*/) {}, [&](__int128_t number) { add_integer(actual, number, type); },
                   [&](long double number) {
                     if (std::isnan(number))
                       return check(Assertion::Kind::is_true,
                                    fmt::format("{}isnan({})", is_c() ? "" : "std::", actual));
                     all_.push_back({.actual = actual, .expected = real_code(number, type), .is_real = true});
                   },
                   [&](const Value::Text& text) { add_text(actual, text, type); },
                   [&](const Value::Pointer& pointer) { add_pointer(actual, pointer, type); },
                   [&](const Value::Record& record) { add_record(actual, record, type); },
                   [&](const Value::Sequence& sequence) { add_sequence(actual, sequence, type); },
                   [&](Value::Nullopt /*none*/) { check(Assertion::Kind::is_false, member(actual, "has_value()")); }},
        value.content);
  }

  std::vector<Assertion> all() && { return std::move(all_); }

 private:
  // A longer list would not be read by anyone.
  static constexpr std::size_t most_items = 8;

  [[nodiscard]] bool is_c() const { return writer_.language() == Language::c; }

  static std::string member(const std::string& object, std::string_view name) {
    const bool is_pointed_to = object.starts_with('*') && !object.starts_with("**");
    return fmt::format("{}{}{}", is_pointed_to ? object.substr(1) : operand(object), is_pointed_to ? "->" : ".", name);
  }
  static std::string operand(const std::string& code) { return code.starts_with('*') ? "(" + code + ")" : code; }

  void check(Assertion::Kind kind, std::string actual, std::string expected = {}, bool ends_case = false) {
    all_.push_back({kind, std::move(actual), std::move(expected), false, ends_case});
  }

  void add_integer(const std::string& actual, __int128_t number, const Type& type) {
    if (type.kind == Type::Kind::boolean)
      return check(number != 0 ? Assertion::Kind::is_true : Assertion::Kind::is_false, actual);
    const bool is_marked = !type.is_signed && type.size >= 4 && type.kind == Type::Kind::integer;
    const std::string code = integer_code(number, type, writer_.language());
    check(Assertion::Kind::equal, actual, is_marked && !code.ends_with('U') ? code + 'U' : code);
  }

  void add_size(const std::string& actual, std::uint64_t size) {
    check(Assertion::Kind::equal, member(actual, "size()"), fmt::format("{}U", size), size > 0);
  }

  void add_text(const std::string& actual, const Value::Text& text, const Type& type) {
    const bool is_string = is_any(type.base_name, {"basic_string", "basic_string_view"});
    if (text.is_cut) return;
    if (!text.length && text.element->kind == Type::Kind::character && text.element->size == 1) {
      if (type.kind != Type::Kind::array || text.bytes.size() < type.count)
        check(Assertion::Kind::equal_c_string, actual, writer_.text_code(text));
    } else if (is_string) {
      const std::string code = writer_.text_code(text);
      const bool has_zero = text.bytes.find('\0') != std::string::npos;
      check(Assertion::Kind::equal, actual,
            has_zero ? fmt::format("{}({}, {})", type_code(type, Language::cpp), code, *text.length) : code);
    } else if (text.length && text.element->size == 1) {
      if (type.kind == Type::Kind::record) add_size(actual, *text.length);
      for (std::size_t index = 0; index < std::min(text.bytes.size(), most_items); ++index) {
        const char byte = text.bytes[index];
        add_integer(fmt::format("{}[{}]", operand(actual), index),
                    text.element->is_signed ? int{static_cast<std::int8_t>(byte)} : byte & 0xff, *text.element);
      }
    }
  }

  void add_pointer(const std::string& actual, const Value::Pointer& pointer, const Type& type) {
    const Value* const target = pointer.target.empty() ? nullptr : &pointer.target.front();
    if (type.kind == Type::Kind::reference) return target != nullptr ? add(actual, *target) : void();
    if (pointer.address == 0) return check(Assertion::Kind::is_null, actual);
    const auto* const text = target != nullptr ? std::get_if<Value::Text>(&target->content) : nullptr;
    const std::size_t before = all_.size();
    if (text != nullptr && text->element == target->type) {
      Value::Text up_to_zero = *text;
      if (const std::size_t end = text->bytes.find('\0');
          end != std::string::npos && text->element->kind == Type::Kind::character)
        up_to_zero = {.bytes = text->bytes.substr(0, end), .element = text->element};
      add_text(actual, up_to_zero, type);
    } else if (target != nullptr && follows_pointers_) {
      const bool is_buffer = target->type->kind == Type::Kind::array && type.target().kind != Type::Kind::array;
      follows_pointers_ = false;
      add(is_buffer ? actual : "*" + actual, *target);
      follows_pointers_ = true;
    }
    // A string that compares as equal is not null.
    if (all_.size() == before || text == nullptr)
      all_.insert(all_.begin() + static_cast<std::ptrdiff_t>(before),
                  {Assertion::Kind::is_not_null, actual, {}, false, all_.size() > before});
  }

  void add_record(const std::string& actual, const Value::Record& record, const Type& type) {
    const Value* const held =
        record.fields.size() == 1 && record.fields.front().name.empty() ? &record.fields.front().value : nullptr;
    if (held != nullptr && type.base_name == "optional") {
      check(Assertion::Kind::is_true, member(actual, "has_value()"), {}, true);
      add("*" + actual, *held);
    } else if (held != nullptr) {
      if (type.base_name == "array") add(actual, *held);
      if (type.base_name.ends_with("_ptr")) add(member(actual, "get()"), *held);
      if (type.base_name == "duration") add(member(actual, "count()"), *held);
    } else if (type.kind == Type::Kind::record) {
      for (const auto& [name, field] : record.fields) {
        const auto declared = std::ranges::find(type.members, name, &Type::Member::name);
        if (declared != type.members.end() ? declared->is_public : type.is_aggregate) add(member(actual, name), field);
      }
    }
  }

  void add_sequence(const std::string& actual, const Value::Sequence& sequence, const Type& type) {
    const std::string_view kind = type.base_name;
    if (type.kind != Type::Kind::array && kind != "forward_list") add_size(actual, sequence.size);
    if (kind.starts_with("unordered_")) return;
    const bool has_index = type.kind == Type::Kind::array || is_any(kind, {"vector", "deque", "span"});
    for (std::size_t index = 0; index < std::min(sequence.items.size(), most_items); ++index) {
      add(has_index ? fmt::format("{}[{}]", operand(actual), index)
                    : fmt::format("*std::next({}, {})", member(actual, "begin()"), index),
          sequence.items[index]);
    }
  }

  const CaseWriter& writer_;
  bool follows_pointers_;
  std::vector<Assertion> all_;
};

}  // namespace

std::vector<Assertion> assertions_on(const std::string& actual, const Value& value, const CaseWriter& writer,
                                     bool follows_pointers) {
  AssertionWriter assertions(writer, follows_pointers);
  assertions.add(actual, value);
  return std::move(assertions).all();
}

}  // namespace cordon
