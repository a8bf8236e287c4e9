// The history's records for --changed. Everything throws StoreError.
#pragma once

#include <set>
#include <span>

#include "history/packed_columns.hpp"
#include "model/entry.hpp"
#include "model/input_record.hpp"

namespace cordon {

InputRecords read_input_records(Database& database, const std::string& variant, std::span<const Entry> entries);

// Both functions need a transaction.
class InputRecordWriter {
 public:
  explicit InputRecordWriter(Database& database) : database_(database) {}

  // For each case of every run: a fault spoils the case's record, even in a run that records nothing.
  void write(std::int64_t suite, const CaseResult& result, const CaseOutcome& outcome);
  void delete_unused_lists();

 private:
  std::int64_t id_of(const InputList& list);

  Database& database_;
  std::set<std::int64_t> stored_lists_;
};

}  // namespace cordon
