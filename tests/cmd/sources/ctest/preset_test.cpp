#include "sources/ctest/preset.hpp"

#include "refusal.hpp"
#include "support/catch.hpp"
#include "support/command.hpp"

namespace cordon::testing {
namespace {

void write_presets(const Workspace& workspace) {
  workspace.write("more/base.json", R"({"version": 5,
    "configurePresets": [{"name": "base", "hidden": true, "generator": "Ninja", "binaryDir": "out/${presetName}-$env{KIND}",
                          "environment": {"KIND": "plain", "OWNER": "${presetName}", "DROPPED": "yes"}}],
    "testPresets": [
      {"name": "first", "hidden": true, "execution": {"jobs": 3, "scheduleRandom": true},
       "filter": {"include": {"name": "^unit"}, "exclude": {"fixtures": {"any": "db"}}}},
      {"name": "second", "hidden": true, "configuration": "Debug",
       "execution": {"jobs": 9, "timeout": 7, "stopOnFailure": true, "noTestsAction": "error",
                     "repeat": {"mode": "until-fail", "count": 3}, "resourceSpecFile": "${sourceDir}/gpus.json"},
       "filter": {"include": {"name": "never", "label": "fast${dollar}", "index": {"start": 2, "specificTests": [1]}}}}]})");
  workspace.write("CMakePresets.json",
                  "\xef\xbb\xbf"
                  R"({"version": 5, "include": ["more/base.json"],
    "configurePresets": [{"name": "dev", "inherits": "base"}],
    "testPresets": [
      {"name": "all", "configurePreset": "dev", "inheritConfigureEnvironment": false},
      {"name": "never", "configurePreset": "dev", "condition": false}]})");
  workspace.write("CMakeUserPresets.json", R"({"version": 5,
    "testPresets": [{"name": "mine", "displayName": "Mine", "inherits": ["first", "second"], "configurePreset": "dev",
                     "environment": {"DROPPED": null, "BOTH": "$env{KIND}${pathListSep}$penv{KIND}${generator}"}}]})");
}

TEST_CASE("a preset is resolved through includes, parents and macros") {
  const Workspace workspace;
  write_presets(workspace);
  const auto source = canonical(workspace.path());
  const CtestPreset preset = load_test_preset("mine", source);
  CHECK(preset.folder == source / "out/dev-plain");
  CHECK(preset.options.configuration == "Debug");
  CHECK(preset.options.include == "^unit");
  CHECK(preset.options.labels == Words{"fast$"});
  CHECK(preset.options.numbers == "2,,,1");
  CHECK(preset.options.unwanted_setups == Words{"db"});
  CHECK(preset.options.timeout == Duration(std::chrono::seconds(7)));
  CHECK(preset.options.environment == Words{"BOTH=plain:Ninja", "KIND=plain", "OWNER=mine"});
  CHECK(preset.jobs == 3U);
  CHECK(preset.stop_on_failure == true);
  CHECK(preset.repeat == "until-fail:3");
  CHECK(preset.no_tests == "error");
  CHECK(preset.resource_spec_file == source / "gpus.json");
  CHECK(preset.notices == Words{"the preset's scheduleRandom has no effect under cordon"});

  const CtestPreset bare = load_test_preset("all", source);
  CHECK(bare.options.environment.empty());
  CHECK_FALSE(bare.jobs);
}

TEST_CASE("a preset's environment is the one that ctest gives") {
  const Workspace workspace;
  write_presets(workspace);
  workspace.write("out/dev-plain/CTestTestfile.cmake", R"(
    add_test(unit env)
    set_tests_properties(unit PROPERTIES LABELS fast))");
  workspace.write("gpus.json", R"({"version": {"major": 1, "minor": 0}, "local": []})");
  const std::string printed = workspace.execute({"ctest", "--preset", "mine", "-V"}).out;
  CHECK_FALSE(contains(printed, "DROPPED"));
  for (const std::string& change : load_test_preset("mine", workspace.path()).options.environment) {
    CHECK(contains(printed, "1: " + change + "\n"));
  }
}

TEST_CASE("a preset that ctest would refuse is refused") {
  const Workspace workspace;
  CHECK(contains(refusal_of([&] { load_test_preset("all", workspace.path()); }), "cannot read the presets"));
  write_presets(workspace);
  for (const char* name : {"absent", "first", "never", "al"}) {
    const std::string refusal = refusal_of([&] { load_test_preset(name, workspace.path()); });
    CHECK(contains(refusal, "no usable test preset"));
    CHECK(contains(refusal, "\"mine\""));
  }
  workspace.write("CMakeUserPresets.json", R"({"version": 5, "testPresets": [{"name": "loop", "inherits": "loop"}]})");
  CHECK(contains(refusal_of([&] { load_test_preset("loop", workspace.path()); }), "cannot read the presets"));
}

}  // namespace
}  // namespace cordon::testing
