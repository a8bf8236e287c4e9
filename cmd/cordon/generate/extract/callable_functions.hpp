// Decides which functions of a program and its libraries a test can call, and of which ones a test is wanted.
#pragma once

#include <deque>
#include <map>
#include <optional>
#include <set>
#include <span>

#include "generate/code/headers.hpp"
#include "generate/extract/object_files.hpp"
#include "generate/extract/recorded_call.hpp"
#include "generate/factory.hpp"
#include "isolation/stacks/address_space.hpp"

namespace cordon {

class CallableFunctions {
 public:
  // `frames` are those of the fault, and empty for a breakpoint. Both arguments must outlive it.
  CallableFunctions(const FactoryRequest& request, std::span<const Frame> frames);

  // Must come before `in`. Throws UsageError.
  AddressSpace look_at(pid_t thread);
  // Empty until the function under test has been loaded, since its unit decides the compiler's flags.
  const std::deque<CallableFunction>& in(const CodeMapping& code);

  // Null until then, too.
  [[nodiscard]] const Compiler* compiler() const { return compiler_ ? &*compiler_ : nullptr; }
  [[nodiscard]] const Headers* headers() const { return headers_ ? &*headers_ : nullptr; }
  [[nodiscard]] bool has_seen_debug_info() const { return has_seen_debug_info_; }
  // Those that some callable function has.
  [[nodiscard]] const std::set<std::size_t>& ranks() const { return ranks_; }
  // What a test must link in place of the program that holds this function: its other source files, and its libraries.
  [[nodiscard]] std::vector<SourceUnit> units_beside(const CallableFunction& function);
  [[nodiscard]] const std::set<std::string>* libraries_of(const std::string& program) const;

 private:
  struct Table {
    std::shared_ptr<Module> module;
    std::optional<FunctionTable> functions;  // none without debug information
    std::optional<std::deque<CallableFunction>> callable;
  };

  Table& table_of(const std::string& path, const std::shared_ptr<Module>& module);
  void choose_compiler(const Function& function, const std::string& module);
  [[nodiscard]] bool is_breakpoint(const Function& function) const;
  [[nodiscard]] std::optional<std::size_t> rank_of(const Function& function, const std::string& module) const;
  std::vector<Function> declared_in_headers(FunctionTable& table);

  const FactoryRequest& request_;
  std::span<const Frame> frames_;
  ModuleCache modules_;
  std::map<std::string, Table> tables_;
  std::map<std::string, std::set<std::string>> libraries_;  // by program
  std::optional<Compiler> compiler_;
  std::optional<Headers> headers_;
  bool has_seen_debug_info_ = false;
  std::set<std::size_t> ranks_;
};

}  // namespace cordon
