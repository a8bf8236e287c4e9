// A library's interface as exploration sees it: what can be called, and how each argument is made.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "generate/explore/library.hpp"
#include "generate/explore/meaning.hpp"
#include "generate/explore/settings.hpp"

namespace cordon::exploring {

inline bool is_record(const Type& type) {
  return type.kind == Type::Kind::record || type.kind == Type::Kind::union_record;
}
inline bool is_pointer(const Type& type) { return type.kind == Type::Kind::pointer; }

// A handle is anything that only an earlier call can make: an object, a pointer to one, or a token.
struct HandleType {
  std::string name;
  const Type* type = nullptr;
  bool is_token = false;   // an integer or an untyped pointer, which is passed as it is
  bool is_holder = false;  // a smart pointer or an optional; it converts to what it holds
  bool is_view = false;    // it looks into another object
  std::vector<std::size_t> converts_to;
};

// How to make an argument, or a part of one.
struct Shape {
  enum class Kind : std::uint8_t {
    integer,  // also a boolean, a character or an enumeration
    real,
    length,  // of a neighbouring buffer, or the pointer to its end
    string,  // a class
    bytes,   // a pointer to them, or an array of characters
    buffer,  // a pointer to other elements
    list,
    map,
    array,
    record,
    optional,
    owner,  // a smart pointer to a new value
    handle,
    new_handle,  // where the call stores one
    blank,       // a struct that the call initialises
    callback,
    file,
    stream
  };
  enum class Passing : std::uint8_t { as_pointer, as_reference, copied, moved, by_address };
  enum class Use : std::uint8_t {
    plain,
    given,        // the call's first handle may own it afterwards
    maybe_given,  // as given if it belongs to the caller, but a part of the first handle will do too
    member,       // it must be a part of the call's first handle
    released      // it must belong to the caller
  };

  Kind kind = Kind::integer;
  std::string name;
  const Type* declared = nullptr;  // may be a reference
  const Type* type = nullptr;      // never a reference
  std::vector<Shape> parts;
  std::optional<std::uint64_t> limit;  // an integer or an enumerator's place is between 0 and this; a text is no longer
  std::size_t buffer_place = 0;        // of a length: where its buffer is among its neighbours
  bool has_length = false;
  bool is_guarded = false;  // the size that the callee expects is unknown, so an overrun is not its fault
  bool is_text = false;
  bool is_const = false;
  std::size_t handle_type = 0;
  Passing passing = Passing::as_pointer;
  Use use = Use::plain;
};

// The handle that a call makes.
struct Product {
  enum class Form : std::uint8_t { object, pointer, reference, token, stored, initialised };

  Form form = Form::object;
  std::size_t handle_type = 0;
  bool is_const = false;

  // Whether it lives in a variable of the test.
  [[nodiscard]] bool is_automatic() const { return form == Form::object || form == Form::initialised; }
};

struct Operation {
  Function function;
  std::vector<Shape> parameters;  // a method's object comes first
  std::optional<Product> product;
  Meaning meaning;
  bool is_implicit = false;            // no header declares it: a default constructor, or a struct's literal
  bool is_literal = false;             // its product is its one argument
  bool is_target = true;               // else it only makes handles for the others
  std::vector<std::size_t> hidden_in;  // derived handle types with a method of the same name
  std::string obstacle;                // why it cannot be called; else empty

  [[nodiscard]] bool is_method() const { return function.kind == Function::Kind::method; }
  // Those among its parameters, and inside them.
  [[nodiscard]] std::vector<const Shape*> handles() const;
  // Such as library_init(), which must come before all other calls.
  [[nodiscard]] bool starts_library() const { return meaning.initialises && parameters.empty() && !product; }
};

struct Api {
  std::vector<HandleType> handle_types;
  std::vector<Operation> operations;

  // Whether that product can be this argument of the operation.
  [[nodiscard]] bool fits(const Product& product, const Operation& operation, const Shape& handle) const;
  // Gives an obstacle to each operation that needs a handle which nothing can make.
  void rule_out_unreachable();
};

// Throws UsageError for a glob that matches nothing.
Api describe_api(std::span<const Function> functions, const Settings& settings);

}  // namespace cordon::exploring
