#include "generate/explore/batch.hpp"

#include <bit>
#include <cstring>

#include "base/append.hpp"
#include "base/quantities.hpp"
#include "base/text.hpp"

namespace cordon::exploring {
namespace {

using Words = std::vector<std::uint64_t>;

void encode_bytes(Words& words, const std::string& bytes, std::size_t room) {
  append(words, {std::max<std::size_t>(room, 1), bytes.size()});
  const std::size_t start = words.size();
  words.resize(start + (bytes.size() + 7) / 8);
  std::memcpy(words.data() + start, bytes.data(), bytes.size());
}

// `shapes` repeats, if there are more data.
void encode_data(Words& words, const std::vector<Shape>& shapes, const std::vector<Datum>& data) {
  for (std::size_t place = 0; place < data.size(); ++place) {
    const Shape& shape = shapes[place % shapes.size()];
    const Datum& datum = data[place];
    if (may_be_null(shape)) words.push_back(datum.is_null ? 0 : 1);
    if (datum.is_null) continue;
    switch (shape.kind) {
      case Shape::Kind::integer:
      case Shape::Kind::handle: words.push_back(static_cast<std::uint64_t>(datum.number)); break;
      case Shape::Kind::real: words.push_back(std::bit_cast<std::uint64_t>(datum.real)); break;
      case Shape::Kind::length:
        words.push_back(element_count(shapes[shape.buffer_place], data[shape.buffer_place]));
        break;
      case Shape::Kind::string:
      case Shape::Kind::stream: encode_bytes(words, datum.bytes, datum.bytes.size() + 1); break;
      case Shape::Kind::bytes:
        encode_bytes(words, datum.bytes,
                     std::max(element_count(shape, datum), shape.is_text ? datum.bytes.size() + 1 : 0));
        break;
      case Shape::Kind::buffer:
      case Shape::Kind::list:
      case Shape::Kind::map:
      case Shape::Kind::optional:
      case Shape::Kind::owner: words.push_back(datum.items.size()); [[fallthrough]];
      default: encode_data(words, shape.parts, datum.items);
    }
  }
}

// A sequence and a step each begin with the number of their further words.
void encode_sequence(Words& words, const Api& api, const Sequence& sequence) {
  const std::size_t start = words.size();
  append(words, {0, sequence.has_extremes, sequence.destroys_objects, sequence.steps.size()});
  for (const Step& step : sequence.steps) {
    const std::size_t step_start = words.size();
    const std::vector<std::size_t> handles = handles_of(api, step);
    words.insert(words.end(), {0, step.id, step.operation, handles.size()});
    words.insert(words.end(), handles.begin(), handles.end());
    encode_data(words, api.operations[step.operation].parameters, step.arguments);
    words[step_start] = words.size() - step_start - 1;
  }
  words[start] = words.size() - start - 1;
}

}  // namespace

std::string encode_batch(const Api& api, std::span<const Sequence> sequences, const BatchRules& rules) {
  const Trial wanted = rules.stops_at != nullptr ? *rules.stops_at : Trial();
  Words words{rules.forks,
              rules.stops_at != nullptr,
              static_cast<std::uint64_t>(wanted.signal),
              wanted.site,
              static_cast<std::uint64_t>(rules.sequence_time.count()),
              static_cast<std::uint64_t>(rules.batch_time.count()),
              rules.memory,
              api.operations.size(),
              sequences.size()};
  const std::size_t header_size = words.size();
  append(words, rules.hangs);
  words.resize(header_size + 2 * api.operations.size());
  for (const Sequence& sequence : sequences) encode_sequence(words, api, sequence);
  return {reinterpret_cast<const char*>(words.data()), words.size() * sizeof(std::uint64_t)};
}

std::vector<Trial> decode_trials(std::string_view output) {
  std::vector<Trial> trials;
  for (const std::string_view line : lines_of(output)) {
    // The library may print as it is loaded.
    const std::vector<std::string> words =
        line.starts_with("cordon-trial ") ? split(line, " ") : std::vector<std::string>();
    if (words.size() != 7) continue;
    trials.push_back({.end = Trial::End{words[1][0]},
                      .was_slow = words[2] == "1",
                      .signal = number_from<int>(words[3]).value_or(0),
                      .site = number_from<std::uint64_t>(words[4]).value_or(0),
                      .calls = words[6],
                      .operation = number_from<std::size_t>(words[5]).value_or(0)});
  }
  return trials;
}

}  // namespace cordon::exploring
