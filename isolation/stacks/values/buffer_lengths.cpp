#include "buffer_lengths.hpp"

#include <string>

#include "isolation/text.hpp"
#include "protocol/frames.hpp"

namespace cordon {
namespace {

bool names_size(const std::string& name) {
  return contains_any(name, {"len", "size", "bytes", "cap"}) || is_any(name, {"n", "sz", "cb", "nb"});
}

bool names_count(const std::string& name) {
  return contains_any(name, {"count", "nmemb", "nelem", "nitems"}) || starts_with_any(name, {"num", "n_"}) ||
         is_any(name, {"cnt", "argc"});
}

}  // namespace

std::optional<std::size_t> length_of(std::span<const NamedType> all, std::size_t place) {
  if (all[place].type->kind != Type::Kind::pointer) return std::nullopt;
  const Type& element = all[place].type->target();
  const auto name_at = [&](std::size_t index) { return lower_case(trimmed(all[index].name, "_")); };
  const std::string name = name_at(place);
  if (element.is_function || element.is_partial) return std::nullopt;

  const std::size_t next = place + 1;
  if (next < all.size() && all[next].type->kind == Type::Kind::pointer && is_any(name_at(next), {"end", "last"}) &&
      all[next].type->target().name == element.name && element.kind != Type::Kind::record) {
    return next;
  }
  const auto is_length = [&](std::size_t index) {
    if (index >= all.size() || all[index].type->kind != Type::Kind::integer) return false;
    return names_size(name_at(index)) || (element.kind != Type::Kind::character && names_count(name_at(index)));
  };
  for (std::size_t index = 0; index < all.size() && name.size() > 1; ++index) {
    if (is_length(index) && holds(name_at(index), name)) return index;
  }
  // A pointer to a struct or a handle is mostly to one, as in resize(Table* table, size_t size).
  const bool is_handle = element.kind == Type::Kind::pointer && element.target().kind != Type::Kind::character;
  if ((element.kind == Type::Kind::record || is_handle) && !name.ends_with('s') &&
      !contains_any(name, {"array", "data", "vec"}))
    return std::nullopt;
  if (is_length(next)) return next;
  const bool is_taken = place >= 2 && all[place - 2].type->kind == Type::Kind::pointer;
  return place > 0 && !is_taken && is_length(place - 1) ? std::optional(place - 1) : std::nullopt;
}

}  // namespace cordon
