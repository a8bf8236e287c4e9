// Finds the public functions of a library and of its headers, in their debug information.
#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "generate/code/headers.hpp"
#include "generate/factory.hpp"
#include "isolation/stacks/values/function_table.hpp"

namespace cordon::exploring {

// By a function's signature or name: why it cannot be called.
using Obstacles = std::map<std::string, std::string>;

// "Basket::add(int)"
std::string signature_text(const Function& function);

class Library {
 public:
  // Keeps its temporary files in `folder`. Throws UsageError.
  Library(const std::filesystem::path& path, const FactoryRequest& request, const std::filesystem::path& folder);
  ~Library();

  [[nodiscard]] const Compiler& compiler() const { return *compiler_; }
  [[nodiscard]] const Headers& headers() const { return *headers_; }
  // Their types live as long as the library. Only the compiler can tell whether the headers declare them all.
  [[nodiscard]] const std::vector<Function>& functions() const { return functions_; }
  [[nodiscard]] const Obstacles& obstacles() const { return obstacles_; }
  // For the linker.
  [[nodiscard]] std::vector<std::string> link_words() const;

 private:
  struct Module;

  std::unique_ptr<Module> open_library(const FactoryRequest& request, const std::filesystem::path& folder);
  [[nodiscard]] std::unique_ptr<Module> compile_headers(const std::filesystem::path& folder,
                                                        const std::string& more = {}) const;
  void complete_parameters(const std::filesystem::path& folder);
  void collect_functions(const std::vector<std::string>& header_names);
  void note_unused_templates(const std::vector<std::string>& header_names);

  std::filesystem::path path_;
  bool is_static_ = false;
  bool is_c_ = false;
  std::unique_ptr<Module> module_;
  std::unique_ptr<Module> type_module_;    // may be null
  std::unique_ptr<Module> inline_module_;  // may be null
  std::optional<Compiler> compiler_;
  std::optional<Headers> headers_;
  std::vector<Function> functions_;
  Obstacles obstacles_;
};

}  // namespace cordon::exploring
