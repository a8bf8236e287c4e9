#include "frameworks/catch2/discovery.hpp"

#include <re2/re2.h>

#include <algorithm>

#include "frameworks/catch2/dialect.hpp"
#include "frameworks/catch2/listing.hpp"
#include "frameworks/catch2/names.hpp"

namespace cordon::catch2 {
namespace {

bool needs_catch2_library(const ProgramImage& image) {
  return std::any_of(image.libraries().begin(), image.libraries().end(),
                     [](const std::string& library) { return library.starts_with("libCatch2"); });
}

// These texts go to a stream. An optimiser may break up those that make a std::string, such as the flags.
std::optional<Version> version_in(const ProgramImage& image) {
  const bool two = image.holds_text(" is a Catch v") || image.links_symbol("_ZN5Catch7AutoRegC1EPNS_12ITestInvoker");
  const bool three = image.holds_text(" is a Catch2 v") || image.links_symbol("_ZN5Catch7AutoRegC1ENS_6Detail");
  if (two == three) return std::nullopt;
  return two ? Version::two : Version::three;
}

bool is_hidden(const ListedCase& listed) {
  return std::any_of(listed.tags.begin(), listed.tags.end(), [](const std::string& tag) {
    return tag == "." || lower_case(tag) == "!hide" || lower_case(tag) == "!benchmark";
  });
}

// Both are in declaration order.
void mark_filtered(Cases& all, const Cases& selected) {
  auto next = selected.begin();
  for (ListedCase& listed : all) {
    if (next != selected.end() && next->id.name == listed.id.name && next->line == listed.line &&
        next->file == listed.file && next->tags == listed.tags) {
      ++next;
    } else {
      listed.availability = Availability::filtered;
    }
  }
}

Listing untouched() { return {Recognised::Result::one_case}; }

class Discovery {
 public:
  Discovery(const Subject& subject, const TryProgram& try_program)
      : subject_(subject), program_(subject.program), try_program_(try_program) {}

  Listing run() {
    if (program_.keep_output || (program_.keep_arguments && subject_.environment.get("BAZEL_TEST"))) return untouched();
    if (!arguments().conflict().empty()) return refusal(arguments().conflict());
    if (arguments().has(Role::order) && !program_.keep_arguments) {
      return refusal("--order: cordon orders the cases itself; use cordon's --shuffle");
    }
    if (!find_version() || !find_spec_words()) return explain_last_trial();
    if (const auto spec = arguments().invalid_spec())
      return refusal("Catch2 rejects its arguments: Invalid Filter: " + *spec);

    std::optional<Cases> cases = list(arguments().rewritten({Role::spec, Role::order}, list_flags("*")));
    if (!cases) return explain_last_trial();
    assign_selectors(*cases, dialect_.version);
    if (arguments().has(Role::spec)) {
      const std::optional<Cases> selected = list(arguments().rewritten({Role::order}, list_flags("")));
      if (!selected) return explain_last_trial();
      mark_filtered(*cases, *selected);
    } else {
      for (ListedCase& listed : *cases) {
        if (is_hidden(listed)) listed.availability = Availability::disabled;
      }
    }
    // Whether running nothing is a failure depends on the version and its flags, so the program must say.
    const bool runs_nothing = std::all_of(cases->begin(), cases->end(), [](const ListedCase& listed) {
      return listed.availability == Availability::filtered || listed.availability == Availability::disabled;
    });
    if (program_.keep_arguments && runs_nothing) return untouched();
    return {Recognised::Result::listed, dialect_.text(), "", std::move(*cases)};
  }

 private:
  [[nodiscard]] Arguments arguments() const { return {program_.arguments, dialect_.spec_words}; }

  [[nodiscard]] Listing refusal(std::string reason) const {
    return program_.keep_arguments ? untouched() : Listing{Recognised::Result::refused, "", std::move(reason)};
  }

  void start(Words words) { trial_ = try_program_({std::move(words), without_bazel()}); }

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

  std::optional<Cases> list(Words words) {
    start(std::move(words));
    return dialect_.version == Version::two ? parse_text_listing(trial_.out) : parse_xml_listing(trial_.report);
  }

  [[nodiscard]] Listing explain_last_trial() const {
    static const RE2 registration_error(R"(Errors occurred during startup!|already defined\.\n\tFirst seen at)",
                                        RE2::Latin1);
    static const RE2 complaint(R"(Error\(s\) in input:\n +((?s).*?)\n\n|(Invalid Filter: .*))", RE2::Latin1);
    if (RE2::PartialMatch(trial_.err, registration_error)) return {Recognised::Result::broken};
    std::string on_flags;
    std::string on_spec;
    if (!program_.arguments.empty() && RE2::PartialMatch(trial_.err + trial_.out, complaint, &on_flags, &on_spec)) {
      return refusal("Catch2 rejects its arguments: " + on_flags + on_spec);
    }
    return without_listing(trial_, "Catch2");
  }

  const Subject& subject_;
  const Program& program_;
  const TryProgram& try_program_;
  Dialect dialect_;
  Trial trial_;  // the latest
};

}  // namespace

bool holds_catch2(const ProgramImage& image) {
  return image.links_symbol("_ZN5Catch7AutoReg") || needs_catch2_library(image) ||
         image.holds_text("A Catch2 test executable");
}

Listing discover(const Subject& subject, const TryProgram& try_program) {
  return Discovery(subject, try_program).run();
}

}  // namespace cordon::catch2
