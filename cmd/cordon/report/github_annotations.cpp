#include "report/github_annotations.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <cstdlib>
#include <map>

#include "base/github_commands.hpp"
#include "base/text.hpp"
#include "report/output.hpp"
#include "report/places.hpp"

namespace cordon {
namespace {

namespace fs = std::filesystem;

// GitHub shows ten of each level for a step, and drops the rest without a word.
constexpr std::size_t most_of_a_level = 10;
constexpr std::size_t longest_message = 2000;
constexpr std::size_t widest_name = 100;
constexpr std::size_t others_named = 5;

// Printable text has no carriage return to escape.
std::string as_data(std::string_view printable_text) {
  std::string text = without_commands(printable_text, text_escapes);
  boost::replace_all(text, "%", "%25");
  boost::replace_all(text, "\n", "%0A");
  return text;
}

std::string as_property(std::string_view bytes) {
  std::string text = as_data(printable(bytes));
  boost::replace_all(text, ":", "%3A");
  boost::replace_all(text, ",", "%2C");
  return text;
}

class Checkout {
 public:
  explicit Checkout(const fs::path& root) : root_(resolved(root)) {}

  // The first that lies in the checkout, relative to its root; GitHub cannot show another.
  Place first_of(const std::vector<Place>& places) {
    for (const Place& place : places) {
      const auto [known, is_new] = paths_.try_emplace(place.file);
      if (is_new) known->second = find(place.file);
      if (!known->second.empty()) return {known->second, place.line};
    }
    return {};
  }

 private:
  static fs::path resolved(const fs::path& path) {
    std::error_code unreadable;
    return fs::weakly_canonical(fs::absolute(path, unreadable), unreadable);
  }

  [[nodiscard]] std::string find(const fs::path& file) const {
    std::error_code missing;
    if (file.is_absolute() || fs::is_regular_file(file, missing)) {
      const fs::path inside = resolved(file).lexically_relative(root_);
      return inside.empty() || *inside.begin() == ".." ? "" : inside.string();
    }
    // It is relative to where the compiler ran, which is usually the root or a build folder below it.
    std::string from_root = file.lexically_normal();
    while (from_root.starts_with("../")) from_root.erase(0, 3);
    return fs::is_regular_file(root_ / from_root, missing) ? from_root : "";
  }

  fs::path root_;
  std::map<std::string, std::string> paths_;
};

// The cases that failed on one line.
struct Annotation {
  Place place;
  std::string_view suite;  // of the first
  std::vector<const CaseResult*> cases;
};

std::string message_of(const Annotation& annotation) {
  const CaseResult& first = *annotation.cases.front();
  const Verdict& verdict = first.attempt().verdict;
  std::string text(first.fails_as_flaky ? "passed only on a retry" : name_of(verdict.status));
  if (verdict.stage != Stage::unknown) text += fmt::format(" in {}", name_of(verdict.stage));
  if (verdict.cause != Cause::none) text += fmt::format(" ({})", name_of(verdict.cause));
  if (first.quarantine) text += ", in quarantine: " + fitted(printable(*first.quarantine), widest_name);
  if (!verdict.message.empty()) text += '\n' + fitted(printable_block(verdict.message), longest_message);
  const std::span others = std::span(annotation.cases).subspan(1);
  for (std::size_t index = 0; index < std::min(others.size(), others_named); ++index) {
    text += (index == 0 ? "\nAlso here: " : ", ") + fitted(printable(others[index]->name), widest_name);
  }
  if (others.size() > others_named) text += fmt::format(" and {} more", grouped(others.size() - others_named));
  return text;
}

std::string command_for(std::string_view level, const Annotation& annotation) {
  const auto& [file, line] = annotation.place;
  std::string properties;
  if (!file.empty()) properties += fmt::format("file={},", as_property(file));
  if (line != 0) properties += fmt::format("line={},", line);
  const std::string& name = annotation.cases.front()->name;
  std::string title = fitted(printable(name), widest_name);
  if (name != annotation.suite) title += fmt::format(" ({})", fitted(printable(annotation.suite), widest_name));
  return fmt::format("::{} {}title={}::{}\n", level, properties, as_property(title), as_data(message_of(annotation)));
}

// Returns false when there is no room for it.
bool add(std::vector<Annotation>& annotations, Place place, std::string_view suite, const CaseResult& result) {
  const auto same = std::ranges::find_if(
      annotations, [&](const Annotation& earlier) { return place.line != 0 && earlier.place == place; });
  if (same != annotations.end()) {
    same->cases.push_back(&result);
    return true;
  }
  if (annotations.size() == most_of_a_level) return false;
  annotations.push_back({std::move(place), suite, {&result}});
  return true;
}

class Annotator : public Observer {
 public:
  explicit Annotator(int descriptor) : output_(descriptor) {}

  void observe(const Event& event, Duration /*now*/) override {
    const auto* finished = std::get_if<event::RunFinished>(&event);
    if (finished == nullptr) return;
    const char* workspace = std::getenv("GITHUB_WORKSPACE");
    output_.write(annotations_of(finished->result, workspace == nullptr || *workspace == '\0' ? "." : workspace));
    output_.flush();
  }

 private:
  Output output_;
};

}  // namespace

std::string annotations_of(const RunResult& run, const fs::path& workspace) {
  Checkout checkout(workspace);
  std::vector<Annotation> errors;
  std::vector<Annotation> warnings;
  std::size_t left_out = 0;
  for (const Status status : {Status::unresolved, Status::failed, Status::passed}) {
    for (const SuiteResult& suite : run.suites) {
      for (const CaseResult& result : suite.cases) {
        if (result.status() != status || (status == Status::passed && !result.fails_as_flaky)) continue;
        Place place = checkout.first_of(places_of_failure(result));
        if (!add(result.quarantine ? warnings : errors, std::move(place), suite.name, result)) ++left_out;
      }
    }
  }
  std::string text;
  for (const Annotation& annotation : errors) text += command_for("error", annotation);
  for (const Annotation& annotation : warnings) text += command_for("warning", annotation);
  if (left_out > 0) {
    text += fmt::format("::notice title=cordon::{} went wrong; see the log\n", counted(left_out, "more case"));
  }
  return text;
}

std::unique_ptr<Observer> make_annotator(int descriptor) { return std::make_unique<Annotator>(descriptor); }

}  // namespace cordon
