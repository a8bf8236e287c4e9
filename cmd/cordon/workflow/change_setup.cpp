#include "workflow/change_setup.hpp"

#include <fmt/format.h>

#include "history/input_records.hpp"
#include "results/changes.hpp"

namespace cordon {
namespace {

InputRecords stored_records(Preparation& tests) {
  if (std::error_code unreadable; !exists(tests.state_folder / store_name, unreadable)) return {};
  try {
    if (tests.store) return read_input_records(*tests.store, tests.options.variant, tests.entries);
    Database store = open_store_to_read(tests.state_folder);
    return read_input_records(store, tests.options.variant, tests.entries);
  } catch (const StoreError& error) {
    tests.options.notices.push_back(
        fmt::format("--changed leaves nothing out, since the history cannot be read: {}", error.what()));
    return {};
  }
}

}  // namespace

std::shared_ptr<Changes> load_changes(const Arguments& arguments, Preparation& tests) {
  if (!arguments.uses_history || !(arguments.only_changed || arguments.records_inputs)) return nullptr;
  if (tests.options.is_remote()) {
    tests.options.notices.emplace_back(
        "the files of other machines cannot be compared, so every case counts as changed");
    return nullptr;
  }
  InputRecords records = arguments.only_changed ? stored_records(tests) : InputRecords();
  // A resumed run counts its own results as results, and not as unchanged.
  for (auto& [suite, by_name] : records)
    std::erase_if(by_name, [&](const auto& one) { return one.second.run == arguments.resumed_run; });
  return std::make_shared<Changes>(
      std::move(records), CaseSettings(tests.options, tests.ignored_variables, tests.config_files), tests.entries);
}

}  // namespace cordon
