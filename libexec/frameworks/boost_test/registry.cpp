// The server forks as Boost is about to apply its filter. Each child gets its own filter, and suites that hold only the
// way to its case.
#include "frameworks/boost_test/registry.hpp"

#include <algorithm>
#include <unordered_map>

#include "frameworks/boost_test/selection.hpp"

namespace cordon::boost_test {
namespace {

// Members of a test_unit.
constexpr Address id_offset = 6 * word_size;
constexpr Address parent_offset = 7 * word_size;
constexpr Address dependencies_offset = 11 * word_size;
constexpr Address preconditions_offset = 14 * word_size;
constexpr Address name_offset = 17 * word_size;
// From the end of its two strings to its own end, where a suite has its children.
constexpr Address tail_size = 10 * word_size;

constexpr Address no_unit = 0xffff'ffff;
constexpr Address first_case_id = 0x1'0000;
constexpr std::size_t deepest_narrowed_suite = 10;

class UnitTree final : public Registry {
 public:
  bool prepare(const ProgramImage& image, journal::CaseFork& plan) override {
    // The cases of BOOST_CLASS_TEST_CASE share an object, which is destroyed with the last of them.
    frees_all_cases_ = image.counts_allocations() || image.names_symbol("user_tc_method_invoker");
    return name_landmarks(
        {{Role::fork_point, "_ZN5boost9unit_test9framework3runEmb"},
         {Role::getter, "_ZN5boost9unit_test9framework17master_test_suiteEv"},
         {Role::getter, "_ZN5boost9unit_test14runtime_config14argument_storeEv"},
         {Role::case_begins, "_ZN5boost9unit_test19results_collector_t15test_unit_startERKNS0_9test_unitE"},
         {Role::case_ends, "_ZN5boost9unit_test19results_collector_t16test_unit_finishERKNS0_9test_unitEm"},
         // Around each piece of the user's code, this reads the status of every ancestor from /proc.
         {Role::constant, "_ZN5boost5debug14under_debuggerEv"}},
        image, image.holds_text("BOOST_TEST_LIST_CONTENT"), plan);
  }

  [[nodiscard]] int reads_of_process_id() const override { return 1; }

  std::string_view read(ServerMemory& memory, const CaseId& first, journal::Journal& journal) override {
    const auto& landmarks = journal.case_fork.landmarks;
    const Address store = landmarks[argument_store].value;
    const Address master_suite = landmarks[master].value;
    if (store == 0 || !find_units(memory, master_suite, store)) return unknown_layout;
    const Address master_id = memory.word(master_suite + word_size + id_offset);
    const Address root = memory.word(landmarks[arguments].value);
    if ((root != no_unit && root != master_id) || !find_filter(memory, store, first)) return changes_selection;
    return read_unit(memory, master_id, {}, "", 0) ? "" : unknown_layout;
  }

  bool choose(const CaseId& id, Edits& edits) override {
    if (id.name.size() > server_filter_size) return false;
    edits.set_bytes(Span::for_good, filter_bytes_, {id.name.c_str(), id.name.size() + 1});
    edits.set(Span::for_good, filter_ + word_size, id.name.size());
    const auto found = lone_cases_.find(id.name);
    if (found == lone_cases_.end() || frees_all_cases_) return true;
    for (Address unit = found->second; places_.contains(unit); unit = places_.at(unit).suite) {
      const Place& place = places_.at(unit);
      edits.narrow_vector(Span::outside_case, place.children, place.first_child, unit);
      edits.narrow_tree(Span::for_good, place.children + vector_size, place.ranked_node);
    }
    edits.narrow_tree(Span::at_exit, units_, unit_nodes_.at(found->second));
    return true;
  }

 private:
  enum LandmarkIndex : std::uint8_t { arguments, master, argument_store };

  // Where a suite keeps one of its units: in a vector of ids, and in the map by rank that follows.
  struct Place {
    Address suite = no_unit;
    Address children = 0;
    Address first_child = 0;
    Address ranked_node = 0;
  };

  // The framework's state has no symbol in a library. It is a variable near `neighbour` that begins with the master
  // suite, and soon after has a map from ids to units.
  bool find_units(ServerMemory& memory, Address master_suite, Address neighbour) {
    constexpr Address nearby = Address{1} << 18;
    for (Address state = neighbour - nearby; state < neighbour + nearby; state += word_size) {
      if (master_suite == 0 || memory.word(state) != master_suite) continue;
      for (units_ = state; units_ < state + 8 * word_size; units_ += word_size) {
        for (const Address node : memory.nodes_of(units_)) unit_nodes_[memory.word(node + node_value)] = node;
        if (!unit_nodes_.empty()) return true;
      }
    }
    return false;
  }

  // The store maps a name, which is two pointers, to an argument. That has its value after two words.
  bool find_filter(ServerMemory& memory, Address store, const CaseId& first) {
    for (const Address node : memory.nodes_of(store)) {
      const Address argument = memory.word(node + node_value + 2 * word_size);
      if (const auto filter = memory.sole_string(argument + 2 * word_size, server_filter(first))) {
        filter_ = *filter;
        filter_bytes_ = memory.bytes_of(filter_);
      }
    }
    return filter_ != 0;
  }

  // `depth` is too great for a unit that needs others: its dependencies run, and a precondition may look at any result.
  bool read_unit(ServerMemory& memory, Address id, const Place& place, std::string path, std::size_t depth) {
    const auto node = unit_nodes_.find(id);
    const Address unit = node != unit_nodes_.end() ? memory.word(node->second + node_value + word_size) : 0;
    const auto name = memory.string(unit + name_offset);
    if (!name || memory.word(unit + id_offset) != id || memory.word(unit + parent_offset) != place.suite) return false;
    if (place.suite != no_unit) {
      if (!places_.emplace(id, place).second) return false;
      path.append(path.empty() ? "" : "/").append(*name);
    }
    if (memory.vector_bytes(unit + dependencies_offset) + memory.vector_bytes(unit + preconditions_offset) != 0)
      depth = deepest_narrowed_suite + 1;
    if (id >= first_case_id) {
      if (depth <= deepest_narrowed_suite) lone_cases_.emplace(std::move(path), id);
      return true;
    }
    const Address children = unit + name_offset + 2 * memory.string_size() + tail_size;
    const std::vector<Address> ranked = memory.nodes_of(children + vector_size);
    return ranked.size() * word_size == memory.vector_bytes(children) &&
           std::ranges::all_of(ranked, [&](Address child) {
             return read_unit(memory, memory.word(child + node_value + word_size),
                              {id, children, memory.word(children), child}, path, depth + 1);
           });
  }

  bool frees_all_cases_ = true;
  Address filter_ = 0;
  Address filter_bytes_ = 0;
  Address units_ = 0;
  std::unordered_map<Address, Address> unit_nodes_;      // by id
  std::unordered_map<Address, Place> places_;            // by id
  std::unordered_map<std::string, Address> lone_cases_;  // the ids of the cases that need no other, by name
};

}  // namespace

std::string server_filter(const CaseId& first) {
  std::string filter = filters_for({.cases = {first}}, {}).back();
  filter.resize(std::max(filter.size(), server_filter_size), '/');
  return filter;
}

std::unique_ptr<Registry> make_registry() { return std::make_unique<UnitTree>(); }

}  // namespace cordon::boost_test
