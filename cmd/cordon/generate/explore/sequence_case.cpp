#include "generate/explore/sequence_case.hpp"

#include <fmt/format.h>

#include <deque>

#include "generate/code/case_writer.hpp"
#include "generate/code/source_text.hpp"
#include "generate/explore/driver_source.hpp"
#include "isolation/text.hpp"

namespace cordon::exploring {
namespace {

const Type character{.kind = Type::Kind::character, .name = "char", .size = 1, .is_signed = true};
const Type octet{.kind = Type::Kind::integer, .name = "unsigned char", .size = 1};
const Type any_pointer{.kind = Type::Kind::pointer};
const Type any_array{.kind = Type::Kind::array};
const Type map_entry{.kind = Type::Kind::record, .base_name = "pair"};

// CaseWriter knows objects by their addresses, so this makes some up.
class SequenceWriter {
 public:
  SequenceWriter(const Api& api, Language language, std::set<std::string>& callbacks)
      : api_(api), writer_(language, secrets_), callbacks_(callbacks) {}

  std::vector<std::string> statements(const Example& example) {
    std::set<std::size_t> used;
    for (const Step& step : example.sequence.steps) {
      for (const std::size_t id : handles_of(api_, step)) used.insert(id);
    }
    for (std::size_t index = 0; index < example.sequence.steps.size(); ++index) {
      const Step& step = example.sequence.steps[index];
      write_step(step, example.trial.call(index), used.contains(step.id));
    }
    return writer_.statements();
  }

 private:
  static constexpr std::uint64_t spacing = 1 << 20;

  static std::uint64_t address_of(__int128_t id) { return (static_cast<std::uint64_t>(id) + 1) * spacing; }
  std::uint64_t new_address() { return address_of(most_steps + addresses_++); }

  // It must not hide its type: for json_value_t it is json_value, and for json_value it is value.
  [[nodiscard]] std::string variable_name(std::size_t handle_type) const {
    const HandleType& made = api_.handle_types[handle_type];
    if (made.is_token) return "handle";
    if (made.is_holder) return variable_name(made.converts_to.at(1));
    std::string name = snake_case(with_acronyms_apart(made.type->base_name));
    if (name.ends_with("_t") || name.ends_with("_s")) return name.substr(0, name.size() - 2);
    if (name != made.type->base_name) return name;
    return holds(name, "_") ? name.substr(name.rfind('_') + 1) : "the_" + name;
  }

  Value verbatim(std::string code) {
    const std::uint64_t address = new_address();
    writer_.name_object(address, {std::move(code), true});
    return {&any_pointer, Value::Pointer{address}};
  }

  Value handle_value(const Shape& shape, const Datum& datum) {
    const CaseWriter::Object* const object = writer_.object_at(address_of(datum.number));
    if (object == nullptr) throw CannotRebuild(shape.name + " was not made");
    const HandleType& made = api_.handle_types[made_types_.at(static_cast<std::size_t>(datum.number))];
    const std::string& name = object->name;
    if (shape.passing == Shape::Passing::by_address)
      return verbatim(shape.declared->kind == Type::Kind::pointer ? "&" + name : name);
    if (shape.passing == Shape::Passing::moved) return verbatim("std::move(" + name + ")");
    if (made.is_token || api_.handle_types[shape.handle_type].is_holder) return verbatim(name);
    if (shape.passing != Shape::Passing::as_pointer) return verbatim((object->is_pointer ? "*" : "") + name);
    return verbatim((made.is_holder ? "&*" : object->is_pointer ? "" : "&") + name);
  }

  // Declares the variable into which the call puts a handle.
  Value place_value(const Shape& shape, std::size_t id) {
    const Type& type = shape.declared->target();
    const bool is_pointer = shape.kind == Shape::Kind::new_handle;
    const bool is_c = writer_.language() == Language::c;
    const std::string name = writer_.fresh_name(variable_name(shape.handle_type));
    writer_.add(fmt::format("{} = {};", type_code(type, writer_.language(), name),
                            type.kind == Type::Kind::pointer ? (is_c ? "NULL" : "nullptr")
                            : is_c                           ? "{0}"
                                                             : "{}"));
    if (writer_.object_at(address_of(id)) == nullptr) writer_.name_object(address_of(id), {name, is_pointer});
    return verbatim(shape.declared->kind == Type::Kind::pointer ? "&" + name : name);
  }

  Value callback_value(const Shape& shape) {
    if (writer_.language() == Language::cpp) return verbatim(callback_code(shape, Language::cpp, {}));
    // Callbacks of different types need different names.
    for (int number = 1;; ++number) {
      const std::string name = fmt::format("do_nothing{}", number > 1 ? std::to_string(number) : "");
      const std::string code = '\n' + callback_code(shape, Language::c, name);
      const auto takes_name = [&](const std::string& other) { return other != code && holds(other, ' ' + name + '('); };
      if (std::ranges::any_of(callbacks_, takes_name)) continue;
      callbacks_.insert(code);
      return verbatim(name);
    }
  }

  static Value bytes_value(const Shape& shape, const Datum& datum, std::uint64_t address) {
    const Type& target = shape.type->target();
    const Type* const element = target.kind == Type::Kind::other ? &octet : &target;
    Value::Text text{datum.bytes, false, element};
    if (shape.type->kind == Type::Kind::array) return {shape.type, text};
    const std::size_t count = element_count(shape, datum);
    if (!shape.is_text || count > datum.bytes.size() + 1) text.length = count;
    return {shape.type, Value::Pointer{address, {Value{element, text}}}};
  }

  Value buffer_value(const Shape& shape, std::vector<Value> items, std::uint64_t address) {
    if (items.size() == 1 && !shape.has_length) return {shape.type, Value::Pointer{address, std::move(items)}};
    Type& array = arrays_.emplace_back(any_array);
    array.target = [&shape]() -> const Type& { return *shape.parts[0].type; };
    return {shape.type, Value::Pointer{address, {Value{&array, Value::Sequence{items.size(), std::move(items)}}}}};
  }

  Value value_of(const Shape& shape, const Datum& datum, std::size_t id) {
    if (datum.is_null) return {shape.type, Value::Pointer{}};

    std::vector<Value> items = values_of(shape.parts, datum.items, id);
    const auto holding = [&](Value inner) { return Value{shape.type, Value::Record{{{"", std::move(inner)}}}}; };
    switch (shape.kind) {
      case Shape::Kind::integer:
      case Shape::Kind::length: return {shape.type, datum.number};
      case Shape::Kind::real: return {shape.type, static_cast<long double>(datum.real)};
      case Shape::Kind::string:
        if (shape.type->base_name == "path")
          return verbatim(fmt::format("std::filesystem::path({})", string_literal(datum.bytes)));
        return {shape.type, Value::Text{datum.bytes, false, &character, datum.bytes.size()}};
      case Shape::Kind::bytes: return bytes_value(shape, datum, new_address());
      case Shape::Kind::buffer: return buffer_value(shape, std::move(items), new_address());
      case Shape::Kind::map: {
        std::vector<Value> entries;
        for (std::size_t index = 0; index < items.size(); index += 2)
          entries.push_back({&map_entry, Value::Record{{{"key", items[index]}, {"value", items[index + 1]}}}});
        return {shape.type, Value::Sequence{entries.size(), entries}};
      }
      case Shape::Kind::record: {
        Value::Record record;
        for (Value& item : items) record.fields.push_back({shape.parts[record.fields.size()].name, std::move(item)});
        return {shape.type, record};
      }
      case Shape::Kind::optional: return items.empty() ? Value{shape.type, Value::Nullopt{}} : holding(items[0]);
      case Shape::Kind::owner:
        if (items[0].type != &any_pointer) return holding({&any_pointer, Value::Pointer{new_address(), items}});
        return verbatim(fmt::format("std::make_{}<{}>({})", shape.type->base_name == "unique_ptr" ? "unique" : "shared",
                                    type_code(*shape.parts[0].type, Language::cpp),
                                    writer_.object_at(std::get<Value::Pointer>(items[0].content).address)->name));
      case Shape::Kind::handle: return handle_value(shape, datum);
      case Shape::Kind::new_handle:
      case Shape::Kind::blank: return place_value(shape, id);
      case Shape::Kind::callback: return callback_value(shape);
      case Shape::Kind::file: return verbatim("tmpfile()");
      case Shape::Kind::stream: {
        const std::string name = writer_.fresh_name(shape.name);
        writer_.add(fmt::format("std::stringstream {}({});", name, string_literal(datum.bytes)));
        return verbatim(name);
      }
      default: break;
    }
    const Value::Sequence all{items.size(), std::move(items)};
    return shape.type->base_name == "array" ? holding({&any_array, all}) : Value{shape.type, all};
  }

  std::vector<Value> values_of(const std::vector<Shape>& shapes, const std::vector<Datum>& data, std::size_t id) {
    std::vector<Value> values;
    for (std::size_t place = 0; place < data.size(); ++place) {
      const Shape& shape = shapes[place % shapes.size()];
      Value value = value_of(shape, data[place], id);
      if (shape.kind == Shape::Kind::length) {
        const std::size_t count = element_count(shapes[shape.buffer_place], data[shape.buffer_place]);
        value.content = __int128_t{count};
        if (shape.type->kind == Type::Kind::pointer) value = end_of(values[shape.buffer_place], count);
      }
      if (shape.declared->kind == Type::Kind::reference && value.type != &any_pointer)
        value = {shape.declared, Value::Pointer{new_address(), {std::move(value)}}};
      values.push_back(std::move(value));
    }
    return values;
  }

  // The buffer then needs a name, which it gets by being counted.
  static Value end_of(Value& buffer, std::size_t count) {
    auto& pointer = std::get<Value::Pointer>(buffer.content);
    if (pointer.target.empty()) return buffer;
    if (auto* const text = std::get_if<Value::Text>(&pointer.target[0].content)) text->length = count;
    return {buffer.type, Value::Pointer{pointer.address + count * buffer.type->target().size}};
  }

  void write_step(const Step& step, Trial::Call outcome, bool is_used) {
    const Operation& operation = api_.operations[step.operation];
    const Function& function = operation.function;
    const std::uint64_t address = address_of(step.id);
    const std::vector<Value> values = values_of(operation.parameters, step.arguments, step.id);
    if (operation.product) made_types_[step.id] = operation.product->handle_type;
    if (operation.is_literal) return writer_.declare_object(values[0], address);
    const std::string call = operation.is_method() ? writer_.call(function, address_of(step.arguments[0].number),
                                                                  std::span(values).subspan(1))
                                                   : writer_.call(function, address, values);
    if (outcome == Trial::Call::threw) return writer_.add(fmt::format("try {{ {}; }} catch (...) {{}}", call));
    const Product::Form form = operation.product.value_or(Product{Product::Form::stored}).form;
    const bool is_returned = function.kind != Function::Kind::constructor && form != Product::Form::stored &&
                             form != Product::Form::initialised;
    // An object that is not kept would be destroyed at once.
    if (!is_returned || !(is_used || (form == Product::Form::object && outcome != Trial::Call::unfinished)))
      return writer_.add(call + ';');
    const HandleType& made = api_.handle_types[operation.product->handle_type];
    const std::string name =
        writer_.keep_result(function, call, address, variable_name(operation.product->handle_type));
    if (made.is_holder) writer_.name_object(address, {name, true});
  }

  const Api& api_;
  Secrets secrets_;
  CaseWriter writer_;
  std::set<std::string>& callbacks_;
  std::map<std::size_t, std::size_t> made_types_;  // by step
  std::deque<Type> arrays_;
  std::size_t addresses_ = 0;
};

}  // namespace

TestCase case_for(const Api& api, const Finding& finding, Language language, std::set<std::string>& callbacks) {
  const Bucket& bucket = finding.bucket;
  const auto blamed =
      std::ranges::find(api.operations, bucket.place, [](const Operation& one) { return one.function.name; });
  const Function& function =
      (blamed != api.operations.end() ? *blamed : api.operations[finding.example.trial.operation]).function;
  const std::string name = finding.example.trial.is_in_destructor() ? "destructor" : plain_name(function.base_name);
  const std::string problem =
      bucket.diagnosis.substr(0, std::min(bucket.diagnosis.find_first_of(":,"), bucket.diagnosis.find(" or ")));
  return {
      .suite = function.owner != nullptr ? function.owner->base_name : plain_name(function.base_name),
      .name = function.owner != nullptr || finding.example.trial.is_in_destructor() ? name + ' ' + problem : problem,
      .comment = fmt::format("Found by cordon explore: {}{}{}", bucket.diagnosis, bucket.place.empty() ? "" : " in ",
                             bucket.place),
      .statements = SequenceWriter(api, language, callbacks).statements(finding.example)};
}

}  // namespace cordon::exploring
