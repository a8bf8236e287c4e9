#include "value_reader.hpp"

#include <algorithm>
#include <boost/locale/encoding_utf.hpp>

#include "buffer_lengths.hpp"
#include "library_types.hpp"
#include "node_containers.hpp"
#include "protocol/frames.hpp"
#include "protocol/overloaded.hpp"

namespace cordon {
namespace {

struct ReadLimits {
  std::size_t longest_text = 0;
  std::uint64_t most_elements = 0;
  std::ptrdiff_t most_parts = 0;  // a number counts as one, and a text as one more for each 16 bytes
  bool is_whole = false;          // it also reads buffers, and the elements of maps, sets and lists
};

// How much further the reader may go.
struct Reach {
  int depth = 0;
  int pointers = 0;

  [[nodiscard]] Reach inside() const { return {depth - 1, pointers}; }
};

bool is_byte(const Type& type) { return type.size == 1 && type.kind == Type::Kind::integer; }

class ValueReader {
 public:
  ValueReader(const MemoryView& memory, ReadLimits limits) : memory_(memory), limits_(limits) {}

  [[nodiscard]] bool has_run_out() const { return parts_left_ < 0; }

  Value read(const Object& object, Reach reach) {
    if (--parts_left_ < 0) return {object.type, Gap::not_read};
    return {object.type, content_of(object, reach)};
  }

  Value read_among(std::span<const NamedObject> all, std::size_t place, Reach reach) {
    const Object& object = all[place].object;
    const std::optional<std::uint64_t> count = limits_.is_whole ? counted_length(all, place) : std::nullopt;
    const Address address = count ? object.number(memory_).value_or(0) : 0;
    if (!count || address == 0 || reach.pointers <= 0) return read(object, reach);
    Value target = buffer({&object.type->target(), address}, *count, {reach.depth, reach.pointers - 1});
    // A length such as SIZE_MAX often means that a zero ends the text.
    const auto* const bytes = std::get_if<Value::Text>(&target.content);
    if (target.type->kind == Type::Kind::character && object.type->has_const_target &&
        (bytes == nullptr || bytes->is_cut))
      return read(object, reach);
    return {object.type, Value::Pointer{address, {std::move(target)}}};
  }

 private:
  using Content = decltype(Value::content);

  std::optional<std::uint64_t> counted_length(std::span<const NamedObject> all, std::size_t place) {
    if (all[place].object.type->kind != Type::Kind::pointer) return std::nullopt;
    std::vector<NamedType> types;
    for (const auto& [name, object] : all) types.push_back({name, object.type});
    const std::optional<std::size_t> other = length_of(types, place);
    if (!other) return std::nullopt;
    const auto& [name, length] = all[*other];
    const Type& pointer = *all[place].object.type;
    // As in strnlen, the text may end sooner.
    if (pointer.has_const_target && pointer.target().kind == Type::Kind::character &&
        contains_any(name, {"max", "limit"}))
      return std::nullopt;
    const std::optional<std::uint64_t> number = length.number(memory_);
    if (!number || (length.type->is_signed && *number >> (8 * length.type->size - 1) != 0)) return std::nullopt;
    if (length.type->kind != Type::Kind::pointer) return number;
    return (*number - all[place].object.number(memory_).value_or(0)) /
           std::max<std::uint64_t>(pointer.target().size, 1);
  }

  Value buffer(Object first, std::uint64_t count, Reach reach) {
    static const Type byte{.kind = Type::Kind::integer, .name = "unsigned char", .size = 1};
    if (first.type->kind == Type::Kind::other) first.type = &byte;
    Value result{first.type, sequence({first, count}, reach)};
    if (auto* const items = std::get_if<Value::Sequence>(&result.content)) {
      items->array = std::make_shared<Type>(Type{
          .kind = Type::Kind::array, .count = count, .target = [type = first.type]() -> const Type& { return *type; }});
      result.type = items->array.get();
    }
    return result;
  }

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
    } else if (target.type->kind == Type::Kind::other || reach.pointers == 0 || is_being_read(target)) {
      return result;
    } else if (!target.number(memory_, 0, 1)) {
      result.target.push_back({target.type, target.gap(memory_)});
    } else {
      followed_.push_back(target);
      result.target.push_back(read(target, {reach.depth, reach.pointers - 1}));
      followed_.pop_back();
    }
    return result;
  }

  [[nodiscard]] bool is_being_read(const Object& target) const {
    return limits_.is_whole && std::ranges::any_of(followed_, [&](const Object& outer) {
             return outer.address == target.address && outer.type == target.type;
           });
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
      result.is_cut = index == limits_.longest_text;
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
    for (std::uint64_t index = 0;
         index < std::min(elements.count, limits_.most_elements) && reach.depth > 0 && !has_run_out(); ++index) {
      result.items.push_back(read(elements.first.part(*type, index * type->size), reach.inside()));
    }
    return result;
  }

  Content record(const Object& object, Reach reach) {
    if (reach.depth == 0) return Gap::not_read;
    Value::Record result{.address = object.pieces ? 0 : object.address};
    add_fields(object, reach.inside(), result);
    return result;
  }

  void add_fields(const Object& object, Reach reach, Value::Record& record) {
    // It is not known which member of a union is alive, so its pointers are not followed.
    if (object.type->kind == Type::Kind::union_record) reach.pointers = -1;
    record.is_cut |= object.type->is_partial;
    std::vector<NamedObject> parts;
    for (const Type::Member& member : object.type->members) parts.push_back({member.name, object.part(member)});
    for (std::size_t index = 0; index < parts.size(); ++index) {
      const Type::Member& member = object.type->members[index];
      const Object& part = parts[index].object;
      if (has_run_out()) {
        record.is_cut = true;
      } else if (member.bits != 0) {
        --parts_left_;
        record.fields.push_back({member.name, {member.type, integer(part, member.bit_offset % 8, member.bits)}});
      } else if (member.name.empty() && !is_library_class(*member.type)) {
        --parts_left_;
        add_fields(part, reach, record);
      } else if (Value value = read_among(parts, index, reach);
                 !member.name.empty() || !std::holds_alternative<Gap>(value.content)) {
        record.fields.push_back({member.name, std::move(value)});
      }
    }
  }

  Content library_class(const Object& object, Reach reach) {
    if (reach.pointers < 0) return Gap::not_read;
    return std::visit(
        Overloaded{[](Gap gap) -> Content { return gap; }, [](Value::Nullopt none) -> Content { return none; },
                   [&](const Elements& elements) {
                     return limits_.is_whole && elements.first.type == nullptr ? nodes(object, elements.count, reach)
                                                                               : sequence(elements, reach);
                   },
                   [&](const Object& held) -> Content {
                     return Value::Record{{{"", read(held, reach)}}};
                   }},
        view_of_library_class(object, memory_));
  }

  Content nodes(const Object& container, std::uint64_t count, Reach reach) {
    Value::Sequence result{count};
    if (count == 0 || count > limits_.most_elements || reach.depth == 0) return result;
    for (const Object& element : elements_in_nodes(container, count, memory_))
      result.items.push_back(read(element, reach.inside()));
    return result.items.size() == count ? Content(std::move(result)) : Gap::not_read;
  }

  const MemoryView& memory_;
  ReadLimits limits_;
  std::ptrdiff_t parts_left_ = limits_.most_parts;
  std::vector<Object> followed_;
};

}  // namespace

// A value that is too large is read less deeply, so that its first member does not crowd out the others.
Value read_value(const Object& object, const MemoryView& memory, std::size_t longest_text) {
  for (Reach reach{.depth = 5, .pointers = 2};; --reach.depth) {
    ValueReader reader(memory, {.longest_text = longest_text, .most_elements = 20, .most_parts = 150});
    Value value = reader.read(object, reach);
    if (!reader.has_run_out() || reach.depth == 1) return value;
  }
}

Value read_whole_value(std::span<const NamedObject> neighbours, std::size_t place, const MemoryView& memory) {
  return ValueReader(memory, {.longest_text = 65536, .most_elements = 1000, .most_parts = 5000, .is_whole = true})
      .read_among(neighbours, place, {.depth = 32, .pointers = 24});
}

}  // namespace cordon
