#include "sources/automake/folder.hpp"

#include <fmt/format.h>

#include <fstream>
#include <iterator>
#include <sstream>
#include <utility>

#include "base/text.hpp"
#include "base/usage_error.hpp"
#include "isolation/scratch.hpp"
#include "isolation/text.hpp"
#include "sources/build_command.hpp"

namespace cordon::automake {
namespace {

namespace fs = std::filesystem;

// Make reads this after the project's makefile. Every recipe then becomes `sh -c : RECIPE`, which does nothing, except
// those that begin to report. A test's recipe starts with am__check_pre, so it reports and exits before its driver.
// The way down from `check` passes on the variables that the project exports for that target alone.
constexpr std::string_view reporting_rules = R"make(
$(if $(filter oneshell,$(.FEATURES)),,$(error cordon needs GNU make 3.82 or later))
%: override .SHELLFLAGS = -c$(if $(filter $@,$(cordon_reporter)),, :)
cordon_begin = $(eval cordon_reporter := $@)
cordon_value = printf '%s\0' '' cordon-value $1 '$(subst ','\'',$2)';
cordon_variables = $(foreach cordon_name,$1,$(call cordon_value,$(cordon_name),$($(cordon_name))))
cordon_end = $(call cordon_variables,SHELL srcdir XFAIL_TESTS) printf '%s\0' '' cordon-end; \
  cat /proc/$$$$/cmdline /proc/$$$$/environ; printf '\0'; exit; cordon-command
cordon_own = $(if $(am__cd),$(if $(filter file override,$(origin $1)),$($1)))
cordon_built = $(foreach cordon_prefix,check dist_check nodist_check,$(foreach cordon_kind, \
  LIBRARIES LTLIBRARIES PROGRAMS SCRIPTS DATA HEADERS JAVA,$(call cordon_own,$(cordon_prefix)_$(cordon_kind))))
cordon_logs := $(if $(value am__check_pre),$(call cordon_own,TEST_LOGS))

override am__common_driver_flags =
override am__check_post =
override am__check_pre = $(cordon_begin) printf '%s\0' '' cordon-value test "$$p"; \
  $(call cordon_value,log,$@) $(call cordon_value,needs,$(filter-out cordon-force,$^ $|)) \
  $(call cordon_value,environment,$(AM_TESTS_ENVIRONMENT) $(TESTS_ENVIRONMENT)) \
  $(call cordon_variables,DISABLE_HARD_ERRORS) $(cordon_end)

.PHONY: cordon-goal cordon-folder cordon-force
.DEFAULT: ; @missing
cordon-goal: $(if $(am__cd),check,cordon-folder)
ifdef am__cd
check: check-am
check-am: check-TESTS
check-TESTS: cordon-folder
cordon-mention: $(TESTS)
$(cordon_logs): cordon-force
endif
cordon-folder: $(cordon_logs)
	@$(cordon_begin)$(call cordon_value,tests,$(foreach t,$(call cordon_own,TESTS),$(or $(wildcard $t),$t)))
	@$(call cordon_value,logs,$(cordon_logs))
	@$(call cordon_value,built,$(cordon_built)) $(call cordon_variables,BUILT_SOURCES)
	@$(call cordon_value,folders,$(call cordon_own,SUBDIRS)) \
	  $(call cordon_value,environment,$(if $(cordon_logs),,$(TESTS_ENVIRONMENT))) \
	  $(call cordon_value,redirections,$(if $(cordon_logs),,$(AM_TESTS_FD_REDIRECT))) $(cordon_end)
)make";

// The last is the folder's. Any other field is something that the project's makefile printed.
std::vector<Recipe> read_reports(const Words& fields) {
  constexpr std::string_view mark = "exit; cordon-command";
  std::vector<Recipe> recipes;
  Recipe recipe;
  for (auto field = fields.begin(); field != fields.end(); ++field) {
    if (*field == "cordon-value" && fields.end() - field > 2) {
      recipe.values[field[1]] = field[2];
      field += 2;
    } else if (const std::size_t place = field->find(mark); place != std::string::npos && !recipe.values.empty()) {
      recipe.command = field->substr(place + mark.size());
      while (field + 1 != fields.end() && !field[1].empty()) recipe.environment.apply(*++field);
      recipes.push_back(std::exchange(recipe, {}));
    }
  }
  return recipes;
}

// From what `make -p` prints: a block for each target, in which comments are in the user's language.
std::map<std::string, Rule> read_rules(std::string_view database) {
  std::map<std::string, Rule> rules;
  Rule* rule = nullptr;
  for (const std::string_view line : lines_of(database)) {
    const std::size_t colon = line.find(':');
    if (line.empty()) {
      rule = nullptr;
    } else if (rule != nullptr) {
      const bool continues = line.ends_with('\\');
      if (!line.starts_with('#')) rule->commands.append(trimmed(line, "\\")).append(continues ? "" : "\n");
    } else if (colon < line.find_first_of("# \t") && !holds(line, "= ")) {
      rule = &rules[std::string(line.substr(0, colon))];
      rule->prerequisites = words_in(trimmed(line.substr(colon), ":"));
      std::erase(rule->prerequisites, "|");
    }
  }
  return rules;
}

fs::path makefile_in(const fs::path& folder) {
  for (const char* const name : {"GNUmakefile", "makefile", "Makefile"}) {
    if (std::error_code unreadable; exists(folder / name, unreadable)) return folder / name;
  }
  throw UsageError(fmt::format("{} is among SUBDIRS, but has no Makefile; run configure again", folder.string()));
}

}  // namespace

Words words_in(std::string_view text) {
  std::istringstream stream{std::string(text)};
  return {std::istream_iterator<std::string>(stream), {}};
}

Words Recipe::words(const std::string& name) const { return words_in(values.at(name)); }

const Rule& Folder::rule_for(const std::string& target) const {
  static const Rule none;
  const auto found = rules.find(target);
  return found == rules.end() ? none : found->second;
}

Folder read_folder(const fs::path& path, Environment environment) {
  Folder folder{.path = path, .makefile = makefile_in(path)};
  const TemporaryFolder temporary;
  const fs::path rules = temporary.path() / "cordon.mk";
  std::ofstream(rules) << reporting_rules;
  environment.apply(make_options);
  environment.apply("PWD=" + path.string());
  const std::string doing = "cannot read the tests of " + path.string();
  const Words command{"make", "-p", "-o", "all-am", "-f", folder.makefile.filename(), "-f", rules, "cordon-goal"};
  Words fields = split(output_of(command, path, environment, doing).out, std::string_view("\0", 1));
  folder.rules = read_rules(fields.back());
  fields.pop_back();

  std::vector<Recipe> recipes = read_reports(fields);
  if (recipes.empty() || !recipes.back().values.contains("folders"))
    throw UsageError(doing + ": make did not name them");
  folder.whole = std::move(recipes.back());
  recipes.pop_back();
  for (const Recipe& recipe : recipes) folder.tests.emplace(recipe["log"], recipe);
  return folder;
}

}  // namespace cordon::automake
