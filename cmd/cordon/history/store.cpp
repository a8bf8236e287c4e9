#include "history/store.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <array>

#include "isolation/descriptor.hpp"

namespace cordon {
namespace {

namespace fs = std::filesystem;

constexpr std::int64_t application_id = 0x43'52'44'4e;  // "CRDN"

// Script N turns format N into format N + 1. A released script never changes: add another. Times are nanoseconds,
// from 1970 for a date. A `details` column holds a JSON object, or nothing; a new key in one needs no new format.
constexpr std::array migrations{R"sql(
CREATE TABLE runs (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  variant TEXT NOT NULL,
  started INTEGER NOT NULL,
  duration INTEGER,        -- NULL until it finishes
  bytes INTEGER,           -- of its results, roughly; NULL once they are dropped
  folder BLOB NOT NULL,    -- where cordon was started; it may be relative to this file's
  words BLOB NOT NULL,     -- packed; those after `cordon run`
  details TEXT NOT NULL);
CREATE TABLE suites (
  id INTEGER PRIMARY KEY,
  variant TEXT NOT NULL,
  name TEXT NOT NULL,
  UNIQUE (variant, name));
CREATE TABLE run_suites (
  run INTEGER NOT NULL,
  suite INTEGER NOT NULL,
  framework TEXT NOT NULL,
  place INTEGER,           -- this and the rest are NULL until the run finishes
  filtered_out INTEGER,
  names BLOB,              -- packed; of its cases, in declaration order
  PRIMARY KEY (run, suite));
CREATE TABLE attempts (
  id INTEGER PRIMARY KEY,  -- run * 2^32 + a count; a case's attempts are adjacent
  suite INTEGER NOT NULL,
  name TEXT NOT NULL,
  number INTEGER NOT NULL, -- from 0
  decides INTEGER NOT NULL,
  file TEXT NOT NULL,
  line INTEGER NOT NULL,
  case_details TEXT NOT NULL,
  status TEXT NOT NULL,
  cause TEXT NOT NULL,
  stage TEXT NOT NULL,
  bucket TEXT NOT NULL,
  slot INTEGER NOT NULL,
  started INTEGER NOT NULL,
  duration INTEGER NOT NULL,
  launch TEXT NOT NULL,
  launch_reason TEXT NOT NULL,
  details TEXT NOT NULL,
  message BLOB NOT NULL,
  stdout BLOB NOT NULL,
  stderr BLOB NOT NULL,
  peak_memory INTEGER NOT NULL,
  cpu_time INTEGER NOT NULL);
CREATE TABLE processes (   -- that ran several cases
  id INTEGER PRIMARY KEY,  -- run * 2^32 + a count
  suite INTEGER NOT NULL,
  names BLOB NOT NULL);    -- packed; in the order in which they started
CREATE TABLE cases (
  suite INTEGER NOT NULL,
  name TEXT NOT NULL,
  last_run INTEGER NOT NULL,
  absent INTEGER NOT NULL, -- from a later run of its whole suite
  outcomes BLOB NOT NULL,  -- packed; the latest first
  peak_memory INTEGER NOT NULL, -- in the last run that measured it
  PRIMARY KEY (suite, name)) WITHOUT ROWID;
CREATE TABLE buckets (
  variant TEXT NOT NULL,
  id TEXT NOT NULL,
  first_run INTEGER NOT NULL,
  first_seen INTEGER NOT NULL,
  diagnosis TEXT NOT NULL,
  place TEXT NOT NULL,
  PRIMARY KEY (variant, id)) WITHOUT ROWID;
CREATE TABLE sightings (
  bucket TEXT NOT NULL,
  suite INTEGER NOT NULL,
  name TEXT NOT NULL,
  last_run INTEGER NOT NULL,
  PRIMARY KEY (bucket, suite, name)) WITHOUT ROWID;
)sql",
                                R"sql(
CREATE TABLE input_lists (
  id INTEGER PRIMARY KEY,  -- a hash of the list
  inputs BLOB NOT NULL);   -- packed as isolation/inputs/input.hpp says
CREATE TABLE input_records (
  suite INTEGER NOT NULL,
  name TEXT NOT NULL,
  is_program INTEGER NOT NULL, -- it stands for all the cases of a self-listing program
  cases INTEGER NOT NULL,
  run INTEGER NOT NULL,
  settings INTEGER NOT NULL,   -- this and the next two are input_lists
  startup INTEGER NOT NULL,
  own INTEGER NOT NULL,
  selector INTEGER NOT NULL,   -- a hash of what picks the case from its program
  doubt TEXT NOT NULL,         -- why the case runs even if none of those has changed
  PRIMARY KEY (suite, name)) WITHOUT ROWID;
CREATE INDEX input_records_of_programs ON input_records (suite) WHERE is_program;
)sql"};
constexpr auto current_format = static_cast<std::int64_t>(migrations.size());

// Zero for an empty file.
std::int64_t format_of(Database& database) {
  Rows header = database.query(
      "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_master)"
      " FROM pragma_application_id, pragma_user_version");
  header.next();
  const std::int64_t format = header.number(1);
  if (header.number(0) == 0 && format == 0 && header.number(2) == 0) return 0;
  if (header.number(0) != application_id || format <= 0) throw StoreError("it is a database of another program");
  if (format > current_format) {
    throw StoreError(
        fmt::format("a newer cordon wrote it, in format {}, and this one knows format {}", format, current_format));
  }
  return format;
}

void bring_up_to_date(Database& database) {
  if (format_of(database) == current_format) return;
  database.use_write_ahead_log();
  database.transact([&] {
    // Another run may have come first.
    for (std::int64_t format = format_of(database); format < current_format; ++format) {
      database.run_script(migrations.at(static_cast<std::size_t>(format)));
    }
    database.run_script(
        fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {}", application_id, current_format));
  });
}

bool is_writable(const fs::path& folder) {
  const bool file_allows = access((folder / store_name).c_str(), W_OK) == 0 || errno == ENOENT;
  return file_allows && access(folder.c_str(), W_OK) == 0;
}

// A folder that holds the user's own files is not hidden as a whole.
void hide_from_git(const fs::path& folder) {
  std::error_code unreadable;
  const bool is_ours = folder.filename() == state_folder_name || is_empty(folder, unreadable);
  const Descriptor file(open((folder / ".gitignore").c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  if (file) write_all(file.get(), is_ours ? "*\n" : fmt::format("/.gitignore\n/{}*\n", store_name));
}

}  // namespace

Database open_store_to_write(const fs::path& folder) {
  std::error_code error;
  create_directories(folder, error);
  if (error) throw StoreError("its folder cannot be made: " + error.message());
  if (!is_writable(folder)) throw StoreError("it is read-only");
  hide_from_git(folder);
  Database database(folder / store_name, Database::Access::create);
  // With a write-ahead log, this waits for the disk only at checkpoints, and a power cut still leaves the file whole.
  database.run_script("PRAGMA synchronous = NORMAL; PRAGMA secure_delete = OFF");
  bring_up_to_date(database);
  return database;
}

std::optional<Descriptor> claim_run(const fs::path& folder, RunId run) {
  Descriptor file(open((folder / fmt::format("{}-runs", store_name)).c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666));
  const struct flock byte { .l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = run, .l_len = 1 };
  if (fcntl(file.get(), F_OFD_SETLK, &byte) != 0 && errno == EAGAIN) return std::nullopt;
  return file;
}

Database open_store_to_read(const fs::path& folder) {
  // SQLite makes its log's files even to read, unless it is promised that nobody writes.
  std::error_code unreadable;
  const bool is_frozen = !is_writable(folder) && !exists(folder / fmt::format("{}-wal", store_name), unreadable);
  Database database(folder / store_name, is_frozen ? Database::Access::frozen : Database::Access::existing);
  // Later formats have only added tables, so an older store can be read as it is, even where it is read-only.
  if (format_of(database) == 0) bring_up_to_date(database);
  return database;
}

}  // namespace cordon
