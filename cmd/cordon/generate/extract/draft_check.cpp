#include "generate/extract/draft_check.hpp"

#include <fmt/format.h>

#include "base/append.hpp"
#include "base/text.hpp"
#include "isolation/scratch.hpp"
#include "protocol/frames.hpp"

namespace cordon {
namespace {

using Words = std::vector<std::string>;

class DraftProgram {
 public:
  DraftProgram(std::vector<Drafts>& calls, const FactoryRequest& request, CallableFunctions& functions)
      : calls_(calls),
        functions_(functions),
        compiler_(*functions.compiler()),
        flags_(request.compiler.flags),
        file_{request.framework, functions.headers()->includes()} {}

  // Drops the drafts that do not compile or link. Returns an error that is not theirs alone.
  std::string build() {
    Compiler::Outcome outcome = compile();
    if (!outcome.is_success && drop_invalid()) outcome = compile();
    if (cases().empty()) return {};
    if (outcome.is_success) outcome = link(false);
    if (!outcome.is_success && !own_sources().empty() && link(true).is_success) return {};
    if (!outcome.is_success && drop_unexported(outcome.output) && compile().is_success) outcome = link(false);
    return outcome.is_success ? "" : outcome.first_error();
  }

  [[nodiscard]] std::filesystem::path path() const { return folder_.path() / "extracted_test"; }

  // `obstacle` gets each draft's place in `cases()`, and returns a reason to drop it, or nothing.
  void drop(const std::function<std::string(std::size_t, const Draft&)>& obstacle) {
    for (std::size_t index = 0; Drafts & call : calls_) {
      std::vector<Draft> kept;
      for (bool is_first = true; Draft & draft : call.ways) {
        const std::string reason = obstacle(index++, draft);
        if (reason.empty()) kept.push_back(std::move(draft));
        if (!reason.empty() && std::exchange(is_first, false)) call.obstacle = reason;
      }
      call.ways = std::move(kept);
    }
  }

  [[nodiscard]] Words names() const { return file_.names_of(cases()); }

 private:
  [[nodiscard]] std::vector<TestCase> cases() const {
    std::vector<TestCase> all;
    for (const Drafts& call : calls_) {
      for (const Draft& draft : call.ways) {
        all.push_back(draft.test);
        all.back().suite = "draft";
        all.back().name = fmt::format("case {}", all.size());
      }
    }
    return all;
  }

  [[nodiscard]] std::set<const CallableFunction*> called() const {
    std::set<const CallableFunction*> all;
    for (const Drafts& call : calls_) {
      for (const Draft& draft : call.ways) all.insert(draft.called.begin(), draft.called.end());
    }
    return all;
  }

  [[nodiscard]] std::string object() const { return path().string() + ".o"; }

  Compiler::Outcome compile() {
    const std::array source{GeneratedFile{path().string() + compiler_.extension(), file_.text(cases())}};
    write_generated_files(source, true);
    return compiler_.run({"-g", "-c", source.front().path, "-o", object()});
  }

  bool drop_invalid() {
    const TestFile bare{.framework = file_.framework, .has_main = false};
    Words pieces;
    for (const TestCase& one : cases()) pieces.push_back(bare.text(std::span(&one, 1)));
    const auto errors = compiler_.errors_in(framework_includes(file_.framework, false) + file_.includes, pieces);
    if (errors.empty() || errors.contains(pieces.size())) return false;
    drop([&](std::size_t index, const Draft& /*draft*/) {
      return errors.contains(index) ? "the case does not compile: " + errors.at(index) : "";
    });
    return true;
  }

  // False if that would leave nothing, since it is then more likely that a library is missing.
  bool drop_unexported(const std::string& errors) {
    const auto obstacle = [&](std::size_t /*index*/, const Draft& draft) -> std::string {
      for (const std::string_view line : lines_of(errors)) {
        for (const CallableFunction* const function : draft.called) {
          if (contains_any(line, {"undefined reference", "undefined symbol"}) &&
              find_word(line, function->name) != std::string::npos)
            return fmt::format("the library does not export {}", function->name);
        }
      }
      return {};
    };
    const bool leaves_some = std::ranges::any_of(calls_, [&](const Drafts& call) {
      return std::ranges::any_of(call.ways, [&](const Draft& draft) { return obstacle(0, draft).empty(); });
    });
    if (leaves_some) drop(obstacle);
    return leaves_some;
  }

  std::optional<std::filesystem::path> object_of(const SourceUnit& unit) {
    const std::optional<std::filesystem::path> named = compiler_.object_of(unit.source);
    return named ? named : object_files_.of(unit);
  }

  // Those of called functions that are part of the program itself, and whose object files are not known.
  Words own_sources() {
    std::set<std::string> sources;
    for (const CallableFunction* const function : called()) {
      if (functions_.libraries_of(function->module) == nullptr) continue;
      const std::vector<SourceUnit> units = functions_.units_beside(*function);
      const auto unit = std::ranges::find(units, function->unit, &SourceUnit::source);
      if (unit != units.end() && !object_of(*unit)) sources.insert(unit->source);
    }
    return {sources.begin(), sources.end()};
  }

  // A program's objects go into an archive, so that only those which the test needs are linked.
  Compiler::Outcome link(bool compiles_sources) {
    std::set<std::string> modules;
    std::set<std::string> libraries;
    const std::string archive = folder_.path() / "objects.a";
    Words archiver{"ar", "qcs", archive};
    for (const CallableFunction* const function : called()) {
      if (!modules.insert(function->module).second) continue;
      const std::set<std::string>* const loaded = functions_.libraries_of(function->module);
      if (loaded == nullptr) libraries.insert(function->module);
      if (loaded == nullptr) continue;
      libraries.insert(loaded->begin(), loaded->end());
      for (const SourceUnit& unit : functions_.units_beside(*function)) {
        if (const auto known = object_of(unit)) archiver.push_back(*known);
      }
    }
    Words words{"-g", object(), "-o", path()};
    append(words, file_.libraries());  // first, since the program may hold another version of the framework
    for (const std::string& source : compiles_sources ? own_sources() : Words()) {
      if (!source.ends_with(".c") || compiler_.language() == Language::c) {
        words.push_back(source);
      } else if (const std::string made = folder_.path() / fmt::format("{}.o", words.size());
                 Compiler({.flags = flags_}, Language::c, (*called().begin())->module, source)
                     .run({"-g", "-c", source, "-o", made})
                     .is_success) {
        words.push_back(made);
      }
    }
    std::filesystem::remove(archive);
    if (archiver.size() > 3 && run_tool(archiver).is_success) words.push_back(archive);
    for (const std::filesystem::path library : libraries)
      append(words, {library, "-Xlinker", "-rpath", "-Xlinker", library.parent_path()});
    return compiler_.run(words);
  }

  std::vector<Drafts>& calls_;
  CallableFunctions& functions_;
  const Compiler& compiler_;
  const Words& flags_;
  TestFile file_;
  ObjectFiles object_files_;
  TemporaryFolder folder_;
};

}  // namespace

std::string check_drafts(std::vector<Drafts>& calls, const FactoryRequest& request, CallableFunctions& functions,
                         const std::function<bool(const Attempt&)>& is_faithful) {
  DraftProgram program(calls, request, functions);
  std::string error = program.names().empty() ? "" : program.build();
  const Words names = program.names();
  if (error.empty() && !names.empty()) {
    const std::map<std::string, Attempt> attempts = request.extraction->run_cases(program.path());
    program.drop([&](std::size_t index, const Draft& /*draft*/) -> std::string {
      const auto found = attempts.find(names[index]);
      if (found == attempts.end())
        return "the case did not run: " + (attempts.empty() ? "" : attempts.begin()->second.verdict.message);
      const Verdict& verdict = found->second.verdict;
      if (is_faithful(found->second)) return {};
      if (verdict.status == Status::passed) return "the fault did not come back in the test";
      return verdict.cause == Cause::assertion
                 ? "the test gets another result"
                 : fmt::format("the test ends in another way: {}", first_line(verdict.message));
    });
  }
  for (Drafts& call : calls) call.ways.resize(std::min<std::size_t>(call.ways.size(), 1));
  return error;
}

}  // namespace cordon
