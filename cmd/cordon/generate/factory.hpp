// Test factories. A factory returns the files for a request, and its caller writes them.
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "generate/code/compiler.hpp"
#include "generate/code/test_file.hpp"
#include "model/result.hpp"
#include "protocol/messages.hpp"

namespace cordon {

namespace exploring {
struct Settings;
}

// A case that went wrong, and how to run it. It holds no secret.
struct Reproduction {
  std::string suite;
  std::string name;
  Attempt attempt;
  std::optional<Bucket> bucket;
  Program program;     // for cordon
  std::string filter;  // for -k, if the program's arguments select other cases too
  Duration timeout{};
  std::string command;  // for a shell
  std::vector<std::string> remarks;
};

// A run whose calls are to become a test.
struct Extraction {
  std::string command;                 // for a shell
  std::vector<std::string> variables;  // its changes to the environment, whose secrets are masked too
  Duration timeout{};
  std::optional<Attempt> fault;  // how it has just gone wrong, unless there is a breakpoint
  std::string diagnosis;
  std::string breakpoint;  // a function's name
  std::size_t most_calls = 20;
  // Runs each case of a test program in a process of its own, and gives the attempts by the cases' names.
  std::function<std::map<std::string, Attempt>(const std::filesystem::path&)> run_cases;
};

struct FactoryRequest {
  std::string name;
  std::filesystem::path location;  // a file or a folder; empty: the factory's choice
  std::vector<std::string> tags;
  std::string fixture;
  std::vector<std::string> headers;
  bool has_main = true;
  std::filesystem::path inputs;
  std::vector<std::string> words;  // those after --
  std::optional<Duration> timeout;
  std::optional<Reproduction> reproduction;
  std::optional<Extraction> extraction;
  // For the factories that write and check whole tests.
  TestFramework framework = TestFramework::gtest;
  CompilerOptions compiler;
  const exploring::Settings* exploration = nullptr;

  // Where a factory's one file goes.
  [[nodiscard]] std::filesystem::path file_or(const std::string& usual_name) const;
};

struct GeneratedFile {
  std::filesystem::path path;  // "-" is standard output
  std::string text;
};

struct FactoryOutput {
  std::vector<GeneratedFile> files;
  std::string advice;                              // lines for the user
  std::vector<std::vector<std::string>> commands;  // for the user to run next
};

struct Factory {
  std::string name;
  std::string summary;
  std::function<FactoryOutput(const FactoryRequest&)> make;  // throws UsageError for a request that it cannot meet
};

#define FACTORY(name, summary) FactoryOutput name##_factory(const FactoryRequest& request);
#include "generate/factories.def"
#undef FACTORY

// The built-in ones, then each executable cordon-new-NAME on the PATH whose name is still free.
std::vector<Factory> factories();
void add_plug_ins(std::vector<Factory>& into);
// Throws UsageError.
Factory factory_named(std::string_view name);

// Throws UsageError if something is there.
void refuse_existing_file(const std::filesystem::path& path);
// Makes missing folders, and makes a script executable. Throws UsageError, before writing anything if a file exists.
void write_generated_files(std::span<const GeneratedFile> files, bool may_replace);

}  // namespace cordon
