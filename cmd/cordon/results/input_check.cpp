#include "results/input_check.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/append.hpp"

namespace cordon {

InputCheck::InputCheck(const InputRecords& records) {
  for (const auto& [suite, by_name] : records) {
    for (const auto& [name, record] : by_name) {
      for (const SharedList* const list : {&record.startup, &record.own}) lists_.try_emplace((*list)->id, *list);
    }
  }
}

SharedList InputCheck::keep(std::string packed) {
  const auto id = static_cast<std::int64_t>(short_hash(packed));
  SharedList& kept = lists_[id];
  if (!kept) kept = std::make_shared<const InputList>(InputList{id, std::move(packed)});
  return kept;
}

std::vector<Input> InputCheck::all_inputs() const {
  std::vector<Input> inputs;
  for (const auto& [id, list] : lists_) append(inputs, unpack_inputs(list->packed));
  return inputs;
}

const std::string& InputCheck::change_in(const InputList& list) {
  const auto [answer, is_new] = answers_.try_emplace(list.id);
  for (const Input& input : is_new ? unpack_inputs(list.packed) : std::vector<Input>()) {
    if (answer->second.empty()) answer->second = change_of(input);
  }
  return answer->second;
}

std::string InputCheck::change_of(const Input& input) {
  const std::string now = files_.of(input.use, std::string(input.name));
  if (now != input.state) {
    return fmt::format("{} {}", input.name,
                       now == missing_state           ? "is gone"
                       : input.state == missing_state ? "is new"
                                                      : "changed");
  }
  // In a full run, the reader would get the file fresh from this case.
  if (input.use == Use::written && has_stale_reader(input.name))
    return fmt::format("it writes {}, which another case needs again", input.name);
  return {};
}

bool InputCheck::has_stale_reader(std::string_view path) {
  if (!readers_) {
    std::set<Input> distinct;
    for (const auto& [id, list] : lists_) distinct.merge(inputs_not_written(*list));
    readers_.emplace();
    for (const Input& input : distinct) readers_->emplace(input.name, input);
  }
  const auto [first, last] = readers_->equal_range(path);
  return std::any_of(first, last, [&](const auto& reader) { return !change_of(reader.second).empty(); });
}

std::set<Input> inputs_not_written(const InputList& list) {
  const std::vector<Input> inputs = unpack_inputs(list.packed);
  std::set<std::string_view> written;
  for (const Input& input : inputs) {
    if (input.use == Use::written) written.insert(input.name);
  }
  std::set<Input> others(inputs.begin(), inputs.end());
  std::erase_if(others, [&](const Input& input) { return written.contains(input.name); });
  return others;
}

std::string changed_setting(const InputList& before, const InputList& now) {
  const std::vector<Input> old_settings = unpack_inputs(before.packed);
  const std::vector<Input> new_settings = unpack_inputs(now.packed);
  const auto [old_one, new_one] = std::ranges::mismatch(old_settings, new_settings);
  const bool is_gone =
      old_one != old_settings.end() && std::ranges::count(new_settings, old_one->name, &Input::name) == 0;
  return fmt::format("{} changed", is_gone || new_one == new_settings.end() ? old_one->name : new_one->name);
}

}  // namespace cordon
