#include "executor/session/recognition.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "frameworks/one_case.hpp"

namespace cordon {
namespace {

// Starts the dialect of a program that loses the preload because it executes itself again.
constexpr std::string_view loses_preload = "unloaded ";

// The framework that holds the cases comes first: a program may link GoogleTest only for its mocks.
std::vector<const Framework*> candidates_for(const Program& program, const ProgramImage& image) {
  std::vector<const Framework*> found;
  for (const Framework* framework : frameworks()) {
    const bool is_rival = found.empty() || (found.front()->wording() != nullptr && framework->wording() != nullptr);
    if (is_rival && framework->recognises(program, image)) found.push_back(framework);
  }
  if (found.size() > 1)
    std::stable_partition(found.begin(), found.end(), [&](const auto* one) { return one->holds_cases(image); });
  return found;
}

bool checks_at_exit(const ProgramImage& image) {
  return image.checks_leaks() ||
         std::ranges::any_of(frameworks(), [&](const Framework* one) { return one->checks_at_exit(image); });
}

std::string unknown_framework(std::string_view name) {
  std::string known;
  for (const Framework* framework : frameworks()) known.append(known.empty() ? "" : ", ").append(framework->name());
  return fmt::format("there is no framework '{}'; choose from {}", name, known);
}

// For a command such as valgrind that has a test program among its arguments: why its cases cannot be listed.
std::string why_hidden_behind(const KnownProgram& known) {
  for (const std::string& argument : known.program.arguments) {
    const std::filesystem::path path = std::filesystem::path(known.program.directory) / argument;
    std::error_code error;
    if (!is_regular_file(path, error) || access(path.c_str(), X_OK) != 0) continue;
    const ProgramImage image(path);
    const Framework& framework = *candidates_for({.path = path}, image).front();
    if (framework.wording() == nullptr || !framework.holds_cases(image)) continue;
    return fmt::format("it starts {} through {}", path.filename().string(),
                       std::filesystem::path(known.program.path).filename().string());
  }
  return {};
}

bool selects_nothing(const Listing& listing) {
  return listing.result == Recognised::Result::listed && std::ranges::all_of(listing.cases, [](const ListedCase& one) {
           return one.availability == Availability::filtered;
         });
}

}  // namespace

Recognition recognise(const KnownProgram& known, const Subject& subject, const TryAs& try_program) {
  const Program& program = known.program;
  const std::vector<const Framework*> candidates = program.framework.empty()
                                                       ? candidates_for(program, known.image)
                                                       : std::vector{framework_named(program.framework)};
  const Framework* framework = candidates.front();
  if (framework == nullptr) return {{Recognised::Result::refused, "", "", unknown_framework(program.framework)}};

  bool was_started = false;
  bool has_lost_preload = false;
  const auto list_as = [&](const Framework& candidate) {
    return candidate.list(subject, [&](const Command& command) {
      Trial trial = try_program(candidate, command);
      was_started = true;
      has_lost_preload |= trial.lost_preload;
      return trial;
    });
  };
  Listing listing = list_as(*framework);
  // Meson and Automake read some frameworks' programs as TAP, which cannot list or select cases.
  const bool is_tap_entry = program.framework == "tap" && program.keep_arguments;
  for (const Framework* candidate : frameworks()) {
    if (!is_tap_entry || !candidate->can_print_tap() || !candidate->recognises(program, known.image)) continue;
    if (Listing own = list_as(*candidate); !runs_nothing(own.cases)) {
      framework = candidate;
      listing = std::move(own);
    }
    break;
  }
  for (const Framework* rival : std::span(candidates).subspan(1)) {
    const bool may_be_mistaken =
        listing.result == Recognised::Result::listed || (was_started && listing.result == Recognised::Result::one_case);
    if (!listing.cases.empty() || !may_be_mistaken) break;
    if (Listing other = list_as(*rival); !other.cases.empty()) {
      framework = rival;
      listing = std::move(other);
    }
  }

  if (listing.cases.empty() && selects_nothing(listing) && program.arguments.empty() &&
      framework->surely_holds_cases(known.image)) {
    // Only its `main` can have left them all out.
    listing = {Recognised::Result::one_case, std::string(unproven_dialect)};
  } else if (program.keep_arguments && selects_nothing(listing)) {
    listing = {Recognised::Result::one_case, std::string(no_case_dialect)};
    if (framework->wording() == nullptr) framework = framework_named(plain_framework);
  } else if (listing.dialect == unproven_dialect && program.framework.empty() && !framework->holds_cases(known.image)) {
    listing.dialect = one_case_dialect;
  } else if (framework->name() == plain_framework && program.framework.empty()) {
    listing.why_exit_status_only = why_hidden_behind(known);
  }
  if (has_lost_preload && (listing.result == Recognised::Result::listed || !listing.dialect.empty()))
    listing.dialect.insert(0, loses_preload);
  return {{listing.result, std::string(framework->name()), listing.dialect, listing.notice, checks_at_exit(known.image),
           listing.why_exit_status_only},
          std::move(listing.cases)};
}

std::optional<Run> without_lost_preload(const Run& request) {
  if (!request.dialect.starts_with(loses_preload)) return std::nullopt;
  Run run = request;
  run.dialect.erase(0, loses_preload.size());
  run.withheld.add(Aid::preload);
  run.fastest = {Route::exec, "it executes itself"};
  return run;
}

}  // namespace cordon
