#include "preload/catch_clauses.hpp"

#include <cstddef>
#include <cstring>

namespace cordon::preload {
namespace {

// The parts of an encoding, DW_EH_PE_* in the ABI.
constexpr std::uint8_t omitted = 0xff;
constexpr std::uint8_t variable_length = 0x01;
constexpr std::uint8_t unsigned_four_bytes = 0x03;
constexpr std::uint8_t signed_four_bytes = 0x0b;
constexpr std::uint8_t from_own_place = 0x10;
constexpr std::uint8_t indirect = 0x80;

// Boost.Test catches each standard exception by its type, in one long row of clauses.
constexpr int most_clauses_of_a_test = 12;

class TableReader {
 public:
  explicit TableReader(const void* start) : next_(static_cast<const std::uint8_t*>(start)) {}

  [[nodiscard]] const std::uint8_t* place() const { return next_; }

  // No memcpy, which a sanitizer would intercept.
  std::uint64_t fixed(std::size_t size) {
    std::uint64_t number = 0;
    for (std::size_t index = 0; index < size; ++index) number |= std::uint64_t{*next_++} << 8 * index;
    return number;
  }

  // LEB128.
  std::uint64_t variable(bool is_signed = false) {
    std::uint64_t number = 0;
    for (unsigned shift = 7;; shift += 7) {
      const std::uint8_t byte = *next_++;
      number |= std::uint64_t{byte & 0x7fU} << (shift - 7);
      if (byte < 0x80 || shift > 56) return is_signed && (byte & 0x40) != 0 ? number | UINT64_MAX << shift : number;
    }
  }

  static std::size_t size_of(std::uint64_t encoding) {
    return (encoding & 0x0f) == unsigned_four_bytes || (encoding & 0x0f) == signed_four_bytes ? 4 : 8;
  }

  std::uint64_t encoded(std::uint64_t encoding) {
    if (encoding == variable_length) return variable();
    const auto own_place = reinterpret_cast<std::uint64_t>(next_);
    std::uint64_t number = fixed(size_of(encoding));
    if (number == 0) return 0;
    if ((encoding & 0x0f) == signed_four_bytes) number = static_cast<std::uint64_t>(static_cast<std::int32_t>(number));
    if ((encoding & 0x70) == from_own_place) number += own_place;
    return (encoding & indirect) != 0 ? *reinterpret_cast<const std::uint64_t*>(number) : number;
  }

 private:
  const std::uint8_t* next_;
};

// The type itself or one of its bases, if that is at this address. The clause may be another language's, so nothing is
// read there.
const TypeInfo* find_base(const TypeInfo* type, std::uint64_t address) {
  struct Base {
    const TypeInfo* type;
    long offset;
  };
  if (reinterpret_cast<std::uint64_t>(type) == address) return type;
  const char* const kind = static_cast<const TypeInfo* const*>(type->table)[-1]->name;
  if (strcmp(kind, "N10__cxxabiv120__si_class_type_infoE") == 0)
    return find_base(*reinterpret_cast<const TypeInfo* const*>(type + 1), address);
  if (strcmp(kind, "N10__cxxabiv121__vmi_class_type_infoE") != 0) return nullptr;
  const auto* const flags_and_count = reinterpret_cast<const unsigned*>(type + 1);
  const auto* const bases = reinterpret_cast<const Base*>(flags_and_count + 2);
  for (unsigned index = 0; index < flags_and_count[1]; ++index) {
    if (const TypeInfo* const found = find_base(bases[index].type, address)) return found;
  }
  return nullptr;
}

// Follows a chain of actions. Each has the number of a clause's type, and the distance to the next.
Catch catch_by_actions(const std::uint8_t* action, const std::uint8_t* types_end, std::uint64_t type_encoding,
                       const TypeInfo* thrown) {
  Catch result = Catch::none;
  for (int clauses = 1;; ++clauses) {
    TableReader reader(action);
    const auto number = static_cast<std::int64_t>(reader.variable(true));
    if (number > 0 && result == Catch::none) {
      const std::uint64_t caught =
          TableReader(types_end - static_cast<std::size_t>(number) * TableReader::size_of(type_encoding))
              .encoded(type_encoding);
      const TypeInfo* const base = caught != 0 ? find_base(thrown, caught) : nullptr;
      if (caught == 0 || (base != nullptr && strcmp(base->name, "St9exception") == 0)) return Catch::anything;
      if (base != nullptr) result = Catch::by_type;
    }
    if (result == Catch::by_type && clauses > most_clauses_of_a_test) return Catch::anything;
    action = reader.place();
    const auto distance = static_cast<std::int64_t>(reader.variable(true));
    if (distance == 0) return result;
    action += distance;
  }
}

}  // namespace

Catch catch_in(const void* table, std::uintptr_t offset, const TypeInfo* thrown) {
  TableReader reader(table);
  // A base for landing pads comes only with functions that are split into sections.
  if (table == nullptr || reader.fixed(1) != omitted) return Catch::none;
  const std::uint64_t type_encoding = reader.fixed(1);
  if (type_encoding == omitted) return Catch::none;
  const std::uint64_t types_distance = reader.variable();
  const std::uint8_t* const types_end = reader.place() + types_distance;
  const std::uint64_t call_encoding = reader.fixed(1);
  const std::uint64_t calls_size = reader.variable();
  for (const std::uint8_t* const actions = reader.place() + calls_size; reader.place() < actions;) {
    const std::uint64_t start = reader.encoded(call_encoding);
    const std::uint64_t length = reader.encoded(call_encoding);
    const std::uint64_t landing_pad = reader.encoded(call_encoding);
    const std::uint64_t action = reader.variable();
    if (offset - start >= length) continue;
    return landing_pad != 0 && action != 0 ? catch_by_actions(actions + action - 1, types_end, type_encoding, thrown)
                                           : Catch::none;
  }
  return Catch::none;
}

}  // namespace cordon::preload
