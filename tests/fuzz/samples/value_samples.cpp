// Types for the fuzzer of the value reader. Only this file's debug information is used.
#include <array>
#include <deque>
#include <forward_list>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

enum class Mood : signed char { low = -1, high };

struct Tree {
  std::string name;
  std::vector<Tree> children;
  std::array<Tree*, 3> neighbours;
  std::optional<Mood> mood;
  int small : 5;
  union {
    long double real;
    const char* text;
    __int128 wide;
  };
};

// NOLINTBEGIN(performance-unnecessary-value-param)
void take_samples(Tree tree, std::vector<std::vector<std::string>> table, std::u16string narrow, std::wstring wide,
                  std::string_view view, std::span<const Tree> trees, std::vector<bool> bits,
                  std::vector<unsigned char> bytes, std::deque<int> deque, std::forward_list<int> chain,
                  std::map<int, Tree> map, std::unique_ptr<Tree> unique, std::shared_ptr<std::string> shared,
                  const char** words, bool flag, char letter, float real) {}
// NOLINTEND(performance-unnecessary-value-param)
