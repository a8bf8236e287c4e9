// The server forks as doctest opens its report, just before it goes through its set of cases. In a child, that set
// holds only the child's case, and the range of cases to run is 1 to 1.
#include "frameworks/doctest/registry.hpp"

#include <map>

#include "frameworks/doctest/listing.hpp"
#include "frameworks/numbers.hpp"

namespace cordon::doctest {
namespace {

// How far into ContextOptions the range is sought.
constexpr Address range_reach = 16 * word_size;

// --first and --last
using Range = std::array<std::uint32_t, 2>;

class CaseSet final : public Registry {
 public:
  [[nodiscard]] journal::ForkPoint fork_point() const override { return journal::ForkPoint::at_report; }

  // A linker may drop a function that was inlined, and a library's own variables cannot be found.
  bool prepare(const ProgramImage& image, journal::CaseFork& plan) override {
    frees_all_cases_ = image.counts_allocations();
    return name_landmarks({{Role::run_begins, "_ZN7doctest7Context3runEv"},
                           {Role::variable, "_ZN7doctest6detail4g_csE"},
                           {Role::getter, "_ZN7doctest17getContextOptionsEv"},
                           {Role::variable, "_ZZN7doctest6detail18getRegisteredTestsEvE4data"},
                           {Role::getter, "_ZN7doctest6detail18getRegisteredTestsEv"}},
                          image, image.holds_text("dt-list-test-cases"), plan);
  }

  std::string_view read(ServerMemory& memory, const CaseId& first, journal::Journal& journal) override {
    const auto& landmarks = journal.case_fork.landmarks;
    const Address options = landmarks[options_getter].value | memory.word(landmarks[options_pointer].value);
    set_ = landmarks[set_getter].value | landmarks[set].value;
    const std::vector<Address> nodes = memory.nodes_of(set_);
    if (!landmarks[run].was_entered || options == 0 || nodes.empty()) return unknown_layout;

    const Selector selector = Selector::parse(first.selector);
    is_unsorted_ = selector.unsorted_rank != 0;
    // The range follows the seed, which begins a word.
    for (Address place = options + sizeof(int); place < options + range_reach; place += word_size) {
      if (memory.read<Range>(place) != Range{selector.rank_alone(), selector.rank_alone()}) continue;
      if (std::exchange(range_, place) != 0) return unknown_layout;
    }
    if (range_ == 0) return changes_selection;
    // A case begins with its file, which is a doctest::String, or in older releases a pointer.
    for (const Address file_size : {3 * word_size, word_size}) {
      if (!frees_all_cases_ && nodes_.empty()) read_cases(memory, nodes, node_value + file_size);
    }
    return {};
  }

  // A case that its name and line do not identify is left to doctest to find.
  bool choose(const CaseId& id, Edits& edits) override {
    const Selector selector = Selector::parse(id.selector);
    const std::optional<Address> node = node_of(id);
    if (node) edits.narrow_tree(Span::outside_case, set_, *node);
    const std::uint32_t rank = node ? 1 : selector.rank_alone();
    edits.set(Span::for_good, range_, Range{rank, rank});
    return is_unsorted_ == (selector.unsorted_rank != 0);
  }

 private:
  enum LandmarkIndex : std::uint8_t { run, options_pointer, options_getter, set, set_getter };

  void read_cases(ServerMemory& memory, const std::vector<Address>& nodes, Address line_offset) {
    for (const Address node : nodes) {
      const auto line = memory.read<std::uint32_t>(node + line_offset);
      auto name = memory.text(memory.word(node + line_offset + word_size));
      if (!line || !name) return nodes_.clear();
      nodes_.emplace(std::pair(*line, std::move(*name)), node);
    }
  }

  [[nodiscard]] std::optional<Address> node_of(const CaseId& id) const {
    const std::pair key(value_of(id.selector.substr(id.selector.rfind(':') + 1)), id.name);
    return nodes_.count(key) == 1 ? std::optional(nodes_.find(key)->second) : std::nullopt;
  }

  bool frees_all_cases_ = true;
  bool is_unsorted_ = false;
  Address set_ = 0;
  Address range_ = 0;
  std::multimap<std::pair<std::uint32_t, std::string>, Address> nodes_;  // by line and name
};

}  // namespace

std::unique_ptr<Registry> make_registry() { return std::make_unique<CaseSet>(); }

}  // namespace cordon::doctest
