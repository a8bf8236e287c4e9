#include "executor/launch/gtest_registry.hpp"

#include "frameworks/gtest/listing.hpp"

namespace cordon {
namespace {

constexpr Address word = sizeof(Address);
constexpr Address vector_size = 3 * word;
constexpr Address string_size = 4 * word;
constexpr Address hash_table_size = 7 * word;
constexpr Address longest_name = 1 << 20;
// How far into UnitTest, UnitTestImpl and TestSuite their members are sought.
constexpr Address reach = 128 * word;

Address word_at(ProcessMemory& memory, Address address) { return memory.read<Address>(address).value_or(0); }

// A libstdc++ string starts with a pointer and a size.
std::optional<std::string> string_at(ProcessMemory& memory, Address address) {
  const Address bytes = word_at(memory, address);
  const Address size = word_at(memory, address + word);
  if (size > longest_name || memory.read<char>(bytes + size) != '\0') return std::nullopt;
  std::string text(size, '\0');
  for (Address index = 0; index < size; ++index) text[index] = memory.read<char>(bytes + index).value_or('\0');
  return text;
}

// Whether the vector holds just 0, 1, ... count - 1.
bool counts_up(ProcessMemory& memory, Address vector, Address count) {
  const Address first = word_at(memory, vector);
  if (word_at(memory, vector + word) - first != count * sizeof(int)) return false;
  Address index = 0;
  while (index < count && memory.read<std::uint32_t>(first + index * sizeof(int)) == index) ++index;
  return index == count;
}

// GoogleTest keeps each list as a vector of pointers, followed by a vector of as many indexes, in order.
// Newer releases put a table of the suites by name between the two.
std::optional<Address> find_list(ProcessMemory& memory, Address object) {
  for (Address list = object; list < object + reach; list += word) {
    const Address bytes = word_at(memory, list + word) - word_at(memory, list);
    if (bytes == 0 || bytes % word != 0) continue;
    for (const Address gap : {Address{0}, hash_table_size}) {
      if (counts_up(memory, list + vector_size + gap, bytes / word)) return list;
    }
  }
  return std::nullopt;
}

std::vector<Address> elements_of(ProcessMemory& memory, Address list) {
  std::vector<Address> elements;
  const Address end = word_at(memory, list + word);
  for (Address place = word_at(memory, list); place < end; place += word) elements.push_back(word_at(memory, place));
  return elements;
}

// UnitTestImpl's first member points back at the UnitTest.
std::optional<Address> find_implementation(ProcessMemory& memory, Address unit_test) {
  for (Address member = unit_test; member < unit_test + reach; member += word) {
    const Address candidate = word_at(memory, member);
    if (word_at(memory, candidate + word) == unit_test) return candidate;
  }
  return std::nullopt;
}

}  // namespace

std::string_view GtestRegistry::prepare(const ProgramImage& image, journal::Gtest& gtest) {
  const bool is_in_library =
      image.imports("_ZN7testing8internal13GetTestTypeIdEv") || !image.holds_text("GTEST_SHARD_STATUS_FILE");
  using enum journal::GtestSymbol;
  const auto link = [&](journal::GtestSymbol symbol) {
    const auto index = static_cast<std::size_t>(symbol);
    const char* const name = journal::gtest_symbols.at(index);
    const auto address = image.address_of(name);
    // Only Abseil's flags need their size, and each search reads the whole table.
    if (address)
      gtest.linked_symbols.at(index) = {*address, symbol < abseil_filter ? 0 : image.size_of(name).value_or(0)};
    return address.has_value();
  };
  if (!is_in_library && !(link(instance) && ((link(filter) && link(shuffle) && link(list_tests)) ||
                                             (link(abseil_filter) && link(abseil_shuffle))))) {
    return "GoogleTest's symbols are missing: it is stripped, link-time optimised or of an unknown build";
  }
  // Freeing every case at exit takes longer than running one.
  gtest.frees_all_cases = image.counts_allocations();
  return {};
}

std::string_view GtestRegistry::read(pid_t server, const CaseId& first, journal::Gtest& gtest) {
  constexpr std::string_view unknown = "leaves GoogleTest's lists in an unknown form";
  ProcessMemory memory(server);
  const auto filter = string_at(memory, gtest.filter);
  if (gtest.unit_test == 0 || !filter) return unknown;
  if (filter != gtest::pattern_for(first.name) + ":") own_filter_ = *filter;
  if (memory.read<char>(gtest.shuffle) != '\0') return "turns on GoogleTest's shuffle";
  const auto implementation = find_implementation(memory, gtest.unit_test);
  const auto suites = implementation ? find_list(memory, *implementation) : std::nullopt;
  if (!suites) return unknown;
  gtest.suites = *suites;
  gtest.environments = *suites - vector_size;
  for (const Address suite : elements_of(memory, *suites)) {
    if (!read_suite(memory, suite)) return unknown;
  }
  return {};
}

// TestSuite has its name after its table of virtual functions. TestInfo starts with that name and its own.
bool GtestRegistry::read_suite(ProcessMemory& memory, Address suite) {
  const auto suite_name = string_at(memory, suite + word);
  const auto cases = find_list(memory, suite);
  if (!suite_name || !cases) return false;
  for (const Address test : elements_of(memory, *cases)) {
    const auto name = string_at(memory, test + string_size);
    if (!name || string_at(memory, test) != suite_name) return false;
    by_name_[*suite_name + "." + *name].push_back({suite, *cases, test});
  }
  return true;
}

bool GtestRegistry::choose(const CaseId& id, journal::Gtest& gtest) const {
  const auto found = by_name_.find(id.name);
  if (found == by_name_.end() || !gtest::filter_selects(own_filter_, id.name)) return false;
  const std::vector<Place>& namesakes = found->second;
  if (namesakes.size() > 1 && (namesakes.size() != id.matches || id.match >= id.matches)) return false;
  const Place& place = namesakes[namesakes.size() == 1 ? 0 : id.match];
  gtest.suite = place.suite;
  gtest.cases = place.cases;
  gtest.suite_hooks = place.cases + 2 * vector_size;
  gtest.test = place.test;
  return true;
}

}  // namespace cordon
