// The server forks as GoogleTest is about to filter its cases. A child's filter is "*", and its lists of suites and
// cases hold only its own.
#include "frameworks/gtest/registry.hpp"

#include <unordered_map>

#include "frameworks/gtest/listing.hpp"

namespace cordon::gtest {
namespace {

constexpr Address hash_table_size = 7 * word_size;
// How far into UnitTest, UnitTestImpl and TestSuite their members are sought.
constexpr Address list_reach = 128 * word_size;

// Whether the vector holds just 0, 1, ... count - 1.
bool counts_up(ServerMemory& memory, Address vector, Address count) {
  if (memory.vector_bytes(vector) != count * sizeof(int)) return false;
  const Address first = memory.word(vector);
  Address index = 0;
  while (index < count && memory.read<std::uint32_t>(first + index * sizeof(int)) == index) ++index;
  return index == count;
}

// GoogleTest keeps each list as a vector of pointers, followed by a vector of as many indexes, in order.
// Newer releases put a table of the suites by name between the two.
std::optional<Address> find_list(ServerMemory& memory, Address object) {
  for (Address list = object; list < object + list_reach; list += word_size) {
    const Address bytes = memory.vector_bytes(list);
    if (bytes == 0 || bytes % word_size != 0) continue;
    for (const Address gap : {Address{0}, hash_table_size}) {
      if (counts_up(memory, list + vector_size + gap, bytes / word_size)) return list;
    }
  }
  return std::nullopt;
}

// UnitTestImpl's first member points back at the UnitTest.
std::optional<Address> find_implementation(ServerMemory& memory, Address unit_test) {
  for (Address member = unit_test; member < unit_test + list_reach; member += word_size) {
    const Address candidate = memory.word(member);
    if (memory.word(candidate + word_size) == unit_test) return candidate;
  }
  return std::nullopt;
}

class SuiteLists final : public Registry {
 public:
  [[nodiscard]] journal::ForkPoint fork_point() const override { return journal::ForkPoint::at_gtest_filter; }

  bool prepare(const ProgramImage& image, journal::CaseFork& plan) override {
    using namespace journal::gtest_symbol;
    // Freeing every case at exit takes longer than running one.
    plan.frees_all_cases = image.counts_allocations();
    const auto has = [&](const char* symbol) { return image.address_of(symbol).has_value(); };
    return image.imports("_ZN7testing8internal13GetTestTypeIdEv") || !image.holds_text("GTEST_SHARD_STATUS_FILE") ||
           (has(instance) && ((has(filter) && has(shuffle)) || (has(abseil_filter) && has(abseil_shuffle))));
  }

  std::string_view read(ServerMemory& memory, const CaseId& first, journal::Journal& journal) override {
    shared_ = &journal.gtest;
    filter_ = shared_->filter;
    const auto filter = memory.string(filter_);
    if (shared_->unit_test == 0 || !filter) return unknown_layout;
    filter_bytes_ = memory.bytes_of(filter_);
    if (filter != pattern_for(first.name) + ":") own_filter_ = *filter;
    if (memory.read<char>(shared_->shuffle) != '\0') return "turns on GoogleTest's shuffle";
    const auto implementation = find_implementation(memory, shared_->unit_test);
    const auto suites = implementation ? find_list(memory, *implementation) : std::nullopt;
    if (!suites) return unknown_layout;
    suites_ = *suites;
    first_suite_ = memory.word(suites_);
    shared_->environments = suites_ - vector_size;
    for (const Address suite : memory.words_of(suites_)) {
      if (!read_suite(memory, suite)) return unknown_layout;
    }
    return {};
  }

  bool choose(const CaseId& id, Edits& edits) override {
    const auto found = by_name_.find(id.name);
    if (found == by_name_.end() || !filter_selects(own_filter_, id.name)) return false;
    const std::vector<Place>& namesakes = found->second;
    if (namesakes.size() > 1 && (namesakes.size() != id.matches || id.match >= id.matches)) return false;
    const Place& place = namesakes[namesakes.size() == 1 ? 0 : id.match];
    shared_->suite_hooks = place.cases + 2 * vector_size;
    // This always fits in the filter's buffer.
    edits.set(Span::for_good, filter_bytes_, std::array{'*', '\0'});
    edits.set(Span::for_good, filter_ + word_size, std::size_t{1});
    edits.narrow_vector(Span::outside_case, suites_, first_suite_, place.suite);
    shared_->edits_to_choose_suite = edits.count();
    edits.narrow_vector(Span::outside_case, place.cases, place.first_case, place.test);
    return true;
  }

 private:
  struct Place {
    Address suite;
    Address cases;  // the suite's vector
    Address first_case;
    Address test;
  };

  // TestSuite has its name after its table of virtual functions. TestInfo starts with that name and its own.
  bool read_suite(ServerMemory& memory, Address suite) {
    const auto suite_name = memory.string(suite + word_size);
    const auto cases = find_list(memory, suite);
    if (!suite_name || !cases) return false;
    for (const Address test : memory.words_of(*cases)) {
      const auto name = memory.string(test + memory.string_size());
      if (!name || memory.string(test) != suite_name) return false;
      by_name_[*suite_name + "." + *name].push_back({suite, *cases, memory.word(*cases), test});
    }
    return true;
  }

  journal::Gtest* shared_ = nullptr;
  Address filter_ = 0;
  Address filter_bytes_ = 0;
  Address suites_ = 0;
  Address first_suite_ = 0;
  std::unordered_map<std::string, std::vector<Place>> by_name_;
  std::string own_filter_ = "*";  // the filter that `main` has set in place of cordon's
};

}  // namespace

std::unique_ptr<Registry> make_registry() { return std::make_unique<SuiteLists>(); }

}  // namespace cordon::gtest
