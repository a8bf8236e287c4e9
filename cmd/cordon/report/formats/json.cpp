// The JSON report.
#include "report/format.hpp"
#include "report/formats/json_keys.hpp"

namespace cordon {
namespace {

using Json = ReportKeys::Json;

// Writes `head` with one more member, an array, one item at a time so that a large run needs little memory.
template <typename Item, typename WriteItem>
void write_with_array(const Json& head, const char* key, const std::vector<Item>& items, std::string_view line_end,
                      Output& output, WriteItem write) {
  write_with_member(head, key, output, [&] {
    output.write("[");
    for (const Item& item : items) {
      if (&item != items.data()) output.write(",");
      output.write(line_end);
      write(item);
    }
    output.write("]");
  });
}

void write_suite(const SuiteResult& suite, Output& output) {
  write_with_array(ReportMapping::write(suite), "cases", suite.cases, "\n", output,
                   [&](const CaseResult& result) { write_json_case(result, output); });
}

void write_json(const RunResult& run, const CaseCommands& /*commands*/, Output& output) {
  Json head{{"format", ReportKeys::version}};
  ReportMapping::add_keys(head, run);
  if (run.is_merge) head["merged"] = true;
  if (!run.shard_builds.empty()) head["shard"]["builds"] = ReportMapping::write(run.shard_builds);
  write_with_array(head, "suites", run.suites, "\n", output,
                   [&](const SuiteResult& suite) { write_suite(suite, output); });
  output.write("\n");
}

}  // namespace

Json ReportKeys::encode(const Counts& counts) {
  Json object = Json::object();
  for (const Status status : all_statuses) {
    if (counts[status] > 0) object[std::string(name_of(status))] = counts[status];
  }
  return object;
}

Json ReportKeys::encode(const Bucket& bucket) {
  Json object;
  ReportMapping::add_keys(object, bucket);
  if (bucket.first_seen == Date()) object.erase("state");  // only a history knows it
  return object;
}

Json ReportKeys::encode(const ThinVector<Property>& properties) {
  Json object = Json::object();
  for (const auto& [name, value] : properties) object[name] = value;
  return object;
}

void write_with_member(const Json& head, std::string_view key, Output& output,
                       const std::function<void()>& write_value) {
  std::string text = ReportMapping::text_of(head);
  text.back() = ',';
  output.write(text.append("\"").append(key).append("\":"));
  write_value();
  output.write("}");
}

void write_json_case(const CaseResult& result, Output& output) {
  // An ordered object copies its members when it grows.
  constexpr std::size_t usual_keys = 18;
  Json object = Json::object();
  object.get_ref<Json::object_t&>().reserve(usual_keys);
  object["name"] = result.name;
  ReportMapping::add_keys(object, result.attempt());
  ReportMapping::add_keys(object, result);
  if (result.attempts.size() == 1) return output.write(ReportMapping::text_of(object));
  write_with_array(object, "attempts", result.attempts, "", output, [&](const Attempt& attempt) {
    output.write(ReportMapping::text_of(ReportMapping::write(attempt)));
  });
}

const ReportFormat json_format{
    .option = "--json",
    .help = "Write a JSON report",
    // A tool may have sorted its keys.
    .begins_with =
        R"re(\{\s*("format":\s*\d+\s*(,\s*"(counts|merged|suites)"|\})|"buckets":\s*\[\s*\{\s*"diagnosis"|"counts":.*"exit_status"))re",
    .write_run = write_json,
    .escapes = json_escapes,
    .needs_output = true,
};

}  // namespace cordon
