#include "value_reader.hpp"

#include <algorithm>
#include <boost/locale/encoding_utf.hpp>

#include "library_types.hpp"
#include "protocol/overloaded.hpp"

namespace cordon {
namespace {

constexpr int deepest_value = 5;
constexpr int most_pointers_in_a_row = 2;
constexpr std::uint64_t most_elements = 20;
// A number counts as one part, and a text as one more for each 16 bytes.
constexpr std::ptrdiff_t most_parts = 150;

// How much further the reader may go.
struct Reach {
  int depth = 0;
  int pointers = 0;

  [[nodiscard]] Reach inside() const { return {depth - 1, pointers}; }
};

bool is_byte(const Type& type) { return type.size == 1 && type.kind == Type::Kind::integer; }

class ValueReader {
 public:
  ValueReader(const MemoryView& memory, std::size_t longest_text) : memory_(memory), longest_text_(longest_text) {}

  [[nodiscard]] bool has_run_out() const { return parts_left_ < 0; }

  Value read(const Object& object, Reach reach) {
    if (--parts_left_ < 0) return {object.type, Gap::not_read};
    return {object.type, content_of(object, reach)};
  }

 private:
  using Content = decltype(Value::content);

  Content content_of(const Object& object, Reach reach) {
    const Type& type = *object.type;
    if (is_library_class(type)) return library_class(object, reach);
    switch (type.kind) {
      case Type::Kind::boolean:
      case Type::Kind::character:
      case Type::Kind::integer:
      case Type::Kind::enumeration: return integer(object, 0, type.size * 8);
      case Type::Kind::real:
        return type.size == sizeof(float)    ? real<float>(object)
               : type.size == sizeof(double) ? real<double>(object)
                                             : real<long double>(object);
      case Type::Kind::pointer:
      case Type::Kind::reference: return pointer(object, reach);
      case Type::Kind::array: return array(object, reach);
      case Type::Kind::record:
      case Type::Kind::union_record: return record(object, reach);
      case Type::Kind::other: break;
    }
    return Gap::not_read;
  }

  Content integer(const Object& object, std::uint64_t first_bit, std::uint64_t bits) {
    __uint128_t number = 0;
    constexpr std::uint64_t widest = 8 * sizeof number;
    if (bits == 0 || bits > widest - first_bit) return Gap::not_read;
    if (!object.copy(memory_, std::as_writable_bytes(std::span(&number, 1)).first((first_bit + bits + 7) / 8)))
      return object.gap(memory_);
    number <<= widest - first_bit - bits;
    return object.type->is_signed ? static_cast<__int128_t>(number) >> (widest - bits)
                                  : static_cast<__int128_t>(number >> (widest - bits));
  }

  template <typename Real>
  Content real(const Object& object) {
    Real number = 0;
    if (!object.copy(memory_, std::as_writable_bytes(std::span(&number, 1)))) return object.gap(memory_);
    return static_cast<long double>(number);
  }

  Content pointer(const Object& object, Reach reach) {
    const std::optional<Address> address = object.number(memory_);
    if (!address) return object.gap(memory_);
    Value::Pointer result{*address};
    const bool is_reference = object.type->kind == Type::Kind::reference;
    if (*address == 0 || reach.pointers < 0 || (reach.pointers == 0 && is_reference)) return result;
    const Object target{&object.type->target(), *address};
    if (!is_reference && (target.type->kind == Type::Kind::character || is_byte(*target.type))) {
      result.target.push_back({target.type, text(target, UINT64_MAX, true)});
    } else if (target.type->kind == Type::Kind::other || reach.pointers == 0) {
      return result;
    } else if (!target.number(memory_, 0, 1)) {
      result.target.push_back({target.type, target.gap(memory_)});
    } else {
      result.target.push_back(read(target, {reach.depth, reach.pointers - 1}));
    }
    return result;
  }

  Content text(const Object& first, std::uint64_t count, bool ends_at_zero) {
    const std::uint64_t width = first.type->size;
    Value::Text result{.element = first.type, .length = ends_at_zero ? std::nullopt : std::optional(count)};
    std::u16string pairs;
    std::u32string wide;
    for (std::uint64_t index = 0; index < count; ++index) {
      const std::optional<std::uint64_t> unit = first.number(memory_, index * width, width);
      if (!unit) return first.gap(memory_);
      if (*unit == 0 && ends_at_zero) break;
      result.is_cut = index == longest_text_;
      if (result.is_cut) break;
      if (width == 1) result.bytes += static_cast<char>(*unit);
      if (width == 2) pairs += static_cast<char16_t>(*unit);
      if (width > 2) wide += static_cast<char32_t>(*unit);
    }
    using boost::locale::conv::utf_to_utf;
    try {
      result.bytes +=
          utf_to_utf<char>(pairs, boost::locale::conv::stop) + utf_to_utf<char>(wide, boost::locale::conv::stop);
    } catch (const boost::locale::conv::conversion_error&) {
      return Gap::invalid;
    }
    parts_left_ -= std::min<std::ptrdiff_t>(std::ssize(result.bytes), 200) / 16;
    return result;
  }

  Content array(const Object& object, Reach reach) {
    if (object.type->is_partial) return Gap::not_read;
    const Object first = object.part(object.type->target(), 0);
    return first.type->kind == Type::Kind::character ? text(first, object.type->count, true)
                                                     : sequence({first, object.type->count}, reach);
  }

  Content sequence(const Elements& elements, Reach reach) {
    const Type* const type = elements.first.type;
    Value::Sequence result{elements.count};
    if (type == nullptr || type->size == 0) return result;
    if (type->kind == Type::Kind::character || is_byte(*type)) {
      return text(elements.first, elements.count, false);
    }
    if (elements.count > 0 && !elements.first.pieces && !elements.first.number(memory_, 0, 1))
      return elements.first.gap(memory_);
    for (std::uint64_t index = 0; index < std::min(elements.count, most_elements) && reach.depth > 0 && !has_run_out();
         ++index) {
      result.items.push_back(read(elements.first.part(*type, index * type->size), reach.inside()));
    }
    return result;
  }

  Content record(const Object& object, Reach reach) {
    if (reach.depth == 0) return Gap::not_read;
    Value::Record result;
    add_fields(object, reach.inside(), result);
    return result;
  }

  void add_fields(const Object& object, Reach reach, Value::Record& record) {
    // It is not known which member of a union is alive, so its pointers are not followed.
    if (object.type->kind == Type::Kind::union_record) reach.pointers = -1;
    record.is_cut |= object.type->is_partial;
    for (const Type::Member& member : object.type->members) {
      const Object part = object.part(member);
      if (has_run_out()) {
        record.is_cut = true;
      } else if (member.bits != 0) {
        --parts_left_;
        record.fields.push_back({member.name, {member.type, integer(part, member.bit_offset % 8, member.bits)}});
      } else if (member.name.empty() && !is_library_class(*member.type)) {
        --parts_left_;
        add_fields(part, reach, record);
      } else if (Value value = read(part, reach); !member.name.empty() || !std::holds_alternative<Gap>(value.content)) {
        record.fields.push_back({member.name, std::move(value)});
      }
    }
  }

  Content library_class(const Object& object, Reach reach) {
    if (reach.pointers < 0) return Gap::not_read;
    return std::visit(
        Overloaded{[](Gap gap) -> Content { return gap; }, [](Value::Nullopt none) -> Content { return none; },
                   [&](const Elements& elements) { return sequence(elements, reach); },
                   [&](const Object& held) -> Content {
                     return Value::Record{{{"", read(held, reach)}}};
                   }},
        view_of_library_class(object, memory_));
  }

  const MemoryView& memory_;
  std::size_t longest_text_;
  std::ptrdiff_t parts_left_ = most_parts;
};

}  // namespace

// A value that is too large is read less deeply, so that its first member does not crowd out the others.
Value read_value(const Object& object, const MemoryView& memory, std::size_t longest_text) {
  for (int depth = deepest_value;; --depth) {
    ValueReader reader(memory, longest_text);
    Value value = reader.read(object, {depth, most_pointers_in_a_row});
    if (!reader.has_run_out() || depth == 1) return value;
  }
}

}  // namespace cordon
