#include "history/input_records.hpp"

namespace cordon {

InputRecords read_input_records(Database& database, const std::string& variant, std::span<const Entry> entries) {
  InputRecords records;
  // Reading leaves a store of format 1 as it is.
  if (database.run("SELECT count(*) FROM sqlite_master WHERE name = 'input_records'") == 0) return records;
  std::unordered_map<std::int64_t, SharedList> lists;
  const auto list_of = [&](std::int64_t id) {
    const auto [place, is_new] = lists.try_emplace(id);
    if (!is_new) return place->second;
    if (Rows row = database.query("SELECT inputs FROM input_lists WHERE id = ?", id); row.next())
      place->second = std::make_shared<const InputList>(InputList{id, std::string(row.text(0))});
    return place->second;
  };
  for (const Entry& entry : entries) {
    const auto [suite, is_new] = records.try_emplace(entry.reported_suite());
    if (!is_new) continue;
    Rows rows = database.query(
        "SELECT input_records.name, settings, startup, own, doubt, cases, run, selector FROM suites JOIN input_records"
        " ON suite = suites.id WHERE variant = ? AND suites.name = ?",
        variant, suite->first);
    while (rows.next()) {
      InputRecord record{.settings = list_of(rows.number(1)),
                         .startup = list_of(rows.number(2)),
                         .own = list_of(rows.number(3)),
                         .selector = rows.number(7),
                         .doubt = std::string(rows.text(4)),
                         .cases = static_cast<std::uint32_t>(rows.number(5)),
                         .run = rows.number(6)};
      // A run that ended at the same time may have deleted a list.
      if (record.settings && record.startup && record.own) suite->second.emplace(rows.text(0), std::move(record));
    }
  }
  return records;
}

std::int64_t InputRecordWriter::id_of(const InputList& list) {
  if (stored_lists_.insert(list.id).second)
    database_.run("INSERT OR IGNORE INTO input_lists (id, inputs) VALUES (?, ?)", list.id, Blob{list.packed});
  return list.id;
}

void InputRecordWriter::write(std::int64_t suite, const CaseResult& result, const CaseOutcome& outcome) {
  const std::string_view fault = is_bad(outcome.status)          ? "it did not pass"
                                 : outcome.mixed || result.flaky ? "it was flaky"
                                 : result.is_provisional         ? "its run was cut short"
                                                                 : "";
  if (const InputRecord* const record = result.attempt().inputs.get()) {
    const bool is_program = !record->program.empty();
    database_.run(
        "REPLACE INTO input_records (suite, name, is_program, cases, run, settings, startup, own, selector, doubt)"
        " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        suite, is_program ? record->program : result.name, is_program, record->cases, outcome.run,
        id_of(*record->settings), id_of(*record->startup), id_of(*record->own), record->selector,
        fault.empty() ? std::string_view(record->doubt) : fault);
  } else if (outcome.is_fault() || outcome.mixed) {
    database_.run("UPDATE input_records SET doubt = ? WHERE suite = ? AND name = ?", fault, suite, result.name);
    database_.run("UPDATE input_records SET doubt = ? WHERE suite = ? AND is_program", fault, suite);
  }
}

void InputRecordWriter::delete_unused_lists() {
  if (stored_lists_.empty()) return;
  database_.run(
      "DELETE FROM input_lists WHERE id NOT IN"
      " (SELECT settings FROM input_records UNION SELECT startup FROM input_records UNION SELECT own FROM "
      "input_records)");
}

}  // namespace cordon
