// The program of docs/triage.md: 200 crashes from three bugs, and a case that spoils a later one.
#include <gtest/gtest.h>

#include <cassert>
#include <vector>

struct Item {
  int cents = 0;
};

int tax_percent = 20;

const Item* find_item(int code) {
  static const Item pencil{50};
  return code < 20 ? &pencil : nullptr;
}

int price_of(int code) { return find_item(code)->cents; }

int share_of(int cents, int payers) noexcept { return std::vector<int>(payers, cents).at(0); }

int refund(int paid, int returned) {
  assert(returned <= paid);
  return paid - returned;
}

struct Basket : testing::TestWithParam<int> {};
TEST_P(Basket, Totals) { EXPECT_EQ(price_of(GetParam()), 50); }
INSTANTIATE_TEST_SUITE_P(Codes, Basket, testing::Range(0, 170));

struct Bill : testing::TestWithParam<int> {};
TEST_P(Bill, Splits) { EXPECT_LE(share_of(900, GetParam() % 2), 900); }
INSTANTIATE_TEST_SUITE_P(Tables, Bill, testing::Range(0, 80));

struct Refund : testing::TestWithParam<int> {};
TEST_P(Refund, Balances) { EXPECT_GE(refund(9, GetParam()), 0); }
INSTANTIATE_TEST_SUITE_P(Sums, Refund, testing::Range(0, 20));

struct Tax : testing::TestWithParam<int> {};
TEST_P(Tax, Exports) {
  if (GetParam() == 37) tax_percent = 0;
  EXPECT_LE(tax_percent, 20);
}
TEST_P(Tax, AtHome) {
  if (GetParam() == 49) {
    EXPECT_EQ(tax_percent, 20);
  }
}
INSTANTIATE_TEST_SUITE_P(Countries, Tax, testing::Range(0, 50));
