#include "generate/explore/shapes.hpp"

#include <fmt/format.h>

#include "generate/explore/lengths.hpp"
#include "isolation/text.hpp"

namespace cordon::exploring {
namespace {

constexpr int deepest_value = 5;
constexpr const char* untyped_token = "void*";
constexpr const char* integer_token = "integer handle";

const Type& referred(const Type& type) { return type.kind == Type::Kind::reference ? type.target() : type; }
bool is_standard(const Type& type) { return starts_with_any(type.name, {"std::", "__gnu_cxx::"}); }
bool is_own_record(const Type& type) { return is_record(type) && !is_standard(type) && type.name != "_IO_FILE"; }
bool is_void(const Type& type) { return type.kind == Type::Kind::other && type.name.empty() && !type.is_function; }
bool is_indirect(const Type& type) { return is_pointer(type) || type.kind == Type::Kind::reference; }

bool names_token(const std::string& name) { return has_word(name, {"descriptor", "fd", "handle", "id"}); }

// Null unless it is a smart pointer or an optional for one of the library's classes.
const Type* held_by(const Type& type) {
  if (!is_standard(type) || !is_any(type.base_name, {"unique_ptr", "shared_ptr", "optional"})) return nullptr;
  const std::vector<const Type*> inner = type.template_types();
  return !inner.empty() && is_own_record(*inner.front()) ? inner.front() : nullptr;
}

template <typename Predicate>
bool has_member(const Type& type, Predicate is_wanted) {
  return std::ranges::any_of(type.members, [&](const Type::Member& member) { return is_wanted(*member.type); });
}

bool is_storage(const Type& type) {
  if (type.kind == Type::Kind::array) return true;
  return is_pointer(type) && !type.has_const_target && !type.target().is_function;
}

[[noreturn]] void refuse_type(const Type& type, std::string_view why = "cordon cannot make a") {
  throw Unsupported(fmt::format("{} {}", why,
                                is_indirect(type) && !type.name.empty()   ? type.name
                                : type.name.empty() && !is_indirect(type) ? "value of that type"
                                                                          : type_code(type, Language::cpp)));
}

// It does nothing and returns zero, which no caller expects of a pointer.
Shape callback_shape(Shape shape, const Type& function) {
  const Type& result = *function.signature().front();
  if (is_indirect(result)) throw Unsupported(fmt::format("its callback '{}' must return a pointer", shape.name));
  shape.kind = Shape::Kind::callback;
  shape.parts = {Shape{.type = &function}};
  return shape;
}

}  // namespace

ShapeMaker::ShapeMaker(std::span<const Function> functions, std::vector<HandleType>& handle_types)
    : handle_types_(handle_types) {
  for (const Function& function : functions) learn_from_result(function);
  const std::set<std::string> returned = made_;
  for (const Function& function : functions) {
    learn_from_parameters(function);
    const Meaning meaning = meaning_of(function.base_name, {});
    if (function.kind != Function::Kind::free || function.parameters.empty()) continue;
    const Type& first = *function.parameters.front().type;
    if (!is_pointer(first) || first.has_const_target || !is_own_record(first.target())) continue;
    const bool fills =
        meaning.initialises || (has_word(function.base_name, {"create", "open"}) && !is_pointer(*function.result));
    if (!fills || !first.target().is_aggregate || returned.contains(first.target().name)) continue;
    initialisers_.insert(&function);
    made_.insert(first.target().name);
  }
}

void ShapeMaker::learn_from_result(const Function& function) {
  const Type& result = *function.result;
  const bool creates = meaning_of(function.base_name, {}).creates;
  const bool takes_object =
      function.owner != nullptr || std::ranges::any_of(function.parameters, [](const Parameter& one) {
        return is_own_record(is_indirect(*one.type) ? one.type->target() : *one.type);
      });
  const std::string& alias = function.result_typedef_name;
  if (is_pointer(result) && !result.has_const_target) {
    const Type& target = result.target();
    if (is_own_record(target) && (creates || !takes_object)) made_.insert(target.name);
    if (!alias.empty() && !is_record(target) && (creates || (is_void(target) && !takes_object))) tokens_.insert(alias);
    if (alias.empty() && is_void(target) && creates) tokens_.insert(untyped_token);
  } else if (result.kind == Type::Kind::integer) {
    if (names_token(alias)) tokens_.insert(alias);
    if (alias.empty() && has_word(function.base_name, {"alloc", "create", "new", "open"}))
      tokens_.insert(integer_token);
  } else if (const Type* const held = is_record(result) ? held_by(result) : nullptr) {
    if (result.base_name != "optional") made_.insert({result.name, held->name});
  } else if (is_own_record(result) && !takes_object && has_member(result, is_storage)) {
    made_.insert(result.name);
  }
}

void ShapeMaker::learn_from_parameters(const Function& function) {
  if (function.kind == Function::Kind::method && !function.is_const) stateful_.insert(function.owner->name);
  for (const Parameter& one : function.parameters) {
    const Type& type = *one.type;
    if (!is_indirect(type) || type.has_const_target) continue;
    const Type& target = type.target();
    const auto is_borrowed = [](const Type& member) { return is_pointer(member) && !is_storage(member); };
    if (is_own_record(target) && has_member(target, is_storage) && !has_member(target, is_borrowed))
      stateful_.insert(target.name);
    if (is_pointer(type) && is_void(target) && names_token(one.typedef_name)) tokens_.insert(one.typedef_name);
    if (!meaning_of(function.base_name, {}).creates) continue;
    if (is_pointer(target) && is_own_record(target.target())) made_.insert(target.target().name);
    const std::string alias = type.target_typedef_name();
    if (is_pointer(target) ? is_void(target.target()) && !alias.empty() : names_token(alias) && !is_record(target))
      tokens_.insert(alias);
  }
}

bool ShapeMaker::is_plain_struct(const Type& type) const {
  const auto is_link = [](const Type& member) {
    return member.kind == Type::Kind::reference ||
           (is_storage(member) && is_pointer(member) && is_own_record(member.target()));
  };
  return type.is_aggregate && !made_.contains(type.name) && !stateful_.contains(type.name) &&
         !has_member(type, is_link);
}

// Empty unless that parameter is a token.
std::string ShapeMaker::token_name(const Function& function, std::size_t place) const {
  const auto& [name, type, alias] = function.parameters[place];
  if (tokens_.contains(alias)) return alias;
  if (type->kind == Type::Kind::integer && is_any(name, {"fd", "h", "handle"}) && (place == 0 || name != "h"))
    return tokens_.contains(integer_token) ? integer_token : "";
  const bool is_subject = (place == 0 && function.owner == nullptr) || meaning_of(function.base_name, {}).releases;
  const bool is_untyped =
      is_pointer(*type) && is_void(type->target()) && !has_word(name, {"buf", "buffer", "data", "dst", "src"});
  return is_subject && is_untyped && tokens_.contains(untyped_token) ? untyped_token : "";
}

std::size_t ShapeMaker::handle_type(const Type& type, const std::string& token) {
  const std::string name = token.empty() ? type_code(type, Language::cpp) : token;
  if (const auto known = std::ranges::find(handle_types_, name, &HandleType::name); known != handle_types_.end())
    return static_cast<std::size_t>(known - handle_types_.begin());
  const std::size_t index = handle_types_.size();
  const Type* const held = token.empty() ? held_by(type) : nullptr;
  handle_types_.push_back({name,
                           &type,
                           !token.empty(),
                           held != nullptr,
                           contains_any(lower_case(name), {"cursor", "iter", "view"}),
                           {index}});
  if (!token.empty()) return index;
  for (const Type* const other : held != nullptr ? std::vector{held} : type.public_bases()) {
    if (!is_own_record(*other)) continue;
    const std::size_t base = handle_type(*other);
    for (const std::size_t further : std::vector(handle_types_[base].converts_to)) {
      std::vector<std::size_t>& all = handle_types_[index].converts_to;
      if (std::ranges::count(all, further) == 0) all.push_back(further);
    }
  }
  return index;
}

Shape ShapeMaker::handle_shape(Shape shape, const Type& object, Shape::Passing passing) {
  if (contains_any(lower_case(object.base_name), {"iterator"}))
    refuse_type(object, "cordon does not know the valid range of a");
  if (holds(object.name, "__va_list")) throw Unsupported("it takes a va_list");
  shape.kind = Shape::Kind::handle;
  shape.handle_type = handle_type(object);
  shape.passing = passing;
  shape.is_const |= passing == Shape::Passing::copied;
  return shape;
}

Shape ShapeMaker::token_shape(Shape shape, const std::string& token) {
  shape.kind = Shape::Kind::handle;
  shape.handle_type = handle_type(*shape.type, token);
  shape.is_const = shape.type->has_const_target;
  return shape;
}

Shape ShapeMaker::shape_of(const Type& declared, const std::string& name, int depth, bool is_counted) {
  const Type& type = referred(declared);
  Shape shape{.name = name, .declared = &declared, .type = &type, .is_const = declared.has_const_target};
  if (depth > deepest_value) refuse_type(type, "values are nested too deeply in a");
  switch (type.kind) {
    case Type::Kind::other:
      if (type.is_function) return callback_shape(shape, type);
      refuse_type(type);
    case Type::Kind::real: shape.kind = Shape::Kind::real; return shape;
    case Type::Kind::pointer: return pointer_shape(shape, depth, is_counted);
    case Type::Kind::array:
      if (type.is_partial || type.count == 0) throw Unsupported(fmt::format("the array '{}' has no fixed size", name));
      shape.is_text = type.target().name == "char";
      shape.kind = shape.is_text ? Shape::Kind::bytes : Shape::Kind::array;
      shape.limit = type.count - 1;
      if (!shape.is_text && type.count > longest_array)
        throw Unsupported(fmt::format("the array '{}' is too large", name));
      if (!shape.is_text) shape.parts = {shape_of(type.target(), name, depth + 1)};
      return shape;
    case Type::Kind::enumeration:
      if (type.enumerators.size() > 1 && counts_the_others(type.enumerators.back().name))
        shape.limit = type.enumerators.size() - 2;
      return shape;
    case Type::Kind::record:
    case Type::Kind::union_record: break;
    default:
      if (type.size > sizeof(std::uint64_t)) refuse_type(type);
      return shape;
  }
  if (is_standard(type) && !made_.contains(type.name)) return standard_shape(shape, depth);
  if (is_plain_struct(type)) {
    shape.kind = Shape::Kind::record;
    shape.parts = members_of(type, depth);
    return shape;
  }
  const bool is_moved = declared.is_rvalue || (&declared == &type && type.base_name == "unique_ptr");
  return handle_shape(shape, type,
                      is_moved             ? Shape::Passing::moved
                      : &declared == &type ? Shape::Passing::copied
                                           : Shape::Passing::as_reference);
}

Shape ShapeMaker::pointer_shape(Shape shape, int depth, bool is_counted) {
  const Type& target = shape.type->target();
  shape.is_const = shape.type->has_const_target;
  if (!shape.type->name.empty()) refuse_type(*shape.type);  // nullptr_t
  if (target.is_function) return callback_shape(shape, target);
  if (target.name == "_IO_FILE") {
    shape.kind = Shape::Kind::file;
  } else if (const std::string token = shape.type->target_typedef_name(); tokens_.contains(token) && !is_void(target)) {
    shape.kind = Shape::Kind::buffer;
    shape.parts = {token_shape({.name = shape.name, .declared = &target, .type = &target}, token)};
  } else if (is_own_record(target) && !is_plain_struct(target)) {
    if (is_counted && !target.is_partial && shape.name.ends_with('s'))
      refuse_type(target, "cordon cannot make an array of");
    return handle_shape(shape, target, Shape::Passing::as_pointer);
  } else if (is_void(target) || target.name == "char" || (target.kind == Type::Kind::integer && target.size == 1)) {
    shape.kind = Shape::Kind::bytes;
    shape.is_text = target.name == "char";
  } else {
    shape.kind = Shape::Kind::buffer;
    shape.parts = {shape_of(target, shape.name, depth + 1)};
    if (target.kind == Type::Kind::array || shape.parts[0].kind == Shape::Kind::stream) refuse_type(*shape.type);
  }
  return shape;
}

Shape ShapeMaker::standard_shape(Shape shape, int depth) {
  const Type& type = *shape.type;
  const std::string& name = type.base_name;
  const std::string spelled = type_code(type, Language::cpp);
  if (is_any(spelled, {"std::string", "std::string_view"}) || name == "path") {
    shape.kind = Shape::Kind::string;
    return shape;
  }
  if (is_any(spelled, {"std::istream", "std::ostream", "std::iostream"})) {
    shape.kind = Shape::Kind::stream;
    return shape;
  }
  const std::vector<const Type*> inner = type.template_types();
  const bool is_map = is_any(name, {"map", "multimap", "unordered_map"});
  if (inner.empty() && type.is_partial)
    refuse_type(type, "build with -fstandalone-debug, since the debug information lacks");
  if (inner.size() < (is_map || name == "pair" ? 2U : 1U)) refuse_type(type);
  if (name == "function" && inner[0]->is_function) return callback_shape(shape, *inner[0]);
  if (is_any(name, {"deque", "list", "multiset", "set", "span", "unordered_set", "vector"})) {
    shape.kind = Shape::Kind::list;
  } else if (is_any(name, {"shared_ptr", "unique_ptr"})) {
    shape.kind = Shape::Kind::owner;
  } else if (name == "array" && type.count > 0 && type.count <= longest_array) {
    shape.kind = Shape::Kind::array;
  } else if (is_map || name == "optional" || name == "pair") {
    shape.kind = is_map ? Shape::Kind::map : name == "pair" ? Shape::Kind::record : Shape::Kind::optional;
  } else {
    refuse_type(type);
  }
  shape.parts = {shape_of(*inner[0], name == "pair" ? "first" : shape.name, depth + 1)};
  if (is_map || name == "pair") shape.parts.push_back(shape_of(*inner.at(1), "second", depth + 1));
  return shape;
}

std::vector<Shape> ShapeMaker::members_of(const Type& type, int depth) {
  std::vector<NamedType> all;
  std::vector<Shape> shapes;
  for (const Type::Member& member : type.members) {
    all.push_back({member.name, member.type});
    shapes.push_back(shape_of(*member.type, member.name, depth + 1));
    if (member.name.empty() && shapes.back().kind != Shape::Kind::record) refuse_type(type);
  }
  link_lengths(shapes, lengths_among(all));
  for (std::size_t index = 0; index < shapes.size(); ++index) {
    if (type.members[index].bits != 0 && shapes[index].type->kind == Type::Kind::integer)
      shapes[index].limit = type.members[index].bits > 1 || !shapes[index].type->is_signed ? 1 : 0;
  }
  return shapes;
}

std::optional<Shape> ShapeMaker::literal_of(const Type& type) {
  if (!type.is_aggregate || made_.contains(type.name)) return std::nullopt;
  Shape shape{.kind = Shape::Kind::record, .name = type.base_name, .declared = &type, .type = &type};
  if (stateful_.contains(type.name)) return shape;
  if (!is_plain_struct(type)) return std::nullopt;
  try {
    shape.parts = members_of(type, 0);
  } catch (const Unsupported&) {
    return std::nullopt;
  }
  return shape;
}

std::vector<Shape> ShapeMaker::parameters_of(const Function& function) {
  std::vector<NamedType> all;
  all.reserve(function.parameters.size());
  for (const Parameter& one : function.parameters) all.push_back({one.name, one.type});
  const auto lengths = lengths_among(all);
  const Meaning meaning = meaning_of(function.base_name, {});
  std::vector<Shape> shapes;
  for (const auto& [name, type, alias] : function.parameters) {
    const std::size_t place = shapes.size();
    Shape shape{.name = name, .declared = type, .type = &referred(*type)};
    const bool is_address =
        is_indirect(*type) && !type->has_const_target && is_pointer(type->target()) && !lengths[place];
    const Type* const pointee = is_address ? &type->target().target() : nullptr;
    if (const std::string token = token_name(function, place);
        !token.empty() && (token != untyped_token || !lengths[place] || !type->has_const_target)) {
      shape = token_shape(shape, token);
    } else if (is_indirect(*type) && !type->has_const_target && !lengths[place] && meaning.creates &&
               tokens_.contains(type->target_typedef_name())) {
      shape.kind = Shape::Kind::new_handle;
      shape.passing = Shape::Passing::by_address;
      shape.handle_type = handle_type(type->target(), type->target_typedef_name());
    } else if (place == 0 && initialisers_.contains(&function)) {
      shape.kind = Shape::Kind::blank;
      shape.handle_type = handle_type(type->target());
    } else if (pointee != nullptr && is_own_record(*pointee) && !is_plain_struct(*pointee)) {
      shape = handle_shape(shape, *pointee, Shape::Passing::by_address);
      // In pop(Stack** stack), the stack must exist.
      const bool is_made = meaning.creates || meaning.initialises || meaning.adds ||
                           has_word(function.base_name, {"load", "parse", "read"});
      if ((place > 0 || function.owner != nullptr || is_made) &&
          !meaning_of(function.base_name, pointee->name).releases)
        shape.kind = Shape::Kind::new_handle;
    } else {
      shape = shape_of(*type, name, 0, lengths[place].has_value());
    }
    shapes.push_back(std::move(shape));
  }
  link_lengths(shapes, lengths);
  if (function.kind != Function::Kind::method) return shapes;
  for (Shape& one : shapes) ++one.buffer_place;
  const Shape object{.name = "this", .declared = function.owner, .type = function.owner, .is_const = function.is_const};
  shapes.insert(shapes.begin(), handle_shape(object, *function.owner, Shape::Passing::as_reference));
  return shapes;
}

std::optional<Product> ShapeMaker::result_of(const Function& function) {
  if (function.kind == Function::Kind::constructor) return Product{Product::Form::object, handle_type(*function.owner)};
  const Type& result = *function.result;
  std::string token = function.result_typedef_name;
  if (token.empty() && meaning_of(function.base_name, {}).creates)
    token = result.kind == Type::Kind::integer               ? integer_token
            : is_pointer(result) && is_void(result.target()) ? untyped_token
                                                             : "";
  if (tokens_.contains(token)) return Product{Product::Form::token, handle_type(result, token)};
  if (is_record(result) && (is_own_record(result) || held_by(result) != nullptr))
    return Product{Product::Form::object, handle_type(result)};
  if (!is_indirect(result) || !is_own_record(result.target())) return std::nullopt;
  // A method that returns *this makes nothing new.
  if (!is_pointer(result) && function.owner != nullptr && result.target().name == function.owner->name)
    return std::nullopt;
  return Product{is_pointer(result) ? Product::Form::pointer : Product::Form::reference, handle_type(result.target()),
                 result.has_const_target};
}

}  // namespace cordon::exploring
