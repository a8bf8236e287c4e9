// A sequence of calls with their arguments, and what came of running it. Plain data.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <tuple>
#include <vector>

#include "generate/explore/api.hpp"

namespace cordon::exploring {

// An argument, or a part of one. Its Shape says which members count. A length has none, since its buffer decides it.
struct Datum {
  __int128_t number = 0;  // an integer; the room in a buffer of bytes; or the id of the step that made a handle
  double real = 0;
  std::string bytes;
  std::vector<Datum> items;
  bool is_null = false;
};

struct Step {
  std::size_t id = 0;  // it stays when other steps are removed
  std::size_t operation = 0;
  std::vector<Datum> arguments;
};

inline constexpr std::size_t most_steps = 200;

struct Sequence {
  std::vector<Step> steps;
  bool has_extremes = false;     // it may have huge numbers
  bool destroys_objects = true;  // at its end, as the test would
};

struct Trial {
  // The letters here are those that the driver prints.
  enum class End : char { returned = 'r', fault = 'f', hang = 'h', exited = 'x', abandoned = 'a' };
  enum class Call : char { skipped = '-', returned = 'r', threw = 't', unfinished = 'u', destroying = 'd' };

  End end = End::returned;
  bool was_slow = false;
  int signal = 0;
  std::uint64_t site = 0;     // the same for faults at the same instruction
  std::string calls;          // a Call for each step
  std::size_t operation = 0;  // of the step that did not finish

  [[nodiscard]] Call call(std::size_t index) const { return index < calls.size() ? Call{calls[index]} : Call::skipped; }
  [[nodiscard]] bool is_fault() const { return end == End::fault || end == End::hang; }
  [[nodiscard]] bool is_in_destructor() const {
    return calls.find(static_cast<char>(Call::destroying)) != std::string::npos;
  }
  // A cheap stand-in for the bucket.
  [[nodiscard]] auto fingerprint() const { return std::tuple(end, signal, site, operation, is_in_destructor()); }
};

struct Example {
  Sequence sequence;
  Trial trial;
};

inline bool may_be_null(const Shape& shape) {
  const bool is_made_up =
      shape.kind == Shape::Kind::bytes || shape.kind == Shape::Kind::buffer || shape.kind == Shape::Kind::file;
  const bool is_handle = shape.kind == Shape::Kind::handle && shape.passing == Shape::Passing::as_pointer;
  return shape.type->kind == Type::Kind::pointer && (is_made_up || is_handle);
}

// What a length beside this buffer says. Text that the callee may write counts its final zero.
inline std::size_t element_count(const Shape& shape, const Datum& datum) {
  if (datum.is_null) return 0;
  if (shape.kind != Shape::Kind::bytes) return datum.items.size();
  return std::max(datum.bytes.size() + (shape.is_text && !shape.is_const ? 1 : 0),
                  static_cast<std::size_t>(datum.number));
}

// The shape of an item. A map's items are its keys and values in turn.
inline const Shape& part_for(const Shape& shape, std::size_t item) { return shape.parts[item % shape.parts.size()]; }

// Calls visit(shape, datum) for the datum and all that is inside it.
template <typename AnyDatum, typename Visit>
void visit_data(const Shape& shape, AnyDatum& datum, const Visit& visit) {
  visit(shape, datum);
  for (std::size_t item = 0; item < datum.items.size(); ++item)
    visit_data(part_for(shape, item), datum.items[item], visit);
}

template <typename AnyStep, typename Visit>
void visit_data(const Api& api, AnyStep& step, const Visit& visit) {
  const std::vector<Shape>& shapes = api.operations[step.operation].parameters;
  for (std::size_t place = 0; place < shapes.size(); ++place) visit_data(shapes[place], step.arguments[place], visit);
}

// The ids of the steps whose handles it takes.
inline std::vector<std::size_t> handles_of(const Api& api, const Step& step) {
  std::vector<std::size_t> ids;
  visit_data(api, step, [&](const Shape& shape, const Datum& datum) {
    if (shape.kind == Shape::Kind::handle && !datum.is_null) ids.push_back(static_cast<std::size_t>(datum.number));
  });
  return ids;
}

}  // namespace cordon::exploring
