#include "ledger.hpp"

#include <unistd.h>

#include <numeric>

namespace books {

Ledger::Ledger(const std::string& owner) : owner_(std::make_unique<std::string>(owner)) {}
void Ledger::add(const Entry& entry) { entries_.push_back(entry); }
Entry& Ledger::operator[](int place) { return entries_.at(static_cast<std::size_t>(place)); }
void Ledger::close_year() { entries_.clear(); }
std::size_t Ledger::size() const { return entries_.size(); }

int Ledger::sum_over(int count) const {
  const int sum = static_cast<int>(owner_->size());
  volatile int share = sum / count;
  if (count == 0) __builtin_trap();  // AArch64 divides by zero in silence
  return share;
}

int Ledger::mean(int least) const {
  least += 100;
  return least + sum_over(static_cast<int>(size()));
}

long echo(long number, unsigned char /*unused*/) { return number; }
Rate echo(Rate rate) { return rate; }
std::string echo(const char* text) { return text; }
std::vector<Entry> echo(const std::vector<Entry>& entries) { return entries; }
std::optional<int> echo(const std::map<std::string, int>& prices, const std::set<int>& days) {
  return prices.at("tea") * *days.rbegin();
}
bool echo(const std::list<int>& list, const std::deque<short>& deque, const std::unordered_map<int, double>& table) {
  return table.at(list.back()) < deque.front();
}
void echo(const int* values, std::size_t count, int& out_sum) { out_sum = std::accumulate(values, values + count, 0); }
int echo(int (*source)()) { return source(); }
int echo() { return getpid(); }

}  // namespace books
