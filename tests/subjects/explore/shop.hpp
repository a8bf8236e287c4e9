// A C++ library for cordon explore. The comments name its bugs; all else is correct.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace shop {

enum class Size { small, large };

struct Line {
  std::string item;
  Size size;
  int cents;
};

class Price {
 public:
  virtual ~Price() = default;
  [[nodiscard]] virtual int cents() const = 0;
};

class Printer {
 public:
  virtual ~Printer() = default;
  virtual void print(const std::string& text) = 0;
};

std::unique_ptr<Price> make_price(int cents);

class Till {
 public:
  explicit Till(const std::string& name);  // throws for an empty name
  Till(const Till&) = delete;
  ~Till();  // bug: aborts after a refund that threw

  void ring(const Price& price);
  void ring(int cents);
  void ring(std::unique_ptr<Price> price);
  void refund();
  void each(const std::function<bool(int)>& visit) const;
  void print(Printer& printer) const;

 private:
  void give_up();

  std::vector<int> sales_;
  bool is_refunding_ = false;
};

// Bug: divides by the cents of a large line.
int share(const std::vector<Line>& lines);
// Bug: reads the limit without checking that there is one.
bool exceeds(const std::map<std::string, int>& stock, std::optional<int> limit, int& total);

// Bug: divides by zero.
inline unsigned per_head(unsigned cents, unsigned heads) { return cents / heads; }

template <typename Number>
Number twice(Number number) {
  return number + number;
}

}  // namespace shop
