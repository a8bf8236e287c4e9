// For --changed: leaves out the cases that cannot end differently, and gives the others a record of what they used.
#pragma once

#include <map>
#include <set>

#include "model/job.hpp"
#include "results/case_settings.hpp"
#include "results/input_check.hpp"

namespace cordon {

class Changes {
 public:
  Changes(InputRecords records, CaseSettings settings, std::span<const Entry> entries);

  // Forgets an earlier listing of the entry. With a reason, all its cases run.
  void restart(std::size_t entry, std::string why_forced);
  // Takes the unchanged cases out of the selection. If it `explains`, each other case gets a note that says why it
  // runs.
  void leave_out(std::size_t entry, const Entry& source, Selection& selection, bool explains);
  // Files may have changed.
  void look_again() { check_.forget_answers(); }
  // Returns those of the cases left out whose inputs have changed since.
  Selection take_back(std::size_t entry, const Entry& source);
  [[nodiscard]] std::size_t unchanged(std::size_t entry) const { return entries_[entry].unchanged; }

  // Gives each attempt of a process its record. `cases` has the store's index for each.
  void record(const Job& job, const EntryResults& results, std::span<const std::optional<std::uint32_t>> cases,
              Footprint footprint, std::span<std::optional<Attempt>> attempts);

  // For `watch`: the inputs of all records, and the lists on which this run's results rest.
  [[nodiscard]] std::vector<Input> all_inputs() const { return check_.all_inputs(); }
  [[nodiscard]] const std::set<SharedList>& current_lists() const { return current_; }

 private:
  struct OfEntry {
    // Those that it follows and shares a TMPDIR with. What they leave there is not recorded, so their inputs are its
    // own.
    std::set<std::size_t> providers;
    std::string provided_by;    // their commands, as packed settings
    std::set<SharedList> used;  // by its processes in this run
    std::string why_forced;
    bool is_unit = false;  // its cases run all or none
    std::map<const Policy*, SharedList> settings;
    Selection left_out;
    std::size_t unchanged = 0;
  };

  [[nodiscard]] const InputRecord* record_of(const Entry& source, const CaseRecord& one) const;
  std::string why_run(const OfEntry& entry, const InputRecord* record, const CaseRecord& one);
  void add_provided_inputs(const OfEntry& entry, Footprint& footprint) const;
  void divide(OfEntry& entry, const Entry& source, Selection& selection, bool explains);

  InputRecords records_;
  CaseSettings settings_;
  InputCheck check_{records_};
  std::vector<OfEntry> entries_;
  std::set<SharedList> current_;
};

}  // namespace cordon
