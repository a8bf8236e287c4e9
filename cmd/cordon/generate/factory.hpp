// The test factory seam: a factory turns a request into files, and writes none itself.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "protocol/messages.hpp"
#include "verdict/signature.hpp"

namespace cordon {

// A case that went wrong, and how to run it. It holds no secret.
struct Reproduction {
  std::string suite;
  std::string name;
  Attempt attempt;
  std::optional<Signature> signature;
  Program program;     // for cordon
  std::string filter;  // for -k, if the program's arguments select other cases too
  Duration timeout{};
  std::string command;  // for a shell
  std::vector<std::string> remarks;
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

  // Where a factory's one file goes.
  [[nodiscard]] std::filesystem::path file_or(const std::string& usual_name) const;
};

struct GeneratedFile {
  std::filesystem::path path;  // "-" is standard output
  std::string text;
};

struct FactoryOutput {
  std::vector<GeneratedFile> files;
  // For the user: lines, and the commands to run next.
  std::string advice;
  std::vector<std::vector<std::string>> commands;
};

class Factory {
 public:
  virtual ~Factory() = default;
  [[nodiscard]] virtual std::string name() const = 0;
  [[nodiscard]] virtual std::string summary() const = 0;
  // Throws UsageError for a request that it cannot fill.
  [[nodiscard]] virtual FactoryOutput make(const FactoryRequest& request) const = 0;
};

// The built-in ones, then each executable cordon-new-NAME on the PATH whose name is still free.
std::vector<std::unique_ptr<Factory>> factories();
// Throws UsageError.
std::unique_ptr<Factory> factory_named(std::string_view name);

// Makes missing folders, and makes a script executable. Throws UsageError, before writing anything if a file exists.
void write_generated_files(std::span<const GeneratedFile> files, bool may_replace);

}  // namespace cordon
