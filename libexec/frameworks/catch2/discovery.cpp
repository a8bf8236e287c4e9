#include "frameworks/catch2/discovery.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <set>
#include <tuple>

#include "frameworks/catch2/dialect.hpp"
#include "frameworks/catch2/listing.hpp"
#include "frameworks/catch2/names.hpp"
#include "frameworks/one_case.hpp"
#include "isolation/text.hpp"

namespace cordon::catch2 {
namespace {

// Looks for texts that Catch2 streams. An optimiser may break up those that become a std::string, such as flags.
std::optional<Version> version_in(const ProgramImage& image) {
  const bool two = image.holds_text(" is a Catch v") || image.links_symbol("_ZN5Catch7AutoRegC1EPNS_12ITestInvoker");
  const bool three = image.holds_text(" is a Catch2 v") || image.links_symbol("_ZN5Catch7AutoRegC1ENS_6Detail");
  if (two == three) return std::nullopt;
  return two ? Version::two : Version::three;
}

bool is_hidden(const ListedCase& listed) {
  return std::ranges::any_of(listed.tags, [](const std::string& tag) {
    return tag == "." || lower_case(tag) == "!hide" || lower_case(tag) == "!benchmark";
  });
}

// Whether its symbols show a `main` that may change Catch2's settings. Only such a program is asked more questions.
bool has_own_main(const ProgramImage& image, Version version) {
  if (version == Version::two) {
    // Catch2's `main` calls this `run`. The second symbol shows that the optimiser has not merely inlined it.
    return !image.address_of("_ZN5Catch7Session3runIcEEiiPKPKT_") &&
           image.address_of("_ZNSt6vectorIN5Catch8TestCaseESaIS1_EE5beginEv");
  }
  constexpr std::string_view settings = "_ZN5Catch7Session10configDataEv";
  if (image.imports(settings) || image.links_symbol("_ZN5Catch7Session13useConfigData")) return true;
  // The file with Catch2's `main` defines a leak detector.
  return image.address_of(settings) && !image.address_of("_ZN5CatchL12leakDetectorE") &&
         !image.address_of("_ZN5Catch12leakDetectorE");
}

// The order of the two may differ, if `main` shuffles.
void mark_unselected(Cases& all, const Cases& selected, bool has_spec) {
  const auto key_of = [](const ListedCase& listed) {
    return std::tie(listed.id.name, listed.line, listed.file, listed.tags);
  };
  std::set<decltype(key_of(all.front()))> keys;
  for (const ListedCase& listed : selected) keys.insert(key_of(listed));
  for (ListedCase& listed : all) {
    if (keys.contains(key_of(listed))) continue;
    listed.availability = !has_spec && is_hidden(listed) ? Availability::disabled : Availability::filtered;
  }
}

class Discovery {
 public:
  Discovery(const Subject& subject, const TryProgram& try_program)
      : subject_(subject), program_(subject.program), try_program_(try_program) {}

  Listing run() {
    if (program_.keep_output) return as_written(std::string(patterns_read_output));
    if (program_.keep_arguments && changes_variable(program_, "BAZEL_TEST")) return as_written("BAZEL_TEST is set");
    if (!arguments().conflict().empty()) return for_conflict(program_, "Catch2", arguments().conflict());
    if (arguments().has(Role::order) && !program_.keep_arguments) {
      return for_conflict(program_, "Catch2", "--order: cordon orders the cases itself; use cordon's --shuffle");
    }
    if (!find_version() || !find_spec_words()) return explain_last_trial();
    if (const auto spec = arguments().invalid_spec())
      return for_conflict(program_, "Catch2", "Catch2 rejects its arguments: Invalid Filter: " + *spec);

    std::optional<Cases> cases = list({Role::spec, Role::order}, "*");
    if (!cases) return explain_last_trial();
    assign_selectors(*cases, dialect_.version);
    const bool is_custom = has_own_main(subject_.image, dialect_.version);
    if (is_custom && ignores_spec(*cases)) assign_selectors(*cases, dialect_.version, true);
    if (arguments().has(Role::spec) || is_custom) {
      const std::optional<Cases> selected = list({Role::order}, "");
      if (!selected) return explain_last_trial();
      mark_unselected(*cases, *selected, arguments().has(Role::spec));
    } else {
      for (ListedCase& listed : *cases) {
        if (is_hidden(listed)) listed.availability = Availability::disabled;
      }
    }
    // Whether running nothing is a failure depends on the version and its flags, so the program must say.
    const bool selects_nothing = !cases->empty() && runs_nothing(*cases);
    const auto is_filtered = [](const ListedCase& listed) { return listed.availability == Availability::filtered; };
    const bool main_selects_nothing =
        selects_nothing && !arguments().has(Role::spec) && std::ranges::any_of(*cases, is_filtered);
    if (main_selects_nothing) return {Recognised::Result::one_case, std::string(unproven_dialect)};
    if (program_.keep_arguments && selects_nothing) return {Recognised::Result::one_case, std::string(no_case_dialect)};
    return {Recognised::Result::listed, dialect_.text(), "", std::move(*cases)};
  }

 private:
  [[nodiscard]] Arguments arguments() const { return {program_.arguments, dialect_.spec_words}; }

  void start(Words words) {
    // Catch2 2 always prints its listing.
    const FileCopying file_copying = dialect_.version == Version::two ? FileCopying::never : FileCopying::always;
    trial_ =
        try_program_({.arguments = std::move(words), .environment = without_bazel(), .file_copying = file_copying});
  }

  bool find_version() {
    std::optional<Version> version = version_in(subject_.image);
    if (!version) {
      static const RE2 identity(R"(framework: +Catch.*\nversion: +(\d+)\.)", RE2::Latin1);
      start(arguments().rewritten({}, {"--libidentify"}));
      int major = 0;
      if (!RE2::PartialMatch(trial_.out, identity, &major)) return false;
      version = major < 3 ? Version::two : Version::three;
    }
    dialect_.version = *version;
    return true;
  }

  // Leaves out more and more bare words, until the heading of a listing says that Catch2 was given no spec.
  bool find_spec_words() {
    const auto without_spec = [this](SpecWords words) {
      return Arguments(program_.arguments, words).rewritten({Role::spec}, {"--list-tests", "--reporter", "console"});
    };
    const Words barest = without_spec(SpecWords::all);
    Words tried;
    for (const SpecWords candidate : {SpecWords::none, SpecWords::not_after_unknown_options}) {
      const Words words = without_spec(candidate);
      if (words == barest || words == tried) continue;
      start(tried = words);
      if (holds(trial_.out, "All available test cases:")) {
        dialect_.spec_words = candidate;
        break;
      }
      if (candidate == SpecWords::none && !holds(trial_.out, "Matching test cases:")) return false;
    }
    return true;
  }

  [[nodiscard]] Words list_flags(std::string_view spec) const {
    Words flags = without_colour(dialect_.version);
    flags.insert(flags.end(), {"--list-tests", "--order", "decl"});
    if (dialect_.version == Version::two) {
      flags.insert(flags.end(), {"--list-test-names-only", "--verbosity", "high"});
    } else {
      flags.insert(flags.end(), {"--reporter", "xml", "--out", subject_.report_path});
    }
    if (!spec.empty()) flags.emplace_back(spec);
    return flags;
  }

  std::optional<Cases> list(const std::vector<Role>& dropped, std::string_view spec) {
    const auto ask = [&](const Words& more) {
      Words flags = list_flags(spec);
      flags.insert(flags.end(), more.begin(), more.end());
      start(arguments().rewritten(dropped, flags));
      return trial_.everything();
    };
    const std::string answer = ask({});
    if (dialect_.version == Version::two) return parse_text_listing(trial_.out);
    if (holds(answer, "<MatchingTests") || !holds(answer, " test cases:\n")) return parse_xml_listing(answer);
    // Its `main` has chosen another reporter.
    const std::string wrapped = ask({"--verbosity", "high"});
    return parse_default_listings(wrapped, ask({"--verbosity", "quiet"}));
  }

  // Asks for one case, to see whether `main` overrides the spec.
  bool ignores_spec(const Cases& all) {
    const auto one = std::ranges::find(all, Availability::runnable, &ListedCase::availability);
    if (all.size() < 2 || one == all.end()) return false;
    const std::optional<Cases> some = list({Role::spec, Role::order}, spec_of(one->id));
    return some && some->size() > 1;
  }

  [[nodiscard]] Listing explain_last_trial() const {
    static const RE2 registration_error(R"(Errors occurred during startup!|already defined\.\n\tFirst seen at)",
                                        RE2::Latin1);
    static const RE2 complaint(R"(Error\(s\) in input:\n +((?s).*?)\n\n|(Invalid Filter: .*))", RE2::Latin1);
    if (RE2::PartialMatch(trial_.err, registration_error)) return {Recognised::Result::broken};
    std::string on_flags;
    std::string on_spec;
    if (!program_.arguments.empty() && RE2::PartialMatch(trial_.err + trial_.out, complaint, &on_flags, &on_spec)) {
      return for_conflict(program_, "Catch2", "Catch2 rejects its arguments: " + on_flags + on_spec);
    }
    return without_listing(subject_, trial_, "Catch2", !program_.arguments.empty());
  }

  const Subject& subject_;
  const Program& program_;
  const TryProgram& try_program_;
  Dialect dialect_;
  Trial trial_;  // the latest
};

}  // namespace

Listing discover(const Subject& subject, const TryProgram& try_program) {
  return Discovery(subject, try_program).run();
}

}  // namespace cordon::catch2
