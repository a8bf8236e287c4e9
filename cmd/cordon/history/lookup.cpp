#include "history/lookup.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <ctime>

#include "base/shell.hpp"
#include "base/text.hpp"
#include "base/usage_error.hpp"

namespace cordon {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t candidates_shown = 10;

bool holds_store(const fs::path& folder) {
  std::error_code unreadable;
  return exists(folder / store_name, unreadable);
}

fs::file_time_type last_written(const fs::path& folder) {
  std::error_code missing;
  return std::max(last_write_time(folder / store_name, missing),
                  last_write_time(folder / fmt::format("{}-wal", store_name), missing));
}

// A store says what `cordon debug` runs, so another user's is taken only when it is named.
bool is_ours(const fs::path& folder) {
  struct stat facts {};
  return stat((folder / store_name).c_str(), &facts) == 0 && facts.st_uid == geteuid();
}

// Presets keep their trees in folders such as build/debug and out/build/debug.
void find_later_store(const fs::path& parent, int levels, std::optional<fs::path>& latest) {
  std::error_code unreadable;
  for (const fs::directory_entry& below : fs::directory_iterator(parent, unreadable)) {
    if (!below.is_directory(unreadable)) continue;
    const fs::path folder = (below.path() / state_folder_name).lexically_normal();
    if (is_ours(folder) && (!latest || last_written(folder) > last_written(*latest))) latest = folder;
    const fs::path name = below.path().filename();
    if (levels > 1 && (name == "build" || name == "out")) find_later_store(below, levels - 1, latest);
  }
}

std::string with_wildcards(std::string_view text) {
  std::string glob;
  for (const char& byte : text) glob += byte == '*' || byte == '?' ? std::string(1, byte) : Filter::quoted({&byte, 1});
  return glob;
}

bool went_wrong(const CaseHistory& one) {
  const CaseOutcome* const last = one.last_verdict();
  return last != nullptr && last->is_fault();
}

}  // namespace

std::optional<fs::path> find_state_folder(const StoreChoice& choice) {
  if (!choice.folder.empty()) {
    for (const fs::path& folder : {choice.folder, choice.folder / state_folder_name}) {
      if (holds_store(folder)) return folder;
    }
    return std::nullopt;
  }
  std::optional<fs::path> latest;
  if (holds_store(state_folder_name)) latest = state_folder_name;
  find_later_store(".", 3, latest);
  return latest;
}

void read_history(const StoreChoice& choice, const std::function<void(HistoryReader&)>& read) {
  const std::optional<fs::path> folder = find_state_folder(choice);
  if (!folder) {
    throw UsageError(fmt::format("there is no history {}; `cordon run` makes one, and --state-dir names its folder",
                                 choice.folder.empty() ? "here" : "in " + choice.folder.string()));
  }
  const std::string file = *folder / store_name;
  try {
    Database store = open_store_to_read(*folder);
    const auto variant = choice.variant ? choice.variant : HistoryReader::variant_of(store, choice.run);
    HistoryReader history(store, variant.value_or(""));
    if (choice.run ? !history.run(*choice.run) : history.runs(1).empty()) {
      throw UsageError(fmt::format("the history in {} has no run{}{}", file,
                                   choice.run ? fmt::format(" {}", *choice.run) : "",
                                   choice.variant ? fmt::format(" of the variant '{}'", *choice.variant) : ""));
    }
    read(history);
  } catch (const StoreError& error) {
    throw UsageError(fmt::format("the history in {} cannot be read: {}", file, error.what()));
  }
}

void require_results(const RunRecord& run) {
  if (!run.has_results) throw UsageError(fmt::format("the results of run {} are no longer kept", run.id));
}

void enter_folder_of_run(const fs::path& folder, std::string_view advice) {
  std::error_code error;
  fs::current_path(folder, error);
  if (!error) return;
  throw UsageError(
      fmt::format("cannot enter {}, where the run was started: {}{}", folder.string(), error.message(), advice));
}

std::vector<CaseHistory> cases_matching(std::vector<CaseHistory> cases, const std::string& text,
                                        const std::string& suite) {
  const auto keep = [&](const Filter& filter) {
    std::erase_if(cases, [&](const CaseHistory& one) { return !filter.selects({one.key.suite, one.key.name}); });
  };
  if (!suite.empty()) keep(Filter("suite:" + with_wildcards(suite)));
  if (text.empty()) return cases;
  const bool is_name = std::ranges::any_of(cases, [&](const CaseHistory& one) { return one.key.name == text; });
  keep(Filter(is_name ? "name:" + Filter::quoted(text) : with_wildcards(text)));
  return cases;
}

CaseHistory only_case(std::vector<CaseHistory> cases, const std::string& text) {
  const auto prefer = [&](auto is_likely) {
    if (std::ranges::any_of(cases, is_likely)) std::erase_if(cases, std::not_fn(is_likely));
  };
  prefer([](const CaseHistory& one) { return !one.absent; });
  prefer(went_wrong);
  if (cases.size() == 1) return cases.front();
  std::string message =
      fmt::format("'{}' could be any of {} cases; give a whole name, or --suite:", text, cases.size());
  for (const CaseHistory& one : std::span(cases).first(std::min(cases.size(), candidates_shown))) {
    message += fmt::format("\n  {}  {}", printable(one.key.suite), printable(one.key.name));
  }
  throw UsageError(message);
}

std::optional<StoredCase> find_stored_case(HistoryReader& history, const std::string& text, const std::string& suite,
                                           std::optional<RunId> run) {
  if (text.empty()) throw UsageError("the case's name is empty");
  std::vector<CaseHistory> cases = history.cases();
  const std::vector<BucketHistory> buckets = history.buckets();
  const auto bucket = std::ranges::find_if(buckets, [&](const BucketHistory& one) { return one.bucket.id == text; });
  if (bucket != buckets.end()) {
    if (!run) run = bucket->last_run;
    CaseKey shown = bucket->example;
    const RunRecord seen_in = history.run(*run).value_or(RunRecord());
    for (const BucketOpener& opener : seen_in.bucket_openers) {
      if (opener.bucket == text) shown = {opener.suite, opener.name};
    }
    std::erase_if(cases, [&](const CaseHistory& one) { return one.key != shown; });
  } else {
    cases = cases_matching(std::move(cases), text, suite);
  }
  if (cases.empty()) return std::nullopt;
  const CaseHistory one = only_case(std::move(cases), text);
  const CaseOutcome* const last = one.last_verdict();
  const RunId id = run.value_or(last != nullptr ? last->run : one.outcomes.front().run);
  std::optional<RunRecord> record = history.run(id);
  if (!record) throw UsageError(fmt::format("run {} of {} is no longer stored", id, one.key.name));
  RunResult result = history.results(*record, &one.key);
  return StoredCase{one.key, std::move(*record), std::move(result)};
}

std::string debug_command_for(const fs::path& folder, const std::optional<std::string>& variant) {
  std::vector<std::string> words{"cordon", "debug"};
  if (!folder.empty()) words.insert(words.end(), {"--state-dir", folder});
  if (variant) words.insert(words.end(), {"--variant", *variant});
  return shell_line(words);
}

std::string heading_of(const RunRecord& run) {
  return fmt::format("run {}, of {}", run.id, local_time(run.result.started));
}

std::string local_time(std::chrono::system_clock::time_point time) {
  const std::time_t seconds = std::chrono::system_clock::to_time_t(time);
  std::tm parts{};
  localtime_r(&seconds, &parts);
  std::array<char, 32> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%F %R", &parts)};
}

}  // namespace cordon
