// cordon explore.
#include <set>

#include "generate/explore/meaning.hpp"
#include "generate/explore/preconditions.hpp"
#include "helpers.hpp"

namespace cordon::testing {
namespace {

class Exploration : public Project {
 public:
  Exploration() { std::filesystem::copy(CORDON_DUMPS "../../subjects/explore", path()); }

  // A count of sequences, and not a time, so that a busy machine finds the same.
  Finished explore(const std::string& library, const Words& more) const {
    return cordon(Words{"explore", library, "--seed", "1", "--timeout", "1s"} + more);
  }
  Finished explore_store(const std::string& library, const Words& more) const {
    return explore(library, Words{"--header", "store.h", "--framework", "cmocka"} + more);
  }

  // Builds the test by the printed command, and gives the names of the cases that go wrong.
  [[nodiscard]] std::set<std::string> failing_cases(const Finished& explored) const {
    const std::size_t start = explored.out.find("Next:\n") + 6;
    shell(explored.out.substr(start, explored.out.find('\n', start) - start));
    std::set<std::string> names;
    for (const auto& [name, verdict] : run_cordon(*this, {"made", "--no-rerun-alone"}).verdicts()) {
      if (verdict != "passed") names.insert(name);
    }
    return names;
  }

  // The lines under a heading of the summary.
  static std::string list_of(const Finished& explored, const std::string& heading) {
    const std::size_t start = std::min(explored.out.find(heading), explored.out.size());
    return explored.out.substr(start, explored.out.find("\n\n", start) - start);
  }
};

TEST_CASE_METHOD(Exploration, "a correct library gives no false alarm, even under AddressSanitizer") {
  shell("cc -g -fsanitize=address -shared -fPIC store.c -o libstore.so");
  const auto files = [&] { return std::distance(std::filesystem::directory_iterator(path()), {}); };
  const auto files_before = files();
  const Finished explored = explore_store("libstore.so", {"--sequences", "500", "--exclude", "hal?e"});
  INFO(explored.out << explored.err);
  CHECK(explored.status == 0);
  CHECK(files() == files_before);
  CHECK(contains(explored.out, " calls in 500 sequences"));
  CHECK(contains(explored.out, "Reached 30 of 33 functions"));
  CHECK(list_of(explored, "Could not be called") == R"(Could not be called:
  add_all(int, ...): it takes a variable number of arguments
  halve(int): it is excluded
  not_exported(): the library does not export it)");
  CHECK(list_of(explored, "Not counted as faults") == R"(Not counted as faults:
  count_up_to(unsigned long long): it is slow for large numbers
  give_up(int): it ends the process by calling exit)");
  CHECK(contains(list_of(explored, "Asserts that reject"), "index < store->count in store_get"));
  CHECK(contains(list_of(explored, "Asserts that reject"), "store->count > 0 in store_take"));
}

TEST_CASE_METHOD(Exploration, "each fault of a static library becomes a short case, the same for the same seed") {
  shell("cc -g -DPLANTED=1 -fsanitize=address -c store.c && ar rcs libstore.a store.o");
  const Words words{"--sequences", "200",        "--function", "store_open", "--function", "store_put",
                    "--function",  "store_each", "--function", "s[tu][em]*", "-o",         "made.c"};
  const Finished explored = explore_store("libstore.a", words);
  INFO(explored.out << explored.err << read("made.c"));
  REQUIRE(explored.status == 1);
  CHECK(contains(explored.out, "Checked: each case fails"));
  CHECK(failing_cases(explored) == std::set<std::string>{"test_steps_in_division_by_zero", "test_store_each_abort",
                                                         "test_store_put_failed_assert",
                                                         "test_sum_heap_buffer_overflow"});
  const std::string made = read("made.c");
  CHECK(contains(made, R"(  store_library_init();
  const struct Range range = {.low = 0, .high = 0};
  steps_in(range);
})"));

  refuse(Words{"explore", "libstore.a", "--header", "store.h"} + words, "made.c exists");
  const Finished again = explore_store("libstore.a", words + Words{"--force", "-j", "1"});
  CHECK(read("made.c") == made);
  const auto up_to_count_of_calls = [](const Finished& one) { return one.out.substr(0, one.out.find(" calls in ")); };
  CHECK(up_to_count_of_calls(again) == up_to_count_of_calls(explored));
}

TEST_CASE_METHOD(Exploration, "a hang is a fault, and a null pointer is passed only on request") {
  shell("cc -g -O2 -DPLANTED=1 -shared -fPIC store.c -o libstore.so");
  const Finished explored = explore_store("libstore.so", {"--sequences", "100", "--function", "round_up", "--function",
                                                          "node_depth", "--nulls", "-o", "-"});
  INFO(explored.out << explored.err);
  CHECK(explored.status == 1);
  CHECK(contains(explored.err, "hang in round_up"));
  CHECK(contains(explored.out, "  node_depth(NULL);\n"));
}

TEST_CASE_METHOD(Exploration, "constructors, methods, containers and inline functions of C++ are explored") {
  shell("c++ -std=c++20 -g -shared -fPIC shop.cpp -o libshop.so");
  const Finished explored = explore("libshop.so", {"--header", "shop.hpp", "--sequences", "200", "-o", "made.cpp"});
  const std::string made = read("made.cpp");
  INFO(explored.out << explored.err << made);
  CHECK(explored.status == 1);
  CHECK(contains(explored.out, "Found 4 faults.\nChecked: each case fails"));
  CHECK(list_of(explored, "Could not be called") == R"(Could not be called:
  shop::Till::print(shop::Printer&) const: no callable function makes the shop::Printer that it needs
  twice: it is a template, and the library has no instance of it)");
  CHECK(contains(made, "  shop::per_head(0, 0);\n"));
  CHECK(contains(made, R"(  const std::vector<shop::Line> lines = {{"", shop::Size::large, 0}};)"));
  CHECK(contains(made, "std::nullopt"));
  CHECK(contains(made, R"(TEST(TillTest, DestructorAbort) {
  shop::Till till("a");
  try { till.refund(); } catch (...) {}
})"));
}

TEST_CASE_METHOD(Exploration, "explore names what is wrong with its input") {
  shell("cc -shared -fPIC store.c -o libbare.so && cc -g -shared -fPIC store.c -o libstore.so");
  write("other.h", "int other(void);\n");
  const Words store{"explore", "libstore.so", "--framework", "cmocka"};
  refuse({"explore", "libbare.so", "--header", "store.h"}, "has no debug information");
  refuse({"explore", "store.c", "--header", "store.h"}, "neither a shared library nor a static one");
  refuse({"explore", "missing.so", "--header", "store.h"}, "there is no file missing.so");
  refuse(store, "--header");
  refuse(store + Words{"--header", "other.h"}, "describes no function that the headers declare");
  refuse(store + Words{"--header", "shop.hpp"}, "do not compile as C");
  refuse(store + Words{"--header", "store.h", "--function", "shop*"}, "matches 'shop*'");
  refuse(store + Words{"--header", "store.h", "--function", "add_all"}, "a variable number of arguments");
  refuse({"new", "explore", "name"}, "cordon explore");
}

TEST_CASE("a name says whether a function releases its argument") {
  const auto [name, releases] = GENERATE(table<std::string, bool>({{"list_free", true},
                                                                   {"FreeList", true},
                                                                   {"listfree", true},
                                                                   {"db_close_v2", true},
                                                                   {"list_free_items", false},
                                                                   {"DeleteChildren", false},
                                                                   {"freeze", false}}));
  INFO(name);
  CHECK(exploring::meaning_of(name, "List").releases == releases);
}

TEST_CASE("a name says whether an enumerator only counts the others") {
  for (const char* const name : {"unit_count", "COLOUR_MAX", "numberOfUnits"})
    CHECK(exploring::counts_the_others(name));
  for (const char* const name : {"json_number", "by_size", "account"}) CHECK_FALSE(exploring::counts_the_others(name));
}

TEST_CASE("an assert rejects an argument only before the function has done any work") {
  const auto [body, expression, is_fresh, rejects] = GENERATE(table<std::string, std::string, bool, bool>({
      {"", "amount > 0", false, true},
      {"int old = balance_; assert(open_); // set; x = 1;\n", "amount <= balance_", false, true},
      {"balance_ -= amount;", "balance_ + amount > 0", false, false},
      {"const int rest = after(amount);", "rest < amount", false, false},
      {"", "last->amount > 0", false, false},
      {"", "balance_ > 0", true, true},
      {"", "!is_full()", false, true},
      {"if (amount == 7)", "false", true, false},
  }));
  INFO(body << expression);
  CHECK(exploring::rejects_arguments(
            {expression, "pay", "void Account::pay(int amount) {" + body, {"amount"}, true, is_fresh}) == rejects);
}

TEST_CASE("an assert that is always false rejects an argument if its function then returns") {
  const std::string source = "int pay(int amount) { if (amount < 0) {";
  CHECK(exploring::rejects_arguments({"false", "pay", source, {"amount"}, false, false, "assert(false); return 0; }"}));
  CHECK_FALSE(
      exploring::rejects_arguments({"false", "pay", source, {"amount"}, false, false, "assert(false); } pay();"}));
}

}  // namespace
}  // namespace cordon::testing
