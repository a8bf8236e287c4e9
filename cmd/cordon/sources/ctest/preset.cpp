#include "sources/ctest/preset.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstdlib>
#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "base/text.hpp"
#include "base/usage_error.hpp"
#include "isolation/descriptor.hpp"
#include "sources/ctest/command.hpp"

namespace cordon {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

// ctest checks the files and evaluates the conditions, so what follows meets no cycle and no value of a wrong type.
// It cannot print a resolved preset, and to list one's tests it would run the tree's hooks.
void require_usable(const std::string& name, const fs::path& source, const fs::path& file) {
  const auto ask = [&](const ctest::Words& command) {
    return output_of(command, source, Environment::of_this_process(), "cannot read the presets").out;
  };
  ctest::Words command = {"ctest", "--list-presets"};
  if (!file.empty()) {
    // An older one may ignore the option, and check other files.
    if (ask({"ctest", "--help"}).find("--presets-file") == std::string::npos) {
      throw UsageError(
          "--presets-file needs ctest 4.4 or later on the PATH; or include the file in CMakeUserPresets.json");
    }
    command.insert(command.end(), {"--presets-file", file});
  }
  const std::string offered = ask(command);
  std::string names;
  for (const std::string& line : split(offered, "\n")) {
    if (!line.starts_with("  \"")) continue;
    if ((line + " ").starts_with(fmt::format("  \"{}\" ", name))) return;
    names += (names.empty() ? "" : ", ") + line.substr(2, line.find('"', 3) - 1);
  }
  throw UsageError(fmt::format("{} has no usable test preset \"{}\"; it has {}",
                               (file.empty() ? source : file).string(), name, names.empty() ? "none" : names));
}

// What the macros of one preset stand for.
struct Macros {
  fs::path source;
  fs::path file;
  std::string preset;
  std::string generator;
  Json environment = Json::object();

  [[nodiscard]] std::string expand(std::string_view text) const {
    std::string expanded;
    while (!text.empty()) {
      const std::size_t close = text.find('}');
      if (close != std::string_view::npos &&
          (text.starts_with("${") || text.starts_with("$env{") || text.starts_with("$penv{"))) {
        const std::size_t open = text.find('{');
        expanded += value_of(text.substr(1, open - 1), std::string(text.substr(open + 1, close - open - 1)));
        text.remove_prefix(close + 1);
      } else {
        expanded += text.front();
        text.remove_prefix(1);
      }
    }
    return expanded;
  }

  [[nodiscard]] std::string value_of(std::string_view space, const std::string& name) const {
    if (space == "env" && environment.value(name, Json()).is_string())
      return expand(environment[name].get<std::string>());
    if (!space.empty()) {
      const char* inherited = std::getenv(name.c_str());
      return inherited != nullptr ? inherited : "";
    }
    const std::map<std::string, std::string> known = {{"sourceDir", source},
                                                      {"sourceParentDir", source.parent_path()},
                                                      {"sourceDirName", source.filename()},
                                                      {"presetName", preset},
                                                      {"generator", generator},
                                                      {"hostSystemName", "Linux"},
                                                      {"fileDir", file.parent_path()},
                                                      {"dollar", "$"},
                                                      {"pathListSep", ":"}};
    if (!known.contains(name)) throw UsageError(fmt::format("{} uses the unknown macro ${{{}}}", file.string(), name));
    return known.at(name);
  }
};

// Fills in what the child does not set. Groups of settings merge; any other object is taken whole.
void inherit(Json& child, const Json& parent) {
  static const std::set<std::string> groups = {"environment", "output", "filter", "include", "exclude", "execution"};
  for (const auto& item : parent.items()) {
    if (!child.contains(item.key())) {
      child[item.key()] = item.value();
    } else if (groups.contains(item.key()) && item.value().is_object()) {
      inherit(child[item.key()], item.value());
    }
  }
}

// From version 12 on, it is the folder of the file that holds the macro, whichever preset inherits it.
void expand_file_folder(Json& value, const std::string& folder) {
  if (value.is_string()) {
    value = fmt::to_string(fmt::join(split(value.get<std::string>(), "${fileDir}"), folder));
  } else if (value.is_structured()) {
    for (Json& part : value) expand_file_folder(part, folder);
  }
}

struct Preset {
  Json settings;
  fs::path file;
};

class PresetFiles {
 public:
  PresetFiles(fs::path source, const fs::path& file) : source_(std::move(source)) {
    if (file.empty()) {
      for (const char* name : {"CMakeUserPresets.json", "CMakePresets.json"}) read(source_ / name);
    } else {
      read(file);
    }
  }

  // With all that it inherits. Earlier parents win.
  [[nodiscard]] Preset resolved(const std::string& kind, const std::string& name) const {
    Preset preset = presets_.at({kind, name});
    // A lone string iterates as a list of one.
    for (const Json& parent : preset.settings.value("inherits", Json::array())) {
      inherit(preset.settings, resolved(kind, parent.get<std::string>()).settings);
    }
    return preset;
  }

 private:
  void read(const fs::path& file) {
    const auto text = read_file(file);
    if (!text || !seen_.insert(canonical(file)).second) return;
    Json document = Json::parse(*text, nullptr, true, /*ignore_comments=*/true);
    if (document.value("version", 0) >= 12) expand_file_folder(document, file.parent_path());
    for (const char* kind : {"configurePresets", "testPresets"}) {
      for (const Json& preset : document.value(kind, Json::array())) {
        presets_[{kind, preset.at("name").get<std::string>()}] = {preset, file};
      }
    }
    const Macros macros{.source = source_, .file = file};
    for (const Json& included : document.value("include", Json::array())) {
      read((file.parent_path() / macros.expand(included.get<std::string>())).lexically_normal());
    }
  }

  fs::path source_;
  std::set<fs::path> seen_;
  std::map<std::pair<std::string, std::string>, Preset> presets_;
};

// A resolved test preset, read by paths such as "/filter/include/name".
struct Settings {
  Json json;
  Macros macros;

  // Null when absent.
  [[nodiscard]] Json at(const std::string& path) const {
    const Json::json_pointer pointer(path);
    return json.contains(pointer) ? json[pointer] : Json();
  }
  // Empty when absent.
  [[nodiscard]] std::string text(const std::string& path) const {
    const Json value = at(path);
    if (value.is_null()) return "";
    return value.is_string() ? macros.expand(value.get<std::string>()) : value.dump();
  }
};

std::string numbers_in(const Settings& settings) {
  const std::string index = "/filter/include/index";
  if (settings.at(index).is_string()) return settings.text(index);
  if (settings.at(index).is_null()) return "";
  std::string numbers = fmt::format("{},{},{}", settings.text(index + "/start"), settings.text(index + "/end"),
                                    settings.text(index + "/stride"));
  for (const Json& number : settings.at(index + "/specificTests")) numbers += "," + number.dump();
  return numbers;
}

void read_filter(const Settings& settings, CtestOptions& options) {
  options.include = settings.text("/filter/include/name");
  options.exclude = settings.text("/filter/exclude/name");
  options.numbers = numbers_in(settings);
  options.numbers_add = settings.at("/filter/include/useUnion") == true;
  const auto add = [&](std::vector<std::string>& patterns, const std::string& path) {
    if (std::string pattern = settings.text(path); !pattern.empty()) patterns.push_back(std::move(pattern));
  };
  add(options.labels, "/filter/include/label");
  add(options.excluded_labels, "/filter/exclude/label");
  add(options.unwanted_setups, "/filter/exclude/fixtures/any");
  add(options.unwanted_setups, "/filter/exclude/fixtures/setup");
  add(options.unwanted_cleanups, "/filter/exclude/fixtures/any");
  add(options.unwanted_cleanups, "/filter/exclude/fixtures/cleanup");
}

void read_execution(const Settings& settings, CtestPreset& preset) {
  if (const Json jobs = settings.at("/execution/jobs"); !jobs.is_null()) {
    preset.jobs = jobs.is_number_unsigned() ? jobs.get<std::uint32_t>() : 0;
  }
  preset.stop_on_failure = settings.at("/execution/stopOnFailure") == true;
  if (const Json timeout = settings.at("/execution/timeout"); !timeout.is_null()) {
    preset.options.timeout = std::chrono::seconds(timeout.get<std::int32_t>());
  }
  if (const std::string mode = settings.text("/execution/repeat/mode"); !mode.empty()) {
    preset.repeat = mode + ":" + settings.text("/execution/repeat/count");
  }
  preset.no_tests = settings.text("/execution/noTestsAction");
  if (const std::string file = settings.text("/execution/resourceSpecFile"); !file.empty()) {
    preset.resource_spec_file = preset.folder / file;
  }
  if (const std::string file = settings.text("/output/outputJUnitFile"); !file.empty()) {
    preset.junit_file = preset.folder / file;
  }
  for (const Json& word : settings.at("/execution/testPassthroughArguments")) {
    preset.test_arguments.push_back(word.get<std::string>());
  }
  const std::string verbosity = settings.text("/output/verbosity");
  preset.verbose = verbosity == "verbose" || verbosity == "extra";

  for (const std::string_view path : {"/execution/enableFailover", "/execution/scheduleRandom", "/execution/showOnly",
                                      "/execution/testLoad", "/output/outputLogFile", "/overwriteConfigurationFile"}) {
    if (const Json value = settings.at(std::string(path)); value.empty() || value == false) continue;
    preset.notices.push_back(
        fmt::format("the preset's {} has no effect under cordon", path.substr(path.rfind('/') + 1)));
  }
}

CtestPreset read_preset(const std::string& name, const fs::path& source, const fs::path& file) {
  const PresetFiles files(source, file);
  const Preset test = files.resolved("testPresets", name);
  const auto configure_name = test.settings.at("configurePreset").get<std::string>();
  const Preset configure = files.resolved("configurePresets", configure_name);
  const std::string generator = configure.settings.value("generator", "");
  const Macros configure_macros{source, configure.file, configure_name, generator,
                                configure.settings.value("environment", Json::object())};
  Macros macros{source, test.file, name, generator, test.settings.value("environment", Json::object())};
  if (test.settings.value("inheritConfigureEnvironment", true))
    inherit(macros.environment, configure_macros.environment);

  CtestPreset preset{
      .folder = (source / configure_macros.expand(configure.settings.value("binaryDir", ""))).lexically_normal()};
  preset.options.configuration = test.settings.value("configuration", "");
  for (const auto& variable : macros.environment.items()) {
    if (variable.value().is_null()) continue;
    preset.options.environment.push_back(variable.key() + "=" + macros.value_of("env", variable.key()));
  }
  const Settings settings{test.settings, macros};
  read_filter(settings, preset.options);
  read_execution(settings, preset);
  return preset;
}

}  // namespace

CtestPreset load_test_preset(const std::string& name, const fs::path& source, const fs::path& file) {
  const fs::path root = canonical(source);
  const fs::path named = file.empty() ? file : (root / file).lexically_normal();
  require_usable(name, root, named);
  try {
    return read_preset(name, root, named);
  } catch (const Json::exception& error) {
    throw UsageError(fmt::format("cannot read the test preset \"{}\": {}", name, error.what()));
  }
}

}  // namespace cordon
