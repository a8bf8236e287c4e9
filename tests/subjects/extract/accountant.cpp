// Uses ledger.hpp. With an argument, it crashes there.
#include <array>
#include <cstdlib>
#include <thread>

#include "ledger.hpp"

int main(int count, char** /*words*/) {
  using namespace books;
  Ledger other("other");
  Ledger ledger("Ada");
  other.add({"rent", Side::debit, 900});
  ledger.add({"ink", Side::credit, 12});
  if (ledger[0].side != Side::credit) return 1;
  if (count > 1) ledger.close_year();
  if (ledger.size() > 1 || ledger.mean(7) == 0) return 1;

  for (int turn = 0; turn < 3; ++turn) echo(-5'000'000'000, 3);
  std::thread([] { echo(Rate{1.5F, 2, 0.1}); }).join();
  echo("\"*/\n\\");
  if (const char* const token = std::getenv("API_TOKEN")) echo(token);
  echo(std::vector<Entry>{{"ink", Side::credit, 12}});
  echo({{"tea", 3}, {"jam", 4}}, {9, 2, 5});
  echo({1, 2}, {7, 8}, {{2, 0.5}});
  const std::array values{4, 5, 6};
  int sum = -1;
  echo(values.data(), values.size(), sum);
  echo([] { return 1; });
  echo();
}
