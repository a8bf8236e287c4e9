#include "report/formats/json_reader.hpp"

#include <fmt/format.h>

#include <cstring>
#include <ctime>

#include "base/usage_error.hpp"
#include "isolation/descriptor.hpp"
#include "report/formats/json_keys.hpp"

namespace cordon {
namespace {

using Parsed = nlohmann::json;

const Parsed::array_t& list_at(const Parsed& object, const char* key) {
  return object.at(key).get_ref<const Parsed::array_t&>();
}

template <typename T>
T read_requiring(const char* key, const Parsed& object) {
  static_cast<void>(object.at(key));
  T value;
  ReportMapping::read(object, value);
  return value;
}

CaseResult case_from(const Parsed& object) {
  CaseResult result{object.at("name").get<std::string>()};
  ReportMapping::read(object, result);
  if (object.contains("attempts")) {
    for (const Parsed& item : list_at(object, "attempts"))
      result.attempts.push_back(read_requiring<Attempt>("status", item));
  }
  auto deciding = read_requiring<Attempt>("status", object);
  const auto listed = std::ranges::find_if(result.attempts, [&](const Attempt& one) {
    return one.check == Check::none && one.verdict.status == deciding.verdict.status &&
           one.duration == deciding.duration;
  });
  result.deciding = static_cast<std::size_t>(listed - result.attempts.begin());
  result.attempts.resize(std::max(result.attempts.size(), result.deciding + 1));
  result.attempts[result.deciding] = std::move(deciding);
  return result;
}

RunResult run_from(const Parsed& report) {
  if (report.at("format") != ReportKeys::version) throw std::out_of_range("its format is not 1");
  RunResult run{.is_merge = report.value("merged", false)};
  ReportMapping::read(report, run);
  if (const auto shard = report.find("shard"); shard != report.end()) {
    if (run.shard.index == 0 || run.shard.index > run.shard.count)
      throw std::out_of_range("its shard is not one of its count");
    if (shard->contains("builds")) ReportMapping::read(shard->at("builds"), run.shard_builds);
  }
  for (const Parsed& item : list_at(report, "suites")) {
    SuiteResult& suite = run.suites.emplace_back(read_requiring<SuiteResult>("name", item));
    for (const Parsed& one : list_at(item, "cases")) suite.cases.push_back(case_from(one));
  }
  const int status = report.value("exit_status", exit_status(run));
  run.may_be_empty = status == 0;
  run.broken = status != 0 && status != 3 && exit_status(run) != status;
  return run;
}

}  // namespace

void ReportKeys::decode(const Parsed& json, Duration& duration) {
  constexpr double longest = 1e7;
  const auto seconds = json.get<double>();
  if (seconds < 0 || seconds > longest)
    throw std::out_of_range(fmt::format("{} seconds is no time for a test", seconds));
  duration = std::chrono::round<Duration>(std::chrono::duration<double>(seconds));
}

void ReportKeys::decode(const Parsed& json, Date& date) {
  std::tm parts{};
  if (strptime(json.get<std::string>().c_str(), "%Y-%m-%dT%T", &parts) != nullptr)
    date = std::chrono::system_clock::from_time_t(timegm(&parts));
}

void ReportKeys::decode(const Parsed& json, Status& status) {
  const auto word = json.get<std::string>();
  status = named(word, Status::unresolved);
  if (name_of(status) != word) throw std::out_of_range(fmt::format("'{}' is no status", word));
}

void ReportKeys::decode(const Parsed& json, ThinVector<Property>& properties) {
  for (const auto& [name, value] : json.get_ref<const Parsed::object_t&>())
    properties.edit().push_back({name, value.get<std::string>()});
}

JsonReport read_json_report(const std::filesystem::path& file) {
  const std::optional<std::string> text = read_file(file);
  if (!text) throw UsageError(fmt::format("cannot read {}: {}", file.string(), std::strerror(errno)));
  const auto refusal = [&](const std::exception& error) {
    return UsageError(fmt::format("{} is not a JSON report of cordon's: {}", file.string(), error.what()));
  };
  try {
    const Parsed report = Parsed::parse(*text);
    return {file, run_from(report)};
  } catch (const Parsed::exception& error) {
    throw refusal(error);
  } catch (const std::out_of_range& error) {
    throw refusal(error);
  }
}

}  // namespace cordon
