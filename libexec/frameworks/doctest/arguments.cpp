#include "frameworks/doctest/arguments.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "isolation/text.hpp"

namespace cordon::doctest {
namespace {

enum class Role : std::uint8_t { name_filter, other_filter, no_skip, always_set, conflict };

// doctest takes a value only after `=`, and passes over a flag that has the wrong form.
enum class Form : std::uint8_t { bare, valued, either };

struct Flag {
  std::string_view name;
  std::string_view short_name;
  Form form;
  Role role;
  std::string_view advice;
};

constexpr std::string_view use_list = "use `cordon list`";
constexpr std::string_view use_reports = "use --junit or --json";
constexpr std::string_view start_it = "start the program yourself";

constexpr std::array<Flag, 25> flags{{
    {"test-case", "tc", Form::valued, Role::name_filter},
    {"test-case-exclude", "tce", Form::valued, Role::other_filter},
    {"test-suite", "ts", Form::valued, Role::other_filter},
    {"test-suite-exclude", "tse", Form::valued, Role::other_filter},
    {"source-file", "sf", Form::valued, Role::other_filter},
    {"source-file-exclude", "sfe", Form::valued, Role::other_filter},
    {"no-skip", "ns", Form::either, Role::no_skip},
    {"no-breaks", "nb", Form::either, Role::always_set},
    {"no-skipped-summary", "nss", Form::either, Role::always_set},
    {"reporters", "r", Form::valued, Role::conflict, use_reports},
    {"out", "o", Form::valued, Role::conflict, use_reports},
    {"quiet", "q", Form::either, Role::conflict, "cordon shows output only for cases that do not pass"},
    {"order-by", "ob", Form::valued, Role::conflict, "use --shuffle for another order"},
    {"rand-seed", "rs", Form::valued, Role::conflict, "use --shuffle=SEED"},
    {"first", "f", Form::valued, Role::conflict, "use -k"},
    {"last", "l", Form::valued, Role::conflict, "use -k"},
    {"abort-after", "aa", Form::valued, Role::conflict, "use --fail-fast"},
    {"no-exitcode", "ne", Form::either, Role::conflict, "the exit status is part of the verdict"},
    {"no-run", "nr", Form::either, Role::conflict, use_list},
    {"count", "c", Form::bare, Role::conflict, use_list},
    {"list-test-cases", "ltc", Form::bare, Role::conflict, use_list},
    {"list-test-suites", "lts", Form::bare, Role::conflict, use_list},
    {"list-reporters", "lr", Form::bare, Role::conflict, start_it},
    {"help", "h", Form::bare, Role::conflict, start_it},
    {"version", "v", Form::bare, Role::conflict, start_it},
}};

// Only with DOCTEST_CONFIG_NO_UNPREFIXED_OPTIONS does the help text show the prefix.
bool needs_prefix(const ProgramImage& image) { return image.holds_text(" -dt-ltc,"); }

const Flag* flag_in(std::string_view argument, const ProgramImage& image) {
  const std::size_t dashes = argument.find_first_not_of('-');
  if (dashes == 0 || dashes == std::string_view::npos) return nullptr;
  const std::size_t equals = argument.find('=');
  std::string_view name = argument.substr(0, equals).substr(dashes);
  const bool prefixed = consume_prefix(name, "dt-");
  if (name == "?") name = "help";
  const Form form = equals == std::string_view::npos ? Form::bare : Form::valued;
  const auto* const flag = std::ranges::find_if(flags, [&](const Flag& known) {
    return (name == known.name || name == known.short_name) && (known.form == form || known.form == Form::either);
  });
  return flag == flags.end() || (!prefixed && needs_prefix(image)) ? nullptr : flag;
}

}  // namespace

Arguments sort_arguments(const Program& program, const ProgramImage& image) {
  Arguments sorted;
  for (const std::string& argument : program.arguments) {
    const Flag* const flag = flag_in(argument, image);
    if (flag == nullptr) {
      sorted.others.push_back(argument);
      continue;
    }
    switch (flag->role) {
      case Role::name_filter: sorted.name_filters.push_back(argument); break;
      case Role::other_filter: sorted.other_filters.push_back(argument); break;
      case Role::no_skip: sorted.no_skip.push_back(argument); break;
      case Role::always_set: break;
      case Role::conflict: sorted.conflict = fmt::format("{} cannot be honoured; {}", argument, flag->advice); break;
    }
  }
  return sorted;
}

}  // namespace cordon::doctest
