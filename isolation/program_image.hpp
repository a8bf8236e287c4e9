// What a program's file tells without running it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "isolation/descriptor.hpp"

struct Elf;

namespace cordon {

class ProgramImage {
 public:
  enum class Kind : std::uint8_t { other, script, bare_text, static_binary, dynamic_binary, foreign_binary };

  // A file that cannot be read is of kind `other`.
  explicit ProgramImage(const std::string& path);
  ProgramImage(const ProgramImage&) = delete;
  ProgramImage& operator=(const ProgramImage&) = delete;
  ~ProgramImage();

  [[nodiscard]] Kind kind() const { return kind_; }
  // A script with a #! line, or a binary that is neither a library nor an object file.
  [[nodiscard]] bool is_program() const { return kind_ == Kind::script || is_executable_binary_; }
  // The words to put before a script that the kernel cannot start as it was saved. Empty for any other file.
  [[nodiscard]] const std::vector<std::string>& interpreter() const { return interpreter_; }
  // Why a shell would misread this script however it is started, and how to fix it. Empty for any other file.
  [[nodiscard]] std::string_view flaw() const { return flaw_; }
  // Set-user-id and the like. The loader then ignores a preload, and the kernel grants no privileges under a tracer.
  [[nodiscard]] bool gains_privileges() const { return gains_privileges_; }
  [[nodiscard]] const std::vector<std::string>& libraries() const { return libraries_; }
  // Its search path for libraries, with colons between the folders.
  [[nodiscard]] const std::string& library_path() const { return library_path_; }
  // Its build id, or else a digest of its bytes. Empty for a file that cannot be read.
  [[nodiscard]] std::string build() const;

  // Searches its constant data.
  [[nodiscard]] bool holds_text(std::string_view text) const;
  // Searches the names of its dynamic symbols, which survive stripping.
  [[nodiscard]] bool links_symbol(std::string_view part) const;
  // Searches the names of its other symbols.
  [[nodiscard]] bool names_symbol(std::string_view part) const;
  [[nodiscard]] bool imports(std::string_view symbol) const;
  // The link-time address of a symbol that it defines.
  [[nodiscard]] std::optional<std::uint64_t> address_of(std::string_view symbol) const;
  [[nodiscard]] std::optional<std::uint64_t> size_of(std::string_view symbol) const;

  [[nodiscard]] bool is_sanitized() const;
  // LeakSanitizer traces its own process, so nothing else may.
  [[nodiscard]] bool checks_leaks() const;
  // Whether it could notice memory that is not freed at exit.
  [[nodiscard]] bool counts_allocations() const {
    return checks_leaks() || address_of("_Znwm") || address_of("malloc");
  }

 private:
  void read_script(std::string_view start);
  void read_headers();

  Descriptor file_;
  Elf* elf_ = nullptr;
  Kind kind_ = Kind::other;
  bool gains_privileges_ = false;
  bool is_executable_binary_ = false;
  std::vector<std::string> interpreter_;
  std::string_view flaw_;
  std::vector<std::string> libraries_;
  std::string library_path_;
  std::string_view constants_;
  std::string_view dynamic_names_;
  std::string_view symbol_names_;
};

}  // namespace cordon
