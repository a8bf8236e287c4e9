#include "history/database.hpp"

#include <fmt/format.h>
#include <sqlite3.h>

#include <cstring>

namespace cordon {
namespace {

constexpr int lock_timeout_milliseconds = 10'000;

[[noreturn]] void fail(sqlite3* connection) {
  const char* const words = sqlite3_errmsg(connection);
  switch (sqlite3_errcode(connection)) {
    case SQLITE_NOTADB:
    case SQLITE_CORRUPT: throw StoreError(fmt::format("it is damaged ({}); remove its folder to start afresh", words));
    case SQLITE_READONLY: throw StoreError("it is read-only");
    case SQLITE_FULL: throw StoreError("its disk is full");
    case SQLITE_BUSY: throw StoreError("another program keeps it locked");
    case SQLITE_IOERR: throw StoreError(fmt::format("its disk is full or failing ({})", words));
    case SQLITE_CANTOPEN:
      throw StoreError(fmt::format("it cannot be opened ({})", std::strerror(sqlite3_system_errno(connection))));
    default: throw StoreError(words);
  }
}

void check(int code, sqlite3_stmt* statement) {
  if (code != SQLITE_OK) fail(sqlite3_db_handle(statement));
}

// A null pointer would be bound as NULL.
const char* start_of(std::string_view bytes) { return bytes.empty() ? "" : bytes.data(); }

std::string uri_of(const std::string& path) {
  std::string uri = "file:";
  for (const char byte : path) uri += fmt::format("%{:02x}", static_cast<unsigned char>(byte));
  return uri;
}

}  // namespace

Rows::~Rows() { sqlite3_reset(statement_); }

void Rows::bind(std::int64_t number) { check(sqlite3_bind_int64(statement_, ++bound_, number), statement_); }

void Rows::bind(std::string_view text) {
  check(sqlite3_bind_text64(statement_, ++bound_, start_of(text), text.size(), SQLITE_STATIC, SQLITE_UTF8), statement_);
}

void Rows::bind(Blob blob) {
  check(sqlite3_bind_blob64(statement_, ++bound_, start_of(blob.bytes), blob.bytes.size(), SQLITE_STATIC), statement_);
}

bool Rows::next() {
  const int code = sqlite3_step(statement_);
  if (code != SQLITE_ROW && code != SQLITE_DONE) fail(sqlite3_db_handle(statement_));
  return code == SQLITE_ROW;
}

bool Rows::is_null(int column) const { return sqlite3_column_type(statement_, column) == SQLITE_NULL; }

std::int64_t Rows::number(int column) const { return sqlite3_column_int64(statement_, column); }

std::string_view Rows::text(int column) const {
  const auto* const bytes = static_cast<const char*>(sqlite3_column_blob(statement_, column));
  return {bytes, static_cast<std::size_t>(sqlite3_column_bytes(statement_, column))};
}

void Database::Release::operator()(sqlite3* connection) const { sqlite3_close_v2(connection); }
void Database::Release::operator()(sqlite3_stmt* statement) const { sqlite3_finalize(statement); }

Database::Database(const std::string& path, Access access) {
  const std::string uri = uri_of(path) + (access == Access::frozen ? "?immutable=1" : "");
  const int mode = access == Access::frozen ? SQLITE_OPEN_READONLY : SQLITE_OPEN_READWRITE;
  const int flags = mode | (access == Access::create ? SQLITE_OPEN_CREATE : 0) | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX;
  sqlite3* connection = nullptr;
  const int code = sqlite3_open_v2(uri.c_str(), &connection, flags, nullptr);
  connection_.reset(connection);
  if (code != SQLITE_OK) fail(connection);
  sqlite3_busy_timeout(connection, lock_timeout_milliseconds);
}

sqlite3_stmt* Database::prepared(const char* sql) {
  auto& statement = statements_[sql];
  if (statement) return statement.get();
  sqlite3_stmt* made = nullptr;
  if (sqlite3_prepare_v2(connection_.get(), sql, -1, &made, nullptr) != SQLITE_OK) fail(connection_.get());
  statement.reset(made);
  return made;
}

bool Database::is_in_transaction() const { return sqlite3_get_autocommit(connection_.get()) == 0; }

void Database::run_script(const std::string& sql) {
  if (sqlite3_exec(connection_.get(), sql.c_str(), nullptr, nullptr, nullptr) != SQLITE_OK) fail(connection_.get());
}

// When two connections switch at once, one fails at once, in spite of SQLite's busy timeout.
void Database::use_write_ahead_log() {
  constexpr int pause_milliseconds = 5;
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::milliseconds(lock_timeout_milliseconds);
  for (;;) {
    const int code = sqlite3_exec(connection_.get(), "PRAGMA journal_mode = WAL", nullptr, nullptr, nullptr);
    if (code == SQLITE_OK) return;
    if (code != SQLITE_BUSY || std::chrono::steady_clock::now() > deadline) fail(connection_.get());
    sqlite3_sleep(pause_milliseconds);
  }
}

// Some errors have ended the transaction already, so this may fail.
void Database::roll_back() { sqlite3_exec(connection_.get(), "ROLLBACK", nullptr, nullptr, nullptr); }

}  // namespace cordon
