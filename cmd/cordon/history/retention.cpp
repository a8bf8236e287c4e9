#include "history/retention.hpp"

#include <vector>

namespace cordon {

void delete_old_runs(Database& database, const Retention& retention, RunId current) {
  // A run that has not finished may still be going on.
  constexpr auto longest_run = std::chrono::hours(24);
  const auto now = std::chrono::system_clock::now();
  const RunId last_forgotten =
      database.run("SELECT max(id) FROM runs WHERE started < ? AND id < ?", stored_time(now - retention.age), current);
  const std::vector<RunId> dropped = database.numbers(
      "SELECT id FROM (SELECT id, started, duration, sum(bytes) OVER (ORDER BY id DESC) AS total,"
      " row_number() OVER (PARTITION BY variant ORDER BY id DESC) AS rank FROM runs WHERE bytes IS NOT NULL)"
      " WHERE id < ? AND (id <= ? OR ((rank > ? OR total > ?) AND (duration IS NOT NULL OR started < ?)))",
      current, last_forgotten, retention.runs, retention.bytes, stored_time(now - longest_run));
  for (const RunId run : dropped) {
    database.run("DELETE FROM attempts WHERE id >= ? AND id < ?", first_row_of(run), first_row_of(run + 1));
    database.run("DELETE FROM processes WHERE id >= ? AND id < ?", first_row_of(run), first_row_of(run + 1));
    database.run("DELETE FROM run_suites WHERE run = ?", run);
    database.run("UPDATE runs SET bytes = NULL WHERE id = ?", run);
  }
  if (last_forgotten == 0) return;
  database.run("DELETE FROM runs WHERE id <= ?", last_forgotten);
  database.run("DELETE FROM cases WHERE last_run <= ?", last_forgotten);
  database.run("DELETE FROM input_records WHERE run <= ?", last_forgotten);
  database.run("DELETE FROM sightings WHERE last_run <= ?", last_forgotten);
  database.run(
      "DELETE FROM buckets WHERE (variant, id) NOT IN"
      " (SELECT variant, bucket FROM sightings JOIN suites ON suite = id)");
}

}  // namespace cordon
