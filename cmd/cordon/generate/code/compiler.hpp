// Runs the user's compiler on generated code, with the flags that the library was built with.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "generate/code/literals.hpp"

namespace cordon {

struct CompilerOptions {
  std::string compiler;                    // empty: the one in compile_commands.json, $CXX or $CC, or c++ or cc
  std::vector<std::string> flags;          // for compiling and for linking
  std::filesystem::path compile_commands;  // the file or its folder; empty: look above the library and here
};

class Compiler {
 public:
  struct Outcome {
    bool is_success = false;
    std::string output;  // both streams, or why it could not start

    // The first line that names an error.
    [[nodiscard]] std::string first_error() const;
  };

  // `binary` is the library or the program, and `unit` one of its source files. Throws UsageError.
  Compiler(const CompilerOptions& options, Language language, const std::filesystem::path& binary,
           const std::string& unit);

  // The words come between the flags for compiling and the user's, which may name libraries. Throws Interrupted.
  [[nodiscard]] Outcome run(const std::vector<std::string>& words) const;
  // Gives the compiler's first error for each piece that has one, by its index. Pieces are whole declarations that
  // follow the prelude. An error in the prelude has the index pieces.size().
  [[nodiscard]] std::map<std::size_t, std::string> errors_in(const std::string& prelude,
                                                             std::span<const std::string> pieces) const;
  // The object file that compile_commands.json names for a source file, if it exists.
  [[nodiscard]] std::optional<std::filesystem::path> object_of(const std::string& source) const;

  [[nodiscard]] Language language() const { return language_; }
  [[nodiscard]] const char* extension() const { return language_ == Language::c ? ".c" : ".cpp"; }
  [[nodiscard]] bool is_sanitized() const { return is_sanitized_; }
  // As `run` would start it.
  [[nodiscard]] std::vector<std::string> command(const std::vector<std::string>& words) const;

 private:
  void read_compile_commands(const std::filesystem::path& file, const std::string& unit);

  Language language_;
  std::string program_;
  std::vector<std::string> flags_;
  std::vector<std::string> users_flags_;
  std::map<std::string, std::filesystem::path> objects_;
  bool is_sanitized_ = false;
};

// Runs a tool such as `ar`, from the PATH.
Compiler::Outcome run_tool(std::vector<std::string> command);

}  // namespace cordon
