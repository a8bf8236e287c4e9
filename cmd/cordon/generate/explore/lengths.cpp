#include "generate/explore/lengths.hpp"

#include <algorithm>

#include "isolation/text.hpp"

namespace cordon::exploring {
namespace {

// For a number that may measure a buffer. Its square still fits in the room that such a buffer gets.
constexpr std::uint64_t largest_extent = 8;

bool may_be_extent(const Shape& shape) {
  if (shape.kind != Shape::Kind::integer || shape.type->kind != Type::Kind::integer) return false;
  return contains_any(lower_case(shape.name), {"len", "size", "count", "bytes", "nmemb", "nelem", "offset"}) ||
         has_word(shape.name, {"cap",    "capacity", "cols",  "columns", "dim",  "end", "h",    "head",
                               "height", "idx",      "index", "n",       "num",  "off", "pos",  "rows",
                               "start",  "stride",   "tail",  "top",     "used", "w",   "width"});
}

}  // namespace

std::vector<std::optional<std::size_t>> lengths_among(std::span<const NamedType> all) {
  std::vector<std::optional<std::size_t>> lengths;
  // In bounds(const char** begin, const char** end), both may be results.
  const auto may_be_result = [](const Type& type) {
    return is_pointer(type) && !type.has_const_target && is_pointer(type.target());
  };
  for (std::size_t place = 0; place < all.size(); ++place) {
    const std::optional<std::size_t> length = length_of(all, place);
    lengths.push_back(length && may_be_result(*all[*length].type) ? std::nullopt : length);
  }
  return lengths;
}

void link_lengths(std::vector<Shape>& shapes, const std::vector<std::optional<std::size_t>>& lengths) {
  const auto is_buffer = [](const Shape& one) {
    return is_pointer(*one.type) && (one.kind == Shape::Kind::bytes || one.kind == Shape::Kind::buffer);
  };
  for (std::size_t place = 0; place < shapes.size(); ++place) {
    if (!is_buffer(shapes[place]) || !lengths[place]) continue;
    Shape& length = shapes[*lengths[place]];
    if (length.kind == Shape::Kind::length) {
      // It counts two buffers.
      shapes[length.buffer_place].has_length = false;
      length.kind = Shape::Kind::integer;
    } else if (length.kind != Shape::Kind::handle) {
      length = {Shape::Kind::length, length.name, length.declared, length.type};
      length.buffer_place = place;
      shapes[place].has_length = true;
    }
  }
  const bool has_extent = std::ranges::any_of(shapes, may_be_extent);
  const bool has_length = std::ranges::any_of(shapes, &Shape::has_length);
  std::optional<std::uint64_t> limit;
  for (Shape& one : shapes) {
    if (one.type->kind == Type::Kind::array) limit = std::min(limit.value_or(longest_array), one.type->count - 1);
    if (!is_buffer(one)) continue;
    const bool ends_itself =
        one.kind == Shape::Kind::bytes ? one.is_text && one.is_const : is_record(one.type->target());
    // A length may count a second buffer too, as in compare(left, right, length).
    one.is_guarded = has_extent || (!one.has_length && (!ends_itself || (has_length && one.is_text)));
    if (one.is_guarded && !ends_itself) limit = std::min(limit.value_or(largest_extent), largest_extent);
  }
  for (Shape& one : shapes) {
    if (may_be_extent(one)) one.limit = limit;
    if (one.kind == Shape::Kind::buffer && may_be_extent(one.parts[0])) one.parts[0].limit = largest_extent;
  }
}

}  // namespace cordon::exploring
