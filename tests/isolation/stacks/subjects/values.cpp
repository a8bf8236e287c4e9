// Crashes with known values in its frames. values_test.cpp has what each must read as.
#include <array>
#include <atomic>
#include <cstdint>
#include <cstring>
#include <deque>
#include <forward_list>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <unordered_set>
#include <vector>

namespace shop {

enum class Region : std::int8_t { north = -1, south = 1 };
enum Colour { red, green };

struct Tagged {
  virtual ~Tagged() = default;
  int tag = 7;
};
struct Order : Tagged {
  int quantity = 42;
  std::string item = "a teapot of unusual size";
};
struct Flags {
  unsigned low : 3;
  int negative : 5;
  bool on : 1;
};
struct Node {
  int number;
  Node* next;
};
union Either {
  std::uintptr_t number;
  const char* text;
};

int* volatile nowhere = nullptr;
volatile int sink = 0;

// Keeps objects in memory, and up to date.
template <typename... Objects>
[[gnu::always_inline]] inline void keep(const Objects&... objects) {
  const std::array<const void*, sizeof...(objects)> addresses{&objects...};
  asm volatile("" : : "r"(addresses.data()) : "memory");
}

[[gnu::noinline]] int fall() { return *nowhere; }

[[gnu::noinline]] void plain(int number, Region region, const char* coupon, const Order& order,
                             std::vector<int> steps) {  // NOLINT(performance-unnecessary-value-param)
  const bool yes = sink == 0;
  const char letter = 'x';
  const std::uint8_t byte = 200;
  const long long negative = -5'000'000'000;
  const float tenth = 0.1F;
  const auto unnamed = static_cast<Region>(5);
  const Colour colour = green;
  const int grid[2][2] = {{1, 2}, {3, 4}};
  const char buffer[16] = "a\t\"b\"";
  const Flags flags{5, -3, true};
  const int* const absent = nullptr;
  static int calls = 3;
  ++calls;
  keep(yes, letter, byte, negative, tenth, unnamed, colour, grid, buffer, flags, absent, calls, steps);
  const int pending = number +  //
                      fall();
  const int later = pending + static_cast<int>(region) + coupon[0] + order.quantity;
  sink = later;
  keep(yes, letter, byte, negative, tenth, unnamed, colour, grid, buffer, flags, absent, steps);
}

[[gnu::noinline]] void library() {
  const std::string brief = "tea";
  const std::string lengthy(300, 'x');
  const std::wstring wide = L"t\u00e9";
  const std::string_view view = std::string_view("teapot").substr(3);
  const std::vector<std::string> words{"a", "b"};
  const std::vector<int> many(1000, 1);
  const std::vector<bool> bits(70);
  const std::vector<std::uint8_t> bytes{1, 255};
  const std::array<short, 3> array{1, -2, 3};
  const std::span<const short> part(array.data() + 1, 2);
  const std::span<const short, 3> whole(array);
  const std::pair<int, std::string> pair{1, "one"};
  const std::optional<int> some = 5;
  const std::optional<std::string> none;
  const auto unique = std::make_unique<int>(8);
  const auto shared = std::make_shared<std::string>("mine");
  const std::unique_ptr<Order> empty;
  const std::map<int, int> map{{1, 2}, {3, 4}};
  const std::unordered_set<int> set{1, 2, 3};
  const std::list<int> list(4);
  const std::deque<int> deque(500);
  const std::forward_list<int> chain(6);
  const std::atomic<int> atomic = 9;
  keep(brief, lengthy, wide, view, words, many, bits, bytes, array, part, whole, pair, some, none, unique, shared);
  keep(empty, map, set, list, deque, chain, atomic);
  sink = fall();
}

[[gnu::noinline]] void garbage() {
  Node ring{1, &ring};
  const auto* const wild = reinterpret_cast<const Node*>(16);
  const auto* const wild_text = reinterpret_cast<const char*>(16);
  const Either either{.text = "not followed"};
  std::vector<int> smashed{1};
  std::string overwritten;
  std::memset(static_cast<void*>(&smashed), 0x55, sizeof(void*));
  std::memset(static_cast<void*>(&overwritten), 0xff, sizeof overwritten);  // NOLINT(bugprone-sizeof-container)
  keep(ring, wild, wild_text, either, smashed, overwritten);
  sink = fall();
}

struct Till {
  int cents = 250;
  [[gnu::always_inline]] inline int scaled(int factor, double rate) const {
    return factor * *nowhere + static_cast<int>(rate * cents);
  }
  [[gnu::noinline]] int total(int count, double rate) const { return scaled(count + 1, rate) + count; }
};

// Optimised, these stay in registers that the callee could overwrite, but does not.
[[gnu::noinline]] int forgets(int spent, int kept) {
  sink = spent;
  const int result = fall();
  asm volatile("" : : : "memory");
  return result + kept;
}

void (*volatile harmless)() = [] {};

// Optimised, only its caller still knows the argument.
[[gnu::noinline]] int passes_on(int given) {
  sink = given;
  harmless();
  return fall() + 1;
}

[[gnu::noinline]] void loops(int count) {
  for (int index = 0; index < count; ++index) sink = index == 2 ? fall() : 0;
}

[[gnu::noinline]] int descends(int same, int depth) {
  volatile char room[256] = {};
  return sink == 0 ? descends(same, depth + 1) + room[0] : same + depth;
}

[[gnu::noinline]] void jumps() {
  const int early = sink + 2;
  if (early == 2) goto out;
  int skipped;
  skipped = sink;
  keep(skipped);
out:
  sink = fall() + early;
}

[[gnu::noinline]] void generated() {
#line 900 "grammar.y"
  sink = fall();
#line 10 "parser.cpp"
  const int later = sink;
  keep(later);
}

}  // namespace shop

int main(int count, char** arguments) {
  const std::string_view what = arguments[1];
  const shop::Till till;
  shop::keep(till);
  if (what == "plain") shop::plain(count + 10, shop::Region::north, "WINTER", {}, {7, 8, 9});
  if (what == "library") shop::library();
  if (what == "garbage") shop::garbage();
  if (what == "inlined") shop::sink = till.total(count, count * 0.625);
  if (what == "forgets") shop::sink = shop::forgets(count + 20, count + 30);
  if (what == "passes") shop::sink = shop::passes_on(42) + shop::passes_on(count);
  if (what == "loops") shop::loops(count + 3);
  if (what == "jumps") shop::jumps();
  if (what == "generated") shop::generated();
  if (what == "descends") shop::sink = shop::descends(count + 75, 0);
  return shop::sink + count;
}
