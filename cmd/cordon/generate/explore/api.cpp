#include "generate/explore/api.hpp"

#include <fmt/format.h>
#include <fnmatch.h>

#include "base/usage_error.hpp"
#include "generate/explore/shapes.hpp"
#include "isolation/text.hpp"

namespace cordon::exploring {
namespace {

template <typename Shapes, typename Pointers>
void gather_handles(Shapes& shapes, Pointers& into) {
  for (auto& shape : shapes) {
    if (shape.kind == Shape::Kind::handle) into.push_back(&shape);
    gather_handles(shape.parts, into);
  }
}

// A glob may leave out the outer scopes.
bool matches_glob(const std::string& name, const std::string& glob) {
  return name == glob || name.ends_with("::" + glob) || fnmatch(glob.c_str(), name.c_str(), 0) == 0 ||
         fnmatch(("*::" + glob).c_str(), name.c_str(), 0) == 0;
}

bool matches_any(const std::string& name, const std::vector<std::string>& globs) {
  return std::ranges::any_of(globs, [&](const std::string& glob) { return matches_glob(name, glob); });
}

void assign_uses(Operation& operation, const Api& api) {
  std::vector<Shape*> handles;
  gather_handles(operation.parameters, handles);
  const std::string subject = handles.empty() ? "" : api.handle_types[handles.back()->handle_type].name;
  Meaning& meaning = operation.meaning;
  if (operation.function.kind != Function::Kind::constructor)
    meaning = meaning_of(operation.function.base_name, subject);
  if (handles.empty()) return;
  // map_delete(map, key) deletes a part.
  const bool has_key = operation.parameters.size() > handles.size() &&
                       has_word(operation.function.base_name, {"del", "delete", "release"});
  meaning.releases &= !has_key && !handles.back()->is_const;
  if (meaning.releases && handles.size() == 1) handles.front()->use = Shape::Use::released;
  for (std::size_t place = 0; place < handles.size(); ++place) {
    Shape& handle = *handles[place];
    const bool is_pointer =
        handle.passing == Shape::Passing::as_pointer || handle.passing == Shape::Passing::by_address;
    if (handle.passing == Shape::Passing::moved) handle.use = Shape::Use::given;
    if (place == 0 || !is_pointer || handle.is_const) continue;
    if (meaning.releases || has_word(operation.function.base_name, {"delete", "detach", "erase", "remove", "unlink"})) {
      handle.use = Shape::Use::member;
    } else if (meaning.adds) {
      // In insert_after(list, node, item), the node only marks a place.
      const bool is_place = place + 1 < handles.size() && handles.back()->handle_type == handle.handle_type;
      handle.use = is_place ? Shape::Use::member : Shape::Use::given;
    } else if (!handles.front()->is_const &&
               !has_word(operation.function.base_name, {"clone", "compare", "copy", "equal", "swap"})) {
      handle.use = handle.handle_type == handles.front()->handle_type ? Shape::Use::given : Shape::Use::maybe_given;
    }
  }
}

// A format without conversions needs no further arguments.
bool is_format_function(const Operation& operation) {
  return !operation.parameters.empty() && contains_any(lower_case(operation.parameters.back().name), {"fmt", "format"});
}

Operation operation_for(const Function& function, ShapeMaker& maker, const Api& api) {
  Operation operation{.function = function};
  try {
    operation.parameters = maker.parameters_of(function);
  } catch (const Unsupported& error) {
    operation.obstacle = error.what();
    return operation;
  }
  if (function.is_variadic && !is_format_function(operation))
    operation.obstacle = "it takes a variable number of arguments";
  operation.product = maker.result_of(function);
  const auto is_place = [](const Shape& one) {
    return one.kind == Shape::Kind::blank || one.kind == Shape::Kind::new_handle;
  };
  if (const auto place = std::ranges::find_if(operation.parameters, is_place); place != operation.parameters.end()) {
    operation.product = {place->kind == Shape::Kind::blank ? Product::Form::initialised : Product::Form::stored,
                         place->handle_type, place->declared->target().has_const_target};
  }
  assign_uses(operation, api);
  return operation;
}

void add_implicit_makers(Api& api, ShapeMaker& maker) {
  static const Type no_result;
  for (std::size_t index = 0; index < api.handle_types.size(); ++index) {
    const HandleType handle = api.handle_types[index];
    const Type& type = *handle.type;
    if (handle.is_token || handle.is_holder || type.kind != Type::Kind::record || type.size == 0) continue;
    Operation operation{.function = {.kind = Function::Kind::constructor,
                                     .name = handle.name,
                                     .base_name = type.base_name,
                                     .owner = &type,
                                     .result = &no_result},
                        .product = Product{Product::Form::object, index},
                        .is_implicit = true,
                        .is_target = false};
    if (std::optional<Shape> literal = maker.literal_of(type)) {
      operation.parameters = {std::move(*literal)};
      operation.is_literal = true;
    } else if (type.is_aggregate || !type.constructors().empty() || maker.is_made_by_library(type)) {
      continue;
    }
    api.operations.push_back(std::move(operation));
  }
}

// In a test, a call through a derived class finds that class's method, whatever its parameters.
void find_hidden_methods(Api& api) {
  const auto converts = [&](std::size_t from, std::size_t to) {
    return std::ranges::count(api.handle_types[from].converts_to, to) > 0;
  };
  std::multimap<std::string_view, std::size_t> owners;
  for (const Operation& one : api.operations) {
    if (one.is_method() && !one.parameters.empty())
      owners.emplace(one.function.base_name, one.parameters[0].handle_type);
  }
  for (Operation& one : api.operations) {
    if (!one.is_method() || one.parameters.empty()) continue;
    const std::size_t base = one.parameters[0].handle_type;
    for (auto [owner, end] = owners.equal_range(one.function.base_name); owner != end; ++owner) {
      for (std::size_t type = 0; type < api.handle_types.size() && owner->second != base; ++type) {
        if (converts(type, owner->second) && converts(owner->second, base)) one.hidden_in.push_back(type);
      }
    }
  }
}

void check_globs(std::span<const Function> functions, const char* option, const std::vector<std::string>& globs) {
  for (const std::string& glob : globs) {
    if (std::ranges::none_of(functions, [&](const Function& one) { return matches_glob(one.name, glob); }))
      throw UsageError(fmt::format("{}: no public function of the headers matches '{}'", option, glob));
  }
}

}  // namespace

std::vector<const Shape*> Operation::handles() const {
  std::vector<const Shape*> all;
  gather_handles(parameters, all);
  return all;
}

bool Api::fits(const Product& product, const Operation& operation, const Shape& handle) const {
  if (product.is_const && !handle.is_const) return false;
  const bool is_exact = product.handle_type == handle.handle_type;
  if (handle.passing == Shape::Passing::moved) return is_exact && product.form == Product::Form::object;
  if (handle.passing == Shape::Passing::by_address)
    return is_exact && !product.is_automatic() && product.form != Product::Form::reference;
  const std::vector<std::size_t>& types = handle_types[product.handle_type].converts_to;
  if (is_exact || std::ranges::count(types, handle.handle_type) == 0) return is_exact;
  return &handle != operation.parameters.data() || std::ranges::count(operation.hidden_in, product.handle_type) == 0;
}

void Api::rule_out_unreachable() {
  std::vector<Product> products;
  const auto missing_for = [&](const Operation& operation) -> const Shape* {
    for (const Shape* const handle : operation.handles()) {
      if (std::ranges::none_of(products, [&](const Product& one) { return fits(one, operation, *handle); }))
        return handle;
    }
    return nullptr;
  };
  std::vector<bool> is_reachable(operations.size());
  for (bool has_grown = true; std::exchange(has_grown, false);) {
    for (std::size_t index = 0; index < operations.size(); ++index) {
      const Operation& operation = operations[index];
      if (is_reachable[index] || !operation.obstacle.empty() || missing_for(operation) != nullptr) continue;
      is_reachable[index] = has_grown = true;
      if (operation.product) products.push_back(*operation.product);
    }
  }
  for (Operation& operation : operations) {
    const Shape* const missing = operation.obstacle.empty() ? missing_for(operation) : nullptr;
    if (missing != nullptr)
      operation.obstacle =
          fmt::format("no callable function makes the {} that it needs", handle_types[missing->handle_type].name);
  }
}

Api describe_api(std::span<const Function> functions, const Settings& settings) {
  check_globs(functions, "--function", settings.wanted);
  check_globs(functions, "--exclude", settings.excluded);
  Api api;
  ShapeMaker maker(functions, api.handle_types);
  for (const Function& function : functions) api.operations.push_back(operation_for(function, maker, api));
  add_implicit_makers(api, maker);
  find_hidden_methods(api);
  for (Operation& operation : api.operations) {
    const std::string& name = operation.function.name;
    const bool is_named = matches_any(name, settings.wanted);
    operation.is_target &= is_named || settings.wanted.empty();
    if (!is_named && contains_any("::" + name, {"::detail::", "::details::", "::impl::", "::internal::"}))
      operation.obstacle = "its namespace marks it as internal";
    if (matches_any(name, settings.excluded)) operation.obstacle = "it is excluded";
    if (!operation.is_target && !operation.product && !operation.starts_library())
      operation.obstacle = "it is not selected";
  }
  api.rule_out_unreachable();
  return api;
}

}  // namespace cordon::exploring
