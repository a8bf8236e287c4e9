// The types and values of a stopped program, as data. Reading them and printing them are elsewhere.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace cordon {

// Without typedefs and qualifiers. Whoever made it owns it, and all that it refers to.
struct Type {
  enum class Kind : std::uint8_t {
    other,  // void, a function, or a type that cannot be read
    boolean,
    character,
    integer,
    real,
    enumeration,
    pointer,
    reference,
    array,
    record,
    union_record
  };
  struct Member {
    std::string name;  // empty for a base class, or an anonymous struct or union
    const Type* type = nullptr;
    std::uint64_t bit_offset = 0;
    std::uint64_t bits = 0;  // of a bit-field
    bool is_public = true;
  };
  struct Enumerator {
    std::string name;
    std::uint64_t bits = 0;
  };

  Kind kind = Kind::other;
  std::string name;       // qualified
  std::string base_name;  // without its scope and its template arguments
  std::uint64_t size = 0;
  bool is_signed = false;
  bool is_scoped = false;   // an enum class
  bool is_partial = false;  // only declared, or with a virtual base; or an array of unknown length
  std::uint64_t count = 0;  // of an array's elements; or a class's last template argument that is a number
  // Of a pointer, a reference or an array. It is looked up on demand, since pointers lead to most of a program's types.
  std::function<const Type&()> target;
  std::vector<Member> members;
  std::vector<Enumerator> enumerators;

  // The rest is needed only to write source code.
  bool is_function = false;
  bool is_typedef_name = false;                      // it has no name of its own, as in `typedef struct {...} name`
  bool has_const_target = false;                     // of a pointer or a reference
  bool is_rvalue = false;                            // of a reference
  bool is_aggregate = false;                         // a list of its members in braces makes one
  bool is_trivial = true;                            // it is copied byte for byte, so a call may return it in registers
  std::function<std::string()> target_typedef_name;  // of a pointer or a reference; the name may be empty
  std::function<std::vector<const Type*>()> template_types;
  std::function<std::vector<const Type*>()> public_bases;
  std::function<std::vector<const Type*>()> signature;  // of a function: its result, then its parameters
  std::function<std::vector<std::vector<const Type*>>()> constructors;  // the parameters of each public one

  // Null if the number has no name.
  [[nodiscard]] const Enumerator* enumerator_for(__int128_t number) const {
    const std::uint64_t mask = size < sizeof mask ? (std::uint64_t{1} << 8 * size) - 1 : UINT64_MAX;
    for (const Enumerator& one : enumerators) {
      if (((one.bits ^ static_cast<std::uint64_t>(number)) & mask) == 0) return &one;
    }
    return nullptr;
  }
};

// Why there is no value.
enum class Gap : std::uint8_t {
  optimised_out,
  unreadable,  // its memory is not mapped
  invalid,     // it breaks the rules of its type, as a vector that ends before it begins
  not_read,    // past a limit, or of a type that is not understood
};

struct Value {
  struct Field;
  struct Text {
    std::string bytes;
    bool is_cut = false;
    const Type* element = nullptr;        // a character, or a number of one byte
    std::optional<std::uint64_t> length;  // in elements; none if a zero ends it
  };
  struct Pointer {
    std::uint64_t address = 0;
    std::vector<Value> target;  // one, if it was followed
  };
  struct Record {
    std::vector<Field> fields;
    bool is_cut = false;
    std::uint64_t address = 0;  // zero if it is not in memory
  };
  struct Sequence {
    std::uint64_t size = 0;
    std::vector<Value> items;           // the first ones
    std::shared_ptr<const Type> array;  // keeps the type of a buffer, which no program declares
  };
  struct Nullopt {};

  const Type* type = nullptr;
  // Booleans, characters and enumerations are integers here.
  std::variant<Gap, __int128_t, long double, Text, Pointer, Record, Sequence, Nullopt> content;
};

struct Value::Field {
  std::string name;  // empty for what a library's class holds, as an optional does its value
  Value value;
};

}  // namespace cordon
