#include "library_types.hpp"

#include <deque>
#include <map>

#include "protocol/frames.hpp"

namespace cordon {
namespace {

// No container holds more than this many bytes or elements.
constexpr std::uint64_t largest_container = std::uint64_t{1} << 40;
constexpr std::uint64_t longest_counted_list = 1000;

const Type* character_type_of(const Type& string) {
  static const std::map<std::string, Type> types{{"<char,", {.kind = Type::Kind::character, .size = 1}},
                                                 {"<char8_t,", {.kind = Type::Kind::character, .size = 1}},
                                                 {"<char16_t,", {.kind = Type::Kind::character, .size = 2}},
                                                 {"<char32_t,", {.kind = Type::Kind::character, .size = 4}},
                                                 {"<wchar_t,", {.kind = Type::Kind::character, .size = 4}}};
  const std::string_view arguments =
      std::string_view(string.name).substr(std::min(string.name.find('<'), string.name.size()));
  for (const auto& [start, type] : types) {
    if (arguments.starts_with(start)) return &type;
  }
  return nullptr;
}

bool is_pointer(const Type& type) { return type.kind == Type::Kind::pointer; }
bool is_integer(const Type& type) { return type.kind == Type::Kind::integer; }

// Names such as _M_start are libstdc++'s, and those such as __begin_ are libc++'s.
class LibraryClass {
 public:
  LibraryClass(const Object& object, const MemoryView& memory) : object_(object), memory_(memory) {}

  LibraryView view() {
    const LibraryView result = view_by_name(object_.type->base_name);
    return gap_ ? *gap_ : result;
  }

 private:
  LibraryView view_by_name(std::string_view name) {
    if (name == "basic_string") return string();
    if (name == "vector") return vector();
    if (is_any(name, {"basic_string_view", "span", "initializer_list"})) return span();
    if (name == "array") return object_.type->count == 0 ? Elements{} : held({"_M_elems", "__elems_"});
    if (name == "optional") return optional();
    if (is_any(name, {"unique_ptr", "shared_ptr"})) return smart_pointer();
    if (name == "atomic") return held({"_M_i", "_M_p", "_M_fp", "__a_value"});
    if (name == "duration") return held({"__r", "__rep_"});
    if (name == "reference_wrapper") return held({"_M_data", "__f_"});
    if (is_any(name, {"stack", "queue", "priority_queue"})) return held({"c"});
    if (is_any(name, {"map", "multimap", "set", "multiset"})) return size_in({"_M_node_count", "__pair3_", "__size_"});
    if (name.starts_with("unordered_")) return size_in({"_M_element_count", "__p2_", "__size_"});
    if (name == "list") return size_in({"_M_size", "__size_alloc_", "__size_"});
    if (name == "deque") return deque();
    if (name == "forward_list") return forward_list();
    return Gap::not_read;
  }

  // These note what is missing in `gap_`, and go on with a harmless result.
  Object member(const Object& whole, Phrases names, bool (*fits)(const Type&) = nullptr) {
    static const Type missing{.kind = Type::Kind::pointer, .target = []() -> const Type& { return missing; }};
    const std::optional<Object> found = find_member(whole, names, fits);
    if (!found) gap_ = Gap::not_read;
    return found.value_or(Object{&missing});
  }
  std::uint64_t number(const Object& object, std::uint64_t offset, std::uint64_t size) {
    const std::optional<std::uint64_t> result = object.number(memory_, offset, size);
    if (!result && !gap_) gap_ = object.gap(memory_);
    return result.value_or(0);
  }
  std::uint64_t number(const Object& object) { return number(object, 0, object.type->size); }
  std::uint64_t word(std::uint64_t index) { return number(object_, index * sizeof(Address), sizeof(Address)); }
  bool has(Phrases names) { return find_member(object_, names).has_value(); }

  static LibraryView elements(const Type* type, Address first, std::uint64_t count) {
    const bool has_place = type == nullptr || count == 0 || first != 0;
    return count < largest_container && has_place ? LibraryView(Elements{{type, first}, count}) : Gap::invalid;
  }

  LibraryView held(Phrases names) { return member(object_, names); }

  // libc++ may keep it in a pair with an allocator.
  LibraryView size_in(Phrases names) {
    const Object holder = member(object_, names);
    return elements(nullptr, 0, number(is_integer(*holder.type) ? holder : member(holder, {"__value_"}, is_integer)));
  }

  // Clang only declares std::string, since the library defines it. So this goes by the layouts that each ABI fixes.
  LibraryView string() {
    const std::string& name = object_.type->name;
    const Type* const character = character_type_of(*object_.type);
    if (character == nullptr) return Gap::not_read;
    if (starts_with_any(name, {"std::__1::", "std::__ndk1::"})) return libcxx_string(*character);
    // An allocator with a state comes first.
    const std::uint64_t first =
        contains_any(name, {"std::allocator<"}) ? 0 : (member(object_, {"_M_p"}).address - object_.address) / 8;
    if (name.starts_with("std::basic_string<")) {
      // Before the ABI of C++11, the length was three words before the characters.
      return elements(character, word(first), number({character, word(first) - 24}, 0, sizeof(Address)));
    }
    if (!name.starts_with("std::__cxx11::")) return Gap::not_read;
    const std::uint64_t length = word(first + 1);
    if (object_.pieces) return elements(character, word(first), length);
    const bool is_short = word(first) == object_.address + (first + 2) * sizeof(Address);
    return length <= (is_short ? 15 / character->size : word(first + 2)) ? elements(character, word(first), length)
                                                                         : Gap::invalid;
  }

  LibraryView libcxx_string(const Type& character) {
    const std::uint64_t first_byte = number(object_, 0, 1);
    if (first_byte % 2 == 1) return word(1) < word(0) ? elements(&character, word(2), word(1)) : Gap::invalid;
    if (first_byte / 2 >= 23 / character.size) return Gap::invalid;
    return Elements{object_.part(character, character.size), first_byte / 2};
  }

  LibraryView vector() {
    if (has({"_M_offset"})) return bit_vector();
    if (has({"__size_"}) && !has({"__end_"})) return size_in({"__size_"});
    const Object start = member(object_, {"_M_start", "__begin_"}, is_pointer);
    const Type& element = start.type->target();
    const std::uint64_t bytes = number(member(object_, {"_M_finish", "__end_"}, is_pointer)) - number(start);
    if (element.size == 0) return Gap::not_read;
    return bytes % element.size == 0 && bytes < largest_container
               ? elements(&element, number(start), bytes / element.size)
               : Gap::invalid;
  }

  LibraryView bit_vector() {
    const Object finish = member(object_, {"_M_finish"});
    const std::uint64_t bytes =
        number(member(finish, {"_M_p"})) - number(member(member(object_, {"_M_start"}), {"_M_p"}));
    return elements(nullptr, 0, bytes * 8 + number(member(finish, {"_M_offset"})));
  }

  LibraryView span() {
    const Object first = member(object_, {"_M_str", "_M_ptr", "_M_array", "__data", "__data_", "__begin_"}, is_pointer);
    const auto size = find_member(object_, {"_M_len", "_M_extent_value", "__size", "__size_"});
    if (!size && object_.type->base_name != "span") return Gap::not_read;
    return elements(&first.type->target(), number(first), size ? number(*size) : object_.type->count);
  }

  LibraryView optional() {
    const std::uint64_t is_engaged = number(member(object_, {"_M_engaged", "__engaged_"}));
    if (is_engaged == 0) return Value::Nullopt{};
    return is_engaged == 1 ? held({"_M_value", "__val_"}) : Gap::invalid;
  }

  // A deleter may be a pointer too, but to a function.
  LibraryView smart_pointer() {
    const auto points_to_data = [](const Type& type) {
      return is_pointer(type) && type.target().kind != Type::Kind::other;
    };
    const Phrases names{"_M_ptr", "_M_head_impl", "__ptr_", "__value_"};
    if (const auto pointer = find_member(object_, names, points_to_data)) return *pointer;
    return object_.type->base_name == "shared_ptr" || object_.type->size == sizeof(Address)
               ? LibraryView(member(object_, names, is_pointer))
               : Gap::not_read;
  }

  LibraryView deque() {
    if (!has({"_M_start"})) return size_in({"__size_"});
    const Object start = member(object_, {"_M_start"});
    const Object finish = member(object_, {"_M_finish"});
    const auto field = [&](const Object& iterator, std::string_view name) { return number(member(iterator, {name})); };
    const std::uint64_t element = member(start, {"_M_cur"}, is_pointer).type->target().size;
    if (element == 0) return Gap::not_read;
    const std::uint64_t blocks = (field(finish, "_M_node") - field(start, "_M_node")) / sizeof(Address);
    const std::uint64_t bytes = blocks * (field(start, "_M_last") - field(start, "_M_first")) +
                                (field(finish, "_M_cur") - field(finish, "_M_first")) -
                                (field(start, "_M_cur") - field(start, "_M_first"));
    return elements(nullptr, 0, bytes / element);
  }

  // Each node begins with the pointer to the next.
  LibraryView forward_list() {
    std::uint64_t count = 0;
    for (Address node = number(member(object_, {"_M_next", "__next_"})); node != 0;
         node = number({nullptr, node}, 0, sizeof node)) {
      if (++count > longest_counted_list) return Gap::not_read;
    }
    return elements(nullptr, 0, count);
  }

  const Object& object_;
  const MemoryView& memory_;
  std::optional<Gap> gap_;
};

}  // namespace

std::optional<Object> find_member(const Object& whole, Phrases names, bool (*fits)(const Type&)) {
  constexpr std::size_t most_visited = 200;
  std::deque<Object> queue{whole};
  for (std::size_t visited = 0; !queue.empty() && visited < most_visited; ++visited, queue.pop_front()) {
    for (const Type::Member& member : queue.front().type->members) {
      if (is_any(member.name, names) && (fits == nullptr || fits(*member.type))) return queue.front().part(member);
      queue.push_back(queue.front().part(member));
    }
  }
  return std::nullopt;
}

bool is_library_class(const Type& type) {
  const bool is_record = type.kind == Type::Kind::record || type.kind == Type::Kind::union_record;
  return is_record && type.name.starts_with("std::") && !is_any(type.base_name, {"pair", "__pair_base"});
}

LibraryView view_of_library_class(const Object& object, const MemoryView& memory) {
  return LibraryClass(object, memory).view();
}

}  // namespace cordon
