#include "generate/code/case_writer.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "generate/code/source_text.hpp"
#include "protocol/frames.hpp"
#include "protocol/overloaded.hpp"

namespace cordon {
namespace {

using Kind = Type::Kind;

bool is_string_class(const Type& type) { return is_any(type.base_name, {"basic_string", "basic_string_view"}); }

const Type& without_reference(const Type& type) { return type.kind == Kind::reference ? type.target() : type; }

// A long list gets a line for each few items.
std::string braced_list(const std::vector<std::string>& items) {
  constexpr std::size_t widest = 90;
  std::string line = fmt::format("{{{}}}", fmt::join(items, ", "));
  if (line.size() <= widest) return line;
  std::string lines = "{";
  for (std::size_t width = widest; const std::string& item : items) {
    const bool is_full = width + item.size() > widest;
    width = (is_full ? 0 : width) + item.size() + 2;
    lines += (is_full ? "\n      " : " ") + item + ',';
  }
  return lines + "\n  }";
}

std::string byte_list(const Value::Text& text, Language language) {
  std::vector<std::string> items;
  items.reserve(text.bytes.size());
  for (const char byte : text.bytes) {
    const int number = text.element->is_signed ? int{static_cast<std::int8_t>(byte)} : byte & 0xff;
    items.push_back(integer_code(number, *text.element, language));
  }
  return braced_list(items);
}

// A public constructor that takes the members in their order, as small value classes have.
bool is_built_from_members(const Type& type, const Value::Record& record) {
  const auto fits = [](const Type* parameter, const Value::Field& field) {
    return type_code(without_reference(*parameter), Language::cpp) == type_code(*field.value.type, Language::cpp);
  };
  return type.constructors && !record.fields.empty() &&
         std::ranges::any_of(type.constructors(), [&](const auto& parameters) {
           return std::ranges::equal(parameters, record.fields, fits);
         });
}

}  // namespace

const CaseWriter::Object* CaseWriter::object_at(std::uint64_t address) const {
  const auto found = objects_.find(address);
  return address != 0 && found != objects_.end() ? &found->second : nullptr;
}

std::string CaseWriter::fresh_name(const std::string& hint) {
  std::string stem = hint.empty() ? "value" : snake_case(with_acronyms_apart(hint));
  if (is_keyword(stem) || std::isdigit(static_cast<unsigned char>(stem.front())) != 0) stem.insert(0, "the_");
  std::string name = stem;
  for (int number = 2; !names_.insert(name).second; ++number) name = stem + std::to_string(number);
  return name;
}

std::string CaseWriter::call(const Function& function, std::uint64_t object, std::span<const Value> arguments) {
  // A variable must not hide what the call names.
  names_.insert(function.name.substr(0, function.name.find(':')));
  for (const Parameter& parameter : function.parameters) {
    const Type& type = *parameter.type;
    names_.insert((type.target && type.kind != Kind::array ? type.target() : type).name);
  }
  std::vector<std::string> words;
  for (std::size_t index = 0; index < arguments.size(); ++index) {
    const std::string& name = function.parameters[index].name;
    const Place place{name.empty() ? fmt::format("argument {}", index + 1) : name, name};
    words.push_back(argument(arguments[index], place, function.is_overloaded));
  }
  const std::string joined = fmt::format("{}", fmt::join(words, ", "));
  const std::string list = '(' + joined + ')';
  if (function.kind == Function::Kind::free) return function.name + list;
  if (function.kind == Function::Kind::constructor) {
    names_.insert(function.owner->name);
    const std::string name = fresh_name(function.owner->base_name);
    objects_[object] = {name};
    return type_code(*function.owner, language_, name) + (words.empty() ? "" : list);
  }
  const Object* const known = object_at(object);
  if (known == nullptr) throw CannotRebuild("this is an object that no public call was seen to make");
  const std::string itself = known->is_pointer ? "(*" + known->name + ")" : known->name;
  if (function.base_name == "operator[]") return itself + '[' + joined + ']';
  if (function.base_name == "operator()") return itself + list;
  return known->name + (known->is_pointer ? "->" : ".") + function.base_name + list;
}

void CaseWriter::declare_object(const Value& object, std::uint64_t address) {
  objects_[address] = {variable(object, {"this", object.type->base_name}, false)};
}

std::string CaseWriter::keep_result(const Function& function, const std::string& call, std::uint64_t address,
                                    std::string hint) {
  const Type& type = *function.result;
  const bool is_pointer = type.kind == Kind::pointer;
  const Type& made = is_pointer ? type.target() : without_reference(type);
  names_.insert(made.name);
  const bool is_owner = is_any(made.base_name, {"unique_ptr", "shared_ptr"});
  const std::vector<const Type*> owned =
      is_owner && made.template_types ? made.template_types() : std::vector<const Type*>();
  if (hint.empty()) hint = (owned.empty() ? made : *owned.front()).base_name;
  std::string name = fresh_name(hint);
  const std::string deduced = is_pointer ? "auto* " : type.kind == Kind::reference ? "auto&& " : "auto ";
  add(fmt::format("{} = {};", language_ == Language::c ? type_code(type, language_, name) : deduced + name, call));
  if (address != 0) objects_[address] = {name, is_pointer || is_owner};
  return name;
}

// Numbers and texts stand in the call. Anything larger gets a variable with the parameter's name.
std::string CaseWriter::argument(const Value& value, const Place& place, bool is_exact) {
  const Type& type = *value.type;
  const auto* const reference = type.kind == Kind::reference ? std::get_if<Value::Pointer>(&value.content) : nullptr;
  const bool is_moved = type.is_rvalue || type.base_name == "unique_ptr";
  const auto passed = [&](const std::string& name) { return is_moved ? "std::move(" + name + ")" : name; };
  if (const Object* const known = reference != nullptr ? object_at(reference->address) : nullptr)
    return passed((known->is_pointer ? "*" : "") + known->name);
  if (reference != nullptr && reference->target.empty()) place.refuse("is too deeply nested to be read");

  const Value& object = reference != nullptr ? reference->target.front() : value;
  const auto* const fields = std::get_if<Value::Record>(&object.content);
  if (const Object* const known = fields != nullptr ? object_at(fields->address) : nullptr)
    return passed((known->is_pointer ? "*" : "") + known->name);
  const bool is_changeable = reference != nullptr && !type.has_const_target;
  const bool is_class = object.type->kind == Kind::record || object.type->kind == Kind::union_record;
  if (!is_changeable && (!is_class || (is_string_class(*object.type) && !is_exact)))
    return expression(object, place, is_exact);
  const std::string name = variable(object, place, !is_changeable && !is_moved);
  if (reference != nullptr) objects_[reference->address] = {name};
  return passed(name);
}

std::string CaseWriter::variable(const Value& value, const Place& place, bool is_const) {
  const std::string initial = expression(value, place);
  names_.insert(value.type->name);
  std::string name = fresh_name(place.hint);
  const bool is_marked = is_const && value.type->kind != Kind::pointer;
  add(fmt::format("{}{} = {};", is_marked ? "const " : "", type_code(*value.type, language_, name), initial));
  return name;
}

std::string CaseWriter::expression(const Value& value, const Place& place, bool is_exact) {
  return std::visit(
      Overloaded{[&](Gap gap) -> std::string {
                   place.refuse(gap == Gap::optimised_out ? "was optimised out"
                                : gap == Gap::unreadable  ? "is in memory that cannot be read"
                                : gap == Gap::invalid     ? "is damaged"
                                                          : "is too large, or of a type that cannot be rebuilt");
                 },
                 [&](__int128_t number) { return integer_code(number, *value.type, language_, is_exact); },
                 [&](long double number) { return real_code(number, *value.type); },
                 [&](const Value::Text& /*text*/) { return text(value, place); },
                 [&](const Value::Pointer& /*pointer*/) { return pointer(value, place); },
                 [&](const Value::Record& /*record*/) { return record(value, place); },
                 [&](const Value::Sequence& sequence) {
                   if (value.type->base_name != "span") return items(sequence, place);
                   if (sequence.items.empty()) return items(sequence, place);
                   const std::string list = items(sequence, place);
                   std::string name = fresh_name(place.hint + " items");
                   add(fmt::format("{} = {};", type_code(*sequence.items.front().type, language_, name + "[]"), list));
                   return name;
                 },
                 [](Value::Nullopt /*none*/) { return std::string("std::nullopt"); }},
      value.content);
}

// For places where a bare list in braces would be ambiguous.
std::string CaseWriter::typed_expression(const Value& value, const Place& place) {
  const std::string code = expression(value, place);
  return code.starts_with('{') ? type_code(*value.type, language_) + code : code;
}

std::string CaseWriter::items(const Value::Sequence& sequence, const Place& place) {
  if (sequence.items.size() < sequence.size) place.refuse(fmt::format("has too many elements, {}", sequence.size));
  std::vector<std::string> list;
  list.reserve(sequence.items.size());
  for (const Value& item : sequence.items)
    list.push_back(expression(item, {fmt::format("{}[{}]", place.path, list.size()), place.hint + " item"}));
  return braced_list(list);
}

std::string CaseWriter::text_code(const Value::Text& text) const {
  std::string bytes = text.bytes;
  secrets_.mask(bytes);
  const std::string& element = text.element->name;
  const char* const prefix = text.element->size == 1   ? ""
                             : text.element->size == 2 ? "u"
                             : element == "char32_t"   ? "U"
                                                       : "L";
  return prefix + string_literal(bytes);
}

// Of a string, a container of bytes, or an array of characters.
std::string CaseWriter::text(const Value& value, const Place& place) {
  Value::Text text = std::get<Value::Text>(value.content);
  if (text.is_cut) place.refuse("is too long");
  const Type& type = *value.type;
  if (is_string_class(type)) {
    if (text.bytes.find('\0') == std::string::npos) return text_code(text);
    return fmt::format("{}({}, {})", type_code(type, language_), text_code(text), text.length.value_or(0));
  }
  if (!text.length && text.bytes.size() < type.count) return text_code(text);
  secrets_.mask(text.bytes);
  if (type.base_name != "span" || text.bytes.empty()) return byte_list(text, language_);
  std::string name = fresh_name(place.hint + " items");
  add(fmt::format("{} = {};", type_code(*text.element, language_, name + "[]"), byte_list(text, language_)));
  return name;
}

std::string CaseWriter::pointer(const Value& value, const Place& place) {
  const auto& [address, targets] = std::get<Value::Pointer>(value.content);
  const Type& type = *value.type;
  if (type.kind == Kind::reference) return argument(value, place, false);
  if (address == 0) return language_ == Language::c ? "NULL" : "nullptr";
  if (const Object* const known = object_at(address)) return (known->is_pointer ? "" : "&") + known->name;
  if (const auto end = buffer_ends_.find(address); end != buffer_ends_.end() && is_any(place.hint, {"end", "last"}))
    return end->second;
  if (targets.empty()) {
    place.refuse(type.target().is_function           ? "points to a function"
                 : type.target().kind == Kind::other ? "points to memory of an unknown type and size"
                                                     : "is part of a cycle, or too deeply nested");
  }
  const Value& target = targets.front();
  const auto* const text = std::get_if<Value::Text>(&target.content);
  const bool is_buffer = target.type->kind == Kind::array ? type.target().kind != Kind::array
                                                          : text != nullptr && text->element == target.type;
  if (is_buffer) return buffer(value, target, place);
  const std::string name =
      variable(target, {std::holds_alternative<Gap>(target.content) ? "*" + place.path : place.path, place.hint},
               type.has_const_target);
  objects_[address] = {name};
  return "&" + name;
}

// `target` is a C string, or an array that stands for the elements which a length counts.
std::string CaseWriter::buffer(const Value& value, const Value& target, const Place& place) {
  const std::uint64_t address = std::get<Value::Pointer>(value.content).address;
  const auto* const text = std::get_if<Value::Text>(&target.content);
  const auto* const sequence = std::get_if<Value::Sequence>(&target.content);
  if (text == nullptr && sequence == nullptr) return expression(target, place);
  if (text != nullptr && text->is_cut) place.refuse("is too long");
  const Type& element = text != nullptr ? *text->element : target.type->target();
  const bool is_counted = text == nullptr || text->length;
  const bool is_literal = text != nullptr && (!is_counted || (element.kind == Kind::character && !has_exact_buffers_));
  const bool is_const = value.type->has_const_target && element.kind != Kind::pointer;
  const std::uint64_t count = text == nullptr ? sequence->size : text->length.value_or(0);

  std::string initial;
  if (is_literal) {
    initial = text_code(*text);
  } else if (text != nullptr) {
    Value::Text masked = *text;
    secrets_.mask(masked.bytes);
    masked.bytes.erase(masked.bytes.find_last_not_of('\0') + 1);
    initial = byte_list(masked, language_);
  } else {
    initial = items(*sequence, place);
  }
  if (is_literal && is_const && !is_counted && element.kind == Kind::character) return initial;
  if (initial == "{}" && language_ == Language::c) initial = "{0}";
  std::string name = fresh_name(place.hint);
  const bool has_room = is_literal && text->bytes.size() < count;
  const std::string extent = is_literal && !has_room ? "[]" : fmt::format("[{}]", std::max<std::uint64_t>(count, 1));
  add(fmt::format("{}{} = {};", is_const ? "const " : "", type_code(element, language_, name + extent), initial));
  objects_[address] = {name, true};
  if (is_counted) buffer_ends_[address + count * element.size] = fmt::format("{} + {}", name, count);
  return name;
}

// What a class of the standard library holds.
std::string CaseWriter::held(const Value& value, const Place& place) {
  const Type& type = *value.type;
  const Value& inner = std::get<Value::Record>(value.content).fields.front().value;
  if (type.base_name == "array") return "{" + expression(inner, place) + "}";
  if (type.base_name == "optional") return typed_expression(inner, place);
  const auto* const owned = std::get_if<Value::Pointer>(&inner.content);
  if (owned == nullptr || !is_any(type.base_name, {"unique_ptr", "shared_ptr"}))
    return fmt::format("{}({})", type_code(type, language_), typed_expression(inner, place));
  if (owned->address == 0) return "nullptr";
  if (owned->target.empty()) place.refuse("is part of a cycle, or too deeply nested");
  const Value& target = owned->target.front();
  return fmt::format("std::make_{}<{}>({})", type.base_name == "unique_ptr" ? "unique" : "shared",
                     type_code(*target.type, language_), typed_expression(target, place));
}

std::string CaseWriter::record(const Value& value, const Place& place) {
  const Type& type = *value.type;
  const auto& record = std::get<Value::Record>(value.content);
  const bool is_standard = type.name.starts_with("std::");
  if (is_standard && record.fields.size() == 1 && record.fields.front().name.empty()) return held(value, place);
  if (const Object* const known = object_at(record.address); known != nullptr && !type.is_aggregate && !is_standard)
    return (known->is_pointer ? "*" : "") + known->name;
  const bool is_listed = type.is_aggregate || type.base_name == "pair";
  if (record.is_cut || type.kind == Kind::union_record || (!is_listed && !is_built_from_members(type, record)))
    place.refuse(fmt::format("is a {}, which no public call was seen to make", type_code(type, language_)));
  std::vector<std::string> list;
  list.reserve(record.fields.size());
  for (const auto& [name, field] : record.fields)
    list.push_back((language_ == Language::c ? fmt::format(".{} = ", name) : "") +
                   expression(field, place.member(name)));
  return is_listed ? braced_list(list) : fmt::format("{}({})", type_code(type, language_), fmt::join(list, ", "));
}

}  // namespace cordon
