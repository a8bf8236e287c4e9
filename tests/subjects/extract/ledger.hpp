// A C++ library with bugs, for `cordon extract --test`.
#pragma once

#include <deque>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

namespace books {

enum class Side { debit, credit };

struct Entry {
  std::string text;
  Side side;
  int cents;
};

struct Rate {
  float factor;
  int places;
  double fee;
};

class Ledger {
 public:
  explicit Ledger(const std::string& owner);
  void add(const Entry& entry);
  Entry& operator[](int place);
  void close_year();
  [[nodiscard]] std::size_t size() const;
  // Divides by zero after close_year.
  [[nodiscard]] int mean(int least) const;

 private:
  [[nodiscard]] int sum_over(int count) const;

  std::unique_ptr<std::string> owner_;
  std::vector<Entry> entries_;
};

// A kind of argument and of result each.
long echo(long number, unsigned char /*unused*/);
Rate echo(Rate rate);
std::string echo(const char* text);
std::vector<Entry> echo(const std::vector<Entry>& entries);
std::optional<int> echo(const std::map<std::string, int>& prices, const std::set<int>& days);
bool echo(const std::list<int>& list, const std::deque<short>& deque, const std::unordered_map<int, double>& table);
void echo(const int* values, std::size_t count, int& out_sum);
int echo(int (*source)());
// Its result differs from process to process.
int echo();

}  // namespace books
