#include "generate/explore/shrinker.hpp"

#include <cmath>

#include "generate/explore/ownership.hpp"

namespace cordon::exploring {
namespace {

constexpr std::size_t most_candidates = 64;
constexpr std::size_t most_single_removals = 16;

// 0, 1, -1, 2, -2 and so on.
__int128_t complexity_of(__int128_t number) { return number < 0 ? -2 * number : 2 * number - 1; }

// What remains when parts are cut out, from the largest cut to the smallest.
template <typename Items>
std::vector<Items> cuts_of(const Items& items, std::size_t unit) {
  std::vector<Items> cuts;
  for (std::size_t size = items.size() / unit; size > 0; size /= 2) {
    for (std::size_t end = items.size(), tries = 0; end >= size * unit && tries < most_single_removals;
         end -= size * unit, ++tries) {
      Items& rest = cuts.emplace_back(items);
      rest.erase(rest.begin() + static_cast<std::ptrdiff_t>(end - size * unit),
                 rest.begin() + static_cast<std::ptrdiff_t>(end));
    }
  }
  return cuts;
}

std::vector<__int128_t> simpler_numbers(const Shape& shape, __int128_t number) {
  std::vector<__int128_t> numbers;
  if (shape.type->kind == Type::Kind::enumeration) {
    const std::vector<Type::Enumerator>& all = shape.type->enumerators;
    if (!all.empty() && shape.type->enumerator_for(number) != all.data())
      numbers.push_back(static_cast<std::int64_t>(all[0].bits));
    return numbers;
  }
  if (shape.type->kind == Type::Kind::character) return number == 'a' ? numbers : std::vector<__int128_t>{'a'};
  for (const int other : {0, 1, -1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 16, 17, 32, 33, 64, 65, 100, 128, 256, 1000, 65536}) {
    const bool is_allowed = other >= 0 || (shape.type->is_signed && !shape.limit);
    if (is_allowed && complexity_of(other) < complexity_of(number)) numbers.push_back(other);
  }
  return numbers;
}

std::vector<Datum> simpler_data(const Shape& shape, const Datum& datum) {
  std::vector<Datum> simpler;
  const auto copy = [&]() -> Datum& { return simpler.emplace_back(datum); };
  if (shape.kind == Shape::Kind::integer) {
    for (const __int128_t number : simpler_numbers(shape, datum.number)) copy().number = number;
  }
  if (shape.kind == Shape::Kind::real && (datum.real != 0 || std::signbit(datum.real))) {
    copy().real = 0;
    if (datum.real != 1) copy().real = 1;
  }
  for (const int room : {0, 4, 16}) {
    if (shape.kind == Shape::Kind::bytes && room < datum.number) copy().number = room;
  }
  for (std::string& bytes : cuts_of(datum.bytes, 1)) {
    // The written test runs outside the sandbox.
    if (!bytes.starts_with('/') && bytes.find("..") == std::string::npos) copy().bytes = std::move(bytes);
  }
  const char plain = shape.kind == Shape::Kind::bytes && !shape.is_text ? '\0' : 'a';
  if (datum.bytes.find_first_not_of(plain) != std::string::npos) copy().bytes.assign(datum.bytes.size(), plain);
  if (shape.kind == Shape::Kind::record || shape.kind == Shape::Kind::array || shape.kind == Shape::Kind::owner)
    return simpler;
  for (std::vector<Datum>& items : cuts_of(datum.items, shape.kind == Shape::Kind::map ? 2 : 1)) {
    if (!items.empty() || shape.kind != Shape::Kind::buffer || shape.has_length) copy().items = std::move(items);
  }
  return simpler;
}

}  // namespace

Example without_idle_steps(Example example) {
  Example rest{{{}, example.sequence.has_extremes, example.trial.is_in_destructor()}, example.trial};
  rest.trial.calls.clear();
  for (std::size_t index = 0; index < example.sequence.steps.size(); ++index) {
    if (example.trial.call(index) == Trial::Call::skipped) continue;
    rest.sequence.steps.push_back(std::move(example.sequence.steps[index]));
    rest.trial.calls += example.trial.calls[index];
  }
  return rest;
}

std::vector<std::pair<const Shape*, Datum*>> Shrinker::data_of(Sequence& sequence) const {
  std::vector<std::pair<const Shape*, Datum*>> all;
  for (Step& step : sequence.steps)
    visit_data(api_, step, [&](const Shape& shape, Datum& datum) { all.emplace_back(&shape, &datum); });
  return all;
}

std::optional<std::size_t> Shrinker::adopt_first(Example& example, std::span<const Sequence> candidates) {
  for (std::size_t done = 0; done < candidates.size() && std::chrono::steady_clock::now() < deadline_;) {
    const std::vector<Trial> trials = runner_.run_until(candidates.subspan(done), example.trial);
    done += std::max<std::size_t>(trials.size(), 1);
    if (trials.empty() || trials.back().fingerprint() != example.trial.fingerprint()) continue;
    example = without_idle_steps({candidates[done - 1], trials.back()});
    return done - 1;
  }
  return std::nullopt;
}

// The driver skips a step that has lost one of its handles.
void Shrinker::remove_steps(Example& example) {
  std::vector<Sequence> candidates;
  do {
    candidates.clear();
    const std::vector<Step>& steps = example.sequence.steps;
    const auto add_without = [&](const auto& is_removed) {
      Sequence shorter{{}, example.sequence.has_extremes, example.sequence.destroys_objects};
      for (std::size_t index = 0; index < steps.size(); ++index) {
        if (!is_removed(index) || api_.operations[steps[index].operation].starts_library())
          shorter.steps.push_back(steps[index]);
      }
      if (!shorter.steps.empty() && shorter.steps.size() < steps.size()) candidates.push_back(std::move(shorter));
    };
    // Often the last call needs only the makers of its handles.
    std::set<std::size_t> needed{steps.back().id};
    for (auto step = steps.rbegin(); step != steps.rend(); ++step) {
      for (const std::size_t id : needed.contains(step->id) ? handles_of(api_, *step) : std::vector<std::size_t>())
        needed.insert(id);
    }
    add_without([&](std::size_t index) { return !needed.contains(steps[index].id); });
    for (std::size_t size = steps.size() / 2; size > 0; size /= 2) {
      for (std::size_t start = 0; start < steps.size(); start += size)
        add_without([&](std::size_t index) { return index >= start && index < start + size; });
    }
  } while (adopt_first(example, candidates));
}

void Shrinker::reuse_handles(Example& example) {
  std::vector<Sequence> candidates;
  do {
    candidates.clear();
    const std::vector<Step>& steps = example.sequence.steps;
    for (std::size_t later = steps.size(); later-- > 0 && candidates.size() < most_candidates;) {
      for (std::size_t earlier = 0; earlier < later && api_.operations[steps[later].operation].product; ++earlier) {
        if (!api_.operations[steps[earlier].operation].product) continue;
        Sequence changed = example.sequence;
        bool is_used = false;
        for (const auto& [shape, datum] : data_of(changed)) {
          if (shape->kind != Shape::Kind::handle || datum->is_null || datum->number != steps[later].id) continue;
          datum->number = steps[earlier].id;
          is_used = true;
        }
        if (is_used && follows_rules(api_, changed)) candidates.push_back(std::move(changed));
      }
    }
  } while (adopt_first(example, candidates));
}

void Shrinker::simplify_values(Example& example) {
  // Equal values may have to change together, as a key that is stored and then looked up.
  for (const bool changes_equals : {true, false}) {
    for (std::size_t place = 0; place < data_of(example.sequence).size();) {
      const auto data = data_of(example.sequence);
      std::vector<Sequence> candidates;
      std::vector<std::size_t> places;
      for (; place < data.size() && candidates.size() < most_candidates; ++place) {
        const Shape& shape = *data[place].first;
        const Datum& datum = *data[place].second;
        for (const Datum& simpler :
             changes_equals && !datum.items.empty() ? std::vector<Datum>() : simpler_data(shape, datum)) {
          const auto copies = data_of(candidates.emplace_back(example.sequence));
          places.push_back(place);
          for (std::size_t other = place + 1; changes_equals && other < copies.size(); ++other) {
            const Shape& its = *copies[other].first;
            Datum& twin = *copies[other].second;
            if (its.kind == shape.kind && its.type->name == shape.type->name && its.limit == shape.limit &&
                its.is_text == shape.is_text &&
                std::tie(twin.number, twin.real, twin.bytes) == std::tie(datum.number, datum.real, datum.bytes))
              twin = simpler;
          }
          *copies[place].second = simpler;
        }
      }
      if (const std::optional<std::size_t> adopted = adopt_first(example, candidates)) place = places[*adopted];
    }
  }
}

bool Shrinker::is_only_slow(const Example& hang) {
  Sequence varied = hang.sequence;
  for (const auto& [shape, datum] : data_of(varied)) {
    if (shape->kind != Shape::Kind::integer || shape->type->kind != Type::Kind::integer) continue;
    const __int128_t original = datum->number;
    const int sign = original < 0 ? -1 : 1;
    std::vector<Sequence> ladder;
    for (__int128_t size = 1; size < sign * original; size += size < 64 ? 1 : size / 4) {
      datum->number = sign * size;
      ladder.push_back(varied);
    }
    datum->number = original;
    if (ladder.empty()) continue;
    const auto is_slow = [](const Trial& trial) { return trial.was_slow && trial.end != Trial::End::hang; };
    if (std::ranges::any_of(runner_.run_until(ladder, hang.trial), is_slow)) return true;
  }
  return false;
}

}  // namespace cordon::exploring
