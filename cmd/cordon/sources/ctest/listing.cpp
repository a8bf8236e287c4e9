#include "sources/ctest/listing.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <boost/locale/encoding_utf.hpp>
#include <fstream>
#include <nlohmann/json.hpp>
#include <span>
#include <unordered_map>

#include "base/text.hpp"
#include "base/usage_error.hpp"
#include "isolation/scratch.hpp"

namespace cordon::ctest {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

// Even to list, ctest runs the hooks and replaces the log of the folder that it starts in. So it starts in a folder of
// ours, whose two scripts lead it to the tree and write down what they see on the way.
constexpr std::string_view record_mark = "\x1e\x01\x1e";
constexpr std::string_view field_mark = "\x1f\x01\x1f";

constexpr std::string_view marks_script = R"cmake(
string(ASCII 30 1 30 cordon_record)
string(ASCII 31 1 31 cordon_field)
set(cordon_folder "$ENV{CORDON_CTEST_RECORDS}")
set(cordon_tree "$ENV{CORDON_CTEST_TREE}")
)cmake";

// Inside a function, so that ctest never sees the hooks.
constexpr std::string_view custom_script = R"cmake(
function(cordon_read_customisation)
  if(EXISTS "${cordon_tree}/CTestCustom.cmake")
    include("${cordon_tree}/CTestCustom.cmake")
  else()
    include("${cordon_tree}/CTestCustom.ctest" OPTIONAL)
  endif()
  foreach(hook PRE_TEST POST_TEST)
    foreach(command IN LISTS CTEST_CUSTOM_${hook})
      file(APPEND "${cordon_folder}/records" "${cordon_record}${hook}${cordon_field}${command}")
    endforeach()
  endforeach()
  set(CTEST_CUSTOM_TESTS_IGNORE "${CTEST_CUSTOM_TESTS_IGNORE}" PARENT_SCOPE)
endfunction()
cordon_read_customisation()
)cmake";

// ${ARGV} would lose empty arguments and split those with semicolons, so each is passed on by its number, in a
// macro made for that count. Having no arguments itself, the macro reads those of the function that calls it.
// A NOT_AVAILABLE test would vanish from the JSON; under another command it keeps its place.
constexpr std::string_view tests_script = R"cmake(
unset(ENV{CORDON_CTEST_TREE})
unset(ENV{CORDON_CTEST_RECORDS})

function(cordon_define command count)
  math(EXPR last "${count} - 1")
  set(arguments "")
  set(record "${cordon_record}${command}${cordon_field}\${CMAKE_CURRENT_LIST_FILE}")
  foreach(index RANGE ${last})
    string(APPEND arguments " \"\${ARGV${index}}\"")
    string(APPEND record "${cordon_field}\${ARGV${index}}")
  endforeach()
  cmake_language(EVAL CODE "macro(cordon_${command}_${count})
    set_property(GLOBAL APPEND_STRING PROPERTY cordon_records \"${record}\")
    _${command}(${arguments})
  endmacro()")
endfunction()

function(add_test)
  if(NOT COMMAND cordon_add_test_${ARGC})
    cordon_define(add_test ${ARGC})
  endif()
  if(ARGV1 STREQUAL [[NOT_AVAILABLE]])
    set(ARGV1 /dev/null/NOT_AVAILABLE)
  endif()
  file(READ_SYMLINK /proc/self/cwd folder)
  set_property(GLOBAL APPEND_STRING PROPERTY cordon_records "${cordon_record}folder${cordon_field}${folder}")
  cmake_language(CALL cordon_add_test_${ARGC})
endfunction()

function(set_tests_properties)
  if(NOT COMMAND cordon_set_tests_properties_${ARGC})
    cordon_define(set_tests_properties ${ARGC})
  endif()
  cmake_language(CALL cordon_set_tests_properties_${ARGC})
endfunction()

subdirs("${cordon_tree}")

get_property(cordon_records GLOBAL PROPERTY cordon_records)
file(APPEND "${cordon_folder}/records" "${cordon_records}"
  "${cordon_record}version${cordon_field}${CMAKE_MAJOR_VERSION}${cordon_field}${CMAKE_MINOR_VERSION}"
  "${cordon_record}configuration${cordon_field}${CTEST_CONFIGURATION_TYPE}"
  "${cordon_record}resources${cordon_field}${CTEST_RESOURCE_SPEC_FILE}")
unset(CTEST_RESOURCE_SPEC_FILE)

# Only a child can see the whole environment as the scripts left it. cat starts sooner; cmake lies beside every ctest.
execute_process(COMMAND cat /proc/self/environ OUTPUT_FILE "${cordon_folder}/environment"
  RESULT_VARIABLE cordon_result ERROR_QUIET)
if(NOT cordon_result EQUAL 0)
  file(READ_SYMLINK /proc/self/exe cordon_ctest)
  get_filename_component(cordon_tools "${cordon_ctest}" DIRECTORY)
  file(REMOVE "${cordon_folder}/environment")
  execute_process(COMMAND "${cordon_tools}/cmake" -E copy /proc/self/environ "${cordon_folder}/environment"
    RESULT_VARIABLE cordon_result)
  if(NOT cordon_result EQUAL 0)
    message(FATAL_ERROR "neither cat nor ${cordon_tools}/cmake could record the tests' environment: ${cordon_result}")
  endif()
endif()
)cmake";

// The ctest of the CMake that made the tree is sure to understand its scripts.
std::string ctest_for(const fs::path& tree) {
  const auto own = setting_in(tree / "CMakeCache.txt", "CMAKE_CTEST_COMMAND:INTERNAL=");
  return own && access(own->c_str(), X_OK) == 0 ? *own : "ctest";
}

Words as_words(const Json& value) {
  if (value.is_string()) return {value.get<std::string>()};
  if (!value.is_array()) return {value.dump()};
  Words words;
  for (const Json& item : value) words.push_back(item.is_string() ? item.get<std::string>() : item.dump());
  return words;
}

void add_property(Test& test, const std::string& name, const Json& value) {
  Words& words = test.properties[name];
  if (name == "RESOURCE_GROUPS") {
    for (const Json& group : value) {
      auto& needs = test.resource_groups.emplace_back();
      for (const Json& need : group.at("requirements")) {
        needs.push_back({need.at(".type").get<std::string>(), need.at("slots").get<std::uint32_t>()});
      }
    }
  } else if (name == "TIMEOUT_AFTER_MATCH") {
    words = as_words(value.at("regex"));
    words.insert(words.begin(), value.at("timeout").dump());
  } else {
    words = as_words(value);
  }
}

std::vector<Test> parse_tests(std::string_view printed) {
  // The tree's scripts may have printed something first.
  const std::size_t start = printed.rfind('{', printed.rfind("\"backtraceGraph\""));
  const Json document = Json::parse(printed.substr(std::min(start, printed.size())));
  std::vector<Test> tests;
  for (const Json& listed : document.at("tests")) {
    Test& test = tests.emplace_back();
    test.name = listed.at("name").get<std::string>();
    if (listed.contains("command")) test.command = as_words(listed["command"]);
    if (!listed.contains("properties")) continue;
    for (const Json& property : listed["properties"]) {
      add_property(test, property.at("name").get<std::string>(), property.at("value"));
    }
  }
  return tests;
}

// ctest's JSON garbles any other text, so that is taken from the recorded calls.
bool survives_json(const std::string& text) { return boost::locale::conv::utf_to_utf<char>(text) == text; }

void restore_bytes(Test& test, const std::string& folder) {
  if (!survives_json(folder)) test.properties["WORKING_DIRECTORY"] = {folder};
  if (test.command.size() != test.written_command.size()) return;
  for (std::size_t place = 0; place < test.command.size(); ++place) {
    if (!survives_json(test.written_command[place])) test.command[place] = test.written_command[place];
  }
  const fs::path beside = (fs::path(folder) / test.written_command.front()).lexically_normal();
  if (!survives_json(beside) && access(beside.c_str(), F_OK) == 0) test.command.front() = beside;
}

// Applies the recorded calls to the listed tests.
class Replay {
 public:
  explicit Replay(std::vector<Test>& tests) {
    for (Test& test : tests) by_name_[test.name].tests.push_back(&test);
  }

  // The script, the name, then the command.
  void add_test(std::span<const std::string> fields, const std::string& folder) {
    const auto found = by_name_.find(fields[1]);
    if (found == by_name_.end() || found->second.added == found->second.tests.size()) return;
    Test& test = *found->second.tests[found->second.added++];
    test.script = fields[0].substr(fields[0].rfind('/') + 1);
    test.written_command.assign(fields.begin() + 2, fields.end());
    test.available = fields[2] != "/dev/null/NOT_AVAILABLE";
    restore_bytes(test, folder);
  }

  void set_properties(std::span<const std::string> arguments) {
    const auto keyword = std::find(arguments.begin(), arguments.end(), "PROPERTIES");
    for (auto name = arguments.begin(); name != keyword; ++name) {
      const auto found = by_name_.find(*name);
      if (found == by_name_.end()) continue;
      // A call reaches only the namesakes added so far. discover_tests adds its own unrecorded.
      const Namesakes& namesakes = found->second;
      for (Test* test : std::span(namesakes.tests).first(std::max<std::size_t>(namesakes.added, 1))) {
        for (auto pair = keyword; arguments.end() - pair > 2; pair += 2) set(*test, pair[1], pair[2]);
      }
    }
  }

 private:
  struct Namesakes {
    std::vector<Test*> tests;
    std::size_t added = 0;
  };

  // Some versions honour these without exporting them, or leave out a TIMEOUT of zero. Of any other that the JSON
  // lacks only the name is kept: it is at its default, or unknown to this ctest.
  static void set(Test& test, const std::string& property, const std::string& value) {
    Words& words = test.properties[property];
    if (property == "_BACKTRACE_TRIPLES") test.backtrace = split(value, ";");
    if (property == "TIMEOUT" || property.starts_with("TIMEOUT_SIGNAL_") ||
        property == "GENERATED_RESOURCE_SPEC_FILE") {
      words = {value};
    }
    if (property == "WORKING_DIRECTORY") {
      if (!survives_json(value) || (!words.empty() && !survives_json(words.front()))) words = {value};
    } else if (!survives_json(value)) {
      restore_items(words, split(value, ";"));
    }
  }

  // Each garbled item keeps its text up to the first byte that is not ASCII.
  static void restore_items(Words& listed, const Words& written) {
    for (const std::string& item : written) {
      if (survives_json(item)) continue;
      const std::string start(item.begin(), std::ranges::find_if(item, [](char byte) { return (byte & 0x80) != 0; }));
      const auto garbled = std::ranges::find_if(listed, [&](const std::string& one) {
        return one.starts_with(start) && (one[start.size()] & 0x80) != 0 && survives_json(one);
      });
      if (garbled != listed.end()) *garbled = item;
    }
  }

  std::unordered_map<std::string_view, Namesakes> by_name_;
};

void read_records(std::string_view records, Listing& listing) {
  Replay replay(listing.tests);
  std::string folder;
  for (const std::string& record : split(records, record_mark)) {
    const Words fields = split(record, field_mark);
    const std::string& kind = fields.front();
    const auto rest = std::span(fields).subspan(1);
    if (rest.empty()) continue;
    if (kind == "folder") folder = rest[0];
    if (kind == "add_test" && rest.size() >= 3) replay.add_test(rest, folder);
    if (kind == "set_tests_properties") replay.set_properties(rest.subspan(1));
    if (kind == "PRE_TEST") listing.before_tests.push_back(rest[0]);
    if (kind == "POST_TEST") listing.after_tests.push_back(rest[0]);
    if (kind == "configuration") listing.configuration = rest[0];
    if (kind == "resources") listing.resource_spec_file = rest[0];
    if (kind == "version") {
      listing.most_groups = std::pair(std::stoi(rest.front()), std::stoi(rest.back())) < std::pair(3, 26) ? 9 : 31;
    }
  }
}

Words changes_to_reach(const std::string& block) {
  const Environment ours = Environment::of_this_process();
  Environment theirs;
  theirs.apply(split(block, std::string_view("\0", 1)));
  Words changes;
  const Words before = ours.entries();
  for (const std::string& entry : before) {
    if (std::string name = entry.substr(0, entry.find('=')); !theirs.get(name)) changes.push_back(std::move(name));
  }
  for (const std::string& entry : theirs.entries()) {
    if (std::find(before.begin(), before.end(), entry) == before.end()) changes.push_back(entry);
  }
  return changes;
}

}  // namespace

const Words& Test::list(std::string_view property) const {
  static const Words none;
  const auto found = properties.find(property);
  return found == properties.end() ? none : found->second;
}

std::optional<std::string> Test::value(std::string_view property) const {
  const Words& words = list(property);
  return words.empty() ? std::nullopt : std::optional(words.front());
}

Listing list_tests(const fs::path& tree, const std::string& configuration, const Words& environment) {
  const std::string doing = fmt::format("cannot list the tests in {}", tree.string());
  const TemporaryFolder folder;
  std::ofstream(folder.path() / "CTestCustom.cmake") << marks_script << custom_script;
  std::ofstream(folder.path() / "CTestTestfile.cmake") << marks_script << tests_script;

  Words command = {ctest_for(tree), "--show-only=json-v1"};
  if (!configuration.empty()) command.insert(command.end(), {"-C", configuration});
  Environment variables = Environment::of_this_process();
  variables.apply(environment);
  variables.apply("CORDON_CTEST_TREE=" + tree.string());
  variables.apply("CORDON_CTEST_RECORDS=" + folder.path().string());
  const CommandOutput printed = output_of(command, folder.path(), variables, doing);

  const auto records = read_file(folder.path() / "records");
  const auto final_environment = read_file(folder.path() / "environment");
  if (!records || !final_environment) throw UsageError(fmt::format("{}: ctest stopped early\n{}", doing, printed.err));
  Listing listing{.environment = changes_to_reach(*final_environment)};
  try {
    listing.tests = parse_tests(printed.out);
  } catch (const Json::exception& error) {
    throw UsageError(fmt::format("{}: ctest's answer is not json-v1: {}", doing, error.what()));
  }
  read_records(*records, listing);
  return listing;
}

}  // namespace cordon::ctest
