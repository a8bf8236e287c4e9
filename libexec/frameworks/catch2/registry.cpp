// The server forks as Catch2 is about to run the case that it has selected, and each child is given its own instead.
#include "frameworks/catch2/registry.hpp"

#include <random>
#include <set>
#include <unordered_map>

#include "isolation/text.hpp"

namespace cordon::catch2 {
namespace {

// How far into an object its members are sought.
constexpr Address member_reach = 80 * word_size;
// RunContext::runTest may be given a place for its result, and then `this` and the case.
constexpr Address argument_reach = 3 * word_size;

class CaseRegistry final : public Registry {
 public:
  explicit CaseRegistry(Version version) : version_(version) {}

  bool prepare(const ProgramImage& image, journal::CaseFork& plan) override {
    const bool is_two = version_ == Version::two;
    frees_all_cases_ = image.counts_allocations();
    plan.landmarks[seed].value = draw_seed();
    return name_landmarks({{Role::fork_point, is_two ? "_ZN5Catch10RunContext7runTestERKNS_8TestCaseE"
                                                     : "_ZN5Catch10RunContext7runTestERKNS_14TestCaseHandleE"},
                           {Role::run_begins, "_ZN5Catch7Session11runInternalEv"},
                           {Role::getter, "_ZN5Catch14getRegistryHubEv"},
                           is_two ? NamedLandmark{Role::empty_destructor, "_ZN5Catch7AutoRegD1Ev"}
                                  : NamedLandmark{Role::draws_seed, "_ZN5Catch18generateRandomSeedENS_12GenerateFromE"},
                           {Role::cleanup_begins, "_ZN5Catch7SessionD1Ev"}},
                          image, image.holds_text("A Catch2 test executable"), plan);
  }

  std::string_view read(ServerMemory& memory, const CaseId& first, journal::Journal& journal) override {
    const auto& landmarks = journal.case_fork.landmarks;
    if (!landmarks[run].was_entered || (version_ == Version::three && !landmarks[seed].was_entered))
      return unknown_layout;
    if (!find_cases(memory, landmarks[hub].value, landmarks[arguments].value)) return unknown_layout;
    const std::set<Address> specs = find_specs(memory, memory.word(case_argument_ - word_size), spec_of(first));
    if (specs.empty() || find(first) != memory.word(case_argument_)) return changes_selection;
    // The settings have the seed before the spec. It is another if the user or `main` has chosen one.
    for (const Address spec : version_ == Version::three ? specs : std::set<Address>()) {
      for (Address place = spec - member_reach; place < spec; place += sizeof(int)) {
        if (memory.read<std::uint32_t>(place) == landmarks[seed].value) seeds_.insert(place);
      }
    }
    return {};
  }

  bool choose(const CaseId& id, Edits& edits) override {
    const std::optional<Address> chosen = find(id);
    if (!chosen) return false;
    edits.set(Span::for_good, case_argument_, *chosen);
    for (const Address place : seeds_) edits.set(Span::for_good, place, draw_seed());
    for (const auto& [vector, first] : vectors_) edits.set(Span::at_cleanup, vector + word_size, first);
    return true;
  }

 private:
  enum LandmarkIndex : std::uint8_t { arguments, run, hub, seed };

  // Small numbers are likely to stand elsewhere in the settings.
  std::uint32_t draw_seed() { return std::uniform_int_distribution<std::uint32_t>(1 << 16, ~(1U << 16))(random_); }

  // Version 3 has handles, which point at what version 2 has in place. That begins with the name.
  bool read_cases(ServerMemory& memory, Address sorted) {
    const Address size = version_ == Version::two ? 3 * memory.string_size() + 11 * word_size : 2 * word_size;
    if (memory.vector_bytes(sorted) % size != 0) return false;
    for (Address one = memory.word(sorted); one < memory.word(sorted + word_size); one += size) {
      const auto name = memory.string(version_ == Version::two ? one : memory.word(one));
      if (!name) return false;
      cases_.push_back(one);
      if (const auto [place, is_new] = by_name_.emplace(trimmed(*name), one); !is_new) place->second = 0;
    }
    // Before the sorted cases comes their order, and before that the vectors that own them.
    for (Address vector = sorted; !frees_all_cases_; vector -= vector_size + (vector == sorted ? word_size : 0)) {
      const Address bytes = memory.vector_bytes(vector);
      if (bytes == 0 || bytes % (cases_.size() * word_size) != 0) break;
      vectors_.emplace_back(vector, memory.word(vector));
    }
    return true;
  }

  bool find_cases(ServerMemory& memory, Address registries, Address registers) {
    for (Address vector = registries; vector < registries + member_reach; vector += word_size) {
      for (case_argument_ = registers + word_size; case_argument_ < registers + argument_reach;
           case_argument_ += word_size) {
        if (memory.word(case_argument_) - memory.word(vector) < memory.vector_bytes(vector))
          return read_cases(memory, vector);
      }
    }
    return false;
  }

  // Looks in the polymorphic objects that the RunContext points at, one of which is the Config. Finds none if `main`
  // has changed the test spec, which might then leave out some other case.
  static std::set<Address> find_specs(ServerMemory& memory, Address context, std::string_view spec) {
    std::set<Address> found;
    for (Address member = context; member < context + member_reach; member += word_size) {
      const Address object = memory.word(member);
      if (memory.word(memory.word(object)) == 0) continue;
      for (Address specs = object; specs < object + member_reach; specs += word_size) {
        if (memory.sole_string(specs, spec)) found.insert(specs);
      }
    }
    return found;
  }

  [[nodiscard]] std::optional<Address> find(const CaseId& id) const {
    if (spec_of(id) == "*") {
      return id.matches == cases_.size() && id.match < id.matches ? std::optional(cases_[id.match]) : std::nullopt;
    }
    const auto found = by_name_.find(std::string(trimmed(id.name)));
    return found != by_name_.end() && found->second != 0 ? std::optional(found->second) : std::nullopt;
  }

  Version version_;
  bool frees_all_cases_ = true;
  std::mt19937 random_{std::random_device()()};
  Address case_argument_ = 0;
  std::vector<Address> cases_;
  std::unordered_map<std::string, Address> by_name_;  // zero for namesakes
  std::vector<std::pair<Address, Address>> vectors_;  // to empty, each with its first element
  std::set<Address> seeds_;
};

}  // namespace

std::unique_ptr<Registry> make_registry(Version version) { return std::make_unique<CaseRegistry>(version); }

}  // namespace cordon::catch2
