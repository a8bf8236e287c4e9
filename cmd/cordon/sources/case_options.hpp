// The table of options that can differ from case to case, for both the command line and cordon.toml.
#pragma once

#include <filesystem>
#include <functional>
#include <span>

#include "model/policy.hpp"
#include "sources/config/section.hpp"

namespace cordon {

struct CaseOption {
  // Where the flag is in the help, which also decides the verbs that have it.
  enum class Group : std::uint8_t { none, selection, isolation, launching, timeouts, running, sandbox };

  // Both throw UsageError. Paths in cordon.toml start from `root`.
  struct Parser {
    std::function<void(const std::string& text, PolicyChange&)> from_flag;
    std::function<void(Section&, std::string_view key, const std::filesystem::path& root, PolicyChange&)> from_config;
    bool may_repeat = false;           // the flag
    const char* bare_value = nullptr;  // what the flag means without a value, if that is allowed
  };

  std::string_view key;  // in cordon.toml
  Parser parser;
  Group group = Group::none;  // none: it has no flag
  const char* flag = "";
  const char* type = "";  // of the flag's value; empty if it takes none
  const char* help = "";
};

std::span<const CaseOption> case_options();

// "3", or ctest's "until-fail:3", "until-pass:3" and "after-timeout:3". Throws UsageError.
void parse_repeat(std::string_view text, PolicyChange& into);

}  // namespace cordon
