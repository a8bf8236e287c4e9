#include "shop.hpp"

#include <algorithm>
#include <cstdlib>
#include <stdexcept>

namespace shop {
namespace {

class FixedPrice : public Price {
 public:
  explicit FixedPrice(int cents) : cents_(cents) {}
  [[nodiscard]] int cents() const override { return cents_; }

 private:
  int cents_;
};

}  // namespace

std::unique_ptr<Price> make_price(int cents) { return std::make_unique<FixedPrice>(cents); }

Till::Till(const std::string& name) {
  if (name.empty()) throw std::invalid_argument("no name");
}

Till::~Till() {
  if (is_refunding_) give_up();
}

void Till::ring(const Price& price) { ring(price.cents()); }
void Till::ring(int cents) { sales_.push_back(cents); }
void Till::ring(std::unique_ptr<Price> price) { ring(*price); }

void Till::refund() {
  is_refunding_ = true;
  if (sales_.empty()) throw std::logic_error("nothing was sold");
  sales_.pop_back();
  is_refunding_ = false;
}

void Till::each(const std::function<bool(int)>& visit) const { std::ranges::for_each(sales_, visit); }
void Till::print(Printer& printer) const { printer.print(std::to_string(sales_.size())); }
void Till::give_up() { std::abort(); }

int share(const std::vector<Line>& lines) {
  int total = 0;
  for (const Line& line : lines) total += line.size == Size::large ? 100 / line.cents : 1;
  return total;
}

bool exceeds(const std::map<std::string, int>& stock, std::optional<int> limit, int& total) {
  const int* const most = limit ? &*limit : nullptr;
  total = static_cast<int>(stock.size());
  return total > 1 && total > *most;
}

}  // namespace shop
