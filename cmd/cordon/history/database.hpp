// A small wrapper for SQLite, which closes its handles and turns its errors into exceptions.
#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

struct sqlite3;
struct sqlite3_stmt;

namespace cordon {

// Says what is wrong with the store, as in "it is damaged".
class StoreError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct Blob {
  std::string_view bytes;
};

// One execution of a statement. Text lasts until the next row.
class Rows {
 public:
  explicit Rows(sqlite3_stmt* statement) : statement_(statement) {}
  Rows(const Rows&) = delete;
  Rows& operator=(const Rows&) = delete;
  ~Rows();

  template <typename... Values>
  explicit Rows(sqlite3_stmt* statement, const Values&... values) : Rows(statement) {
    (bind(values), ...);
  }

  bool next();
  [[nodiscard]] bool is_null(int column) const;
  [[nodiscard]] std::int64_t number(int column) const;
  [[nodiscard]] std::string_view text(int column) const;

 private:
  void bind(std::int64_t number);
  void bind(std::string_view text);
  void bind(Blob blob);

  sqlite3_stmt* statement_;
  int bound_ = 0;
};

class Database {
 public:
  enum class Access : std::uint8_t { create, existing, frozen };

  Database(const std::string& path, Access access);

  // `sql` is a literal, and is prepared once. The values must outlive the rows.
  template <typename... Values>
  Rows query(const char* sql, const Values&... values) {
    return Rows(prepared(sql), values...);
  }

  // Returns the first column of the first row, or zero.
  template <typename... Values>
  std::int64_t run(const char* sql, const Values&... values) {
    Rows rows = query(sql, values...);
    const bool has_row = rows.next();
    const std::int64_t first = has_row ? rows.number(0) : 0;
    while (has_row && rows.next()) continue;
    return first;
  }

  // Returns the first column of every row.
  template <typename... Values>
  std::vector<std::int64_t> numbers(const char* sql, const Values&... values) {
    std::vector<std::int64_t> column;
    for (Rows rows = query(sql, values...); rows.next();) column.push_back(rows.number(0));
    return column;
  }

  void run_script(const std::string& sql);
  void use_write_ahead_log();
  [[nodiscard]] bool is_in_transaction() const;

  // All of `work` takes effect, or none of it. Without `commits`, the transaction stays open for the next call.
  template <typename Work>
  void transact(Work work, bool commits = true) {
    if (!is_in_transaction()) run("BEGIN IMMEDIATE");
    try {
      work();
      if (commits) run("COMMIT");
    } catch (...) {
      roll_back();
      throw;
    }
  }

 private:
  struct Release {
    void operator()(sqlite3* connection) const;
    void operator()(sqlite3_stmt* statement) const;
  };

  sqlite3_stmt* prepared(const char* sql);
  void roll_back();

  std::unique_ptr<sqlite3, Release> connection_;
  std::unordered_map<const char*, std::unique_ptr<sqlite3_stmt, Release>> statements_;
};

}  // namespace cordon
