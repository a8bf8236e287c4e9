#include "results/case_settings.hpp"

#include <fmt/format.h>
#include <fnmatch.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <boost/pfr/core.hpp>

#include "isolation/descriptor.hpp"
#include "isolation/inputs/file_states.hpp"

namespace cordon {
namespace {

// They differ from one shell or CI job to the next. docs/changed.md has the same list.
// clang-format off
constexpr std::array restless_variables{
    // cordon sets these itself.
    "PWD", "TEST_TMPDIR", "TMPDIR",
    // Shells, terminals, sessions and make.
    "_", "HOSTNAME", "INVOCATION_ID", "JOURNAL_STREAM", "MAKEFLAGS", "MAKELEVEL", "MFLAGS", "OLDPWD", "SHLVL",
    "SSH_AGENT_PID", "SSH_AUTH_SOCK", "SSH_CLIENT", "SSH_CONNECTION", "SSH_TTY", "STY", "SYSTEMD_EXEC_PID",
    "TERM_SESSION_ID", "TMUX", "TMUX_PANE", "WINDOWID", "XDG_SESSION_ID",
    // GitHub Actions.
    "ACTIONS_*", "GITHUB_ACTION", "GITHUB_ACTOR*", "GITHUB_BASE_REF", "GITHUB_ENV", "GITHUB_EVENT_*", "GITHUB_HEAD_REF",
    "GITHUB_OUTPUT", "GITHUB_PATH", "GITHUB_REF*", "GITHUB_RUN_*", "GITHUB_SHA", "GITHUB_STATE", "GITHUB_STEP_SUMMARY",
    "GITHUB_TOKEN", "GITHUB_TRIGGERING_ACTOR", "GITHUB_WORKFLOW_*", "RUNNER_NAME", "RUNNER_TRACKING_ID",
    // GitLab.
    "CI_COMMIT_*", "CI_CONCURRENT_*", "CI_DEPENDENCY_PROXY_PASSWORD", "CI_JOB_*", "CI_MERGE_REQUEST_*", "CI_PIPELINE_*",
    "CI_REGISTRY_PASSWORD", "CI_REPOSITORY_URL", "CI_RUNNER_*", "GITLAB_USER_*",
    // Jenkins.
    "BUILD_DISPLAY_NAME", "BUILD_ID", "BUILD_NUMBER", "BUILD_TAG", "BUILD_URL", "EXECUTOR_NUMBER", "GIT_COMMIT",
    "GIT_PREVIOUS_*", "JENKINS_NODE_COOKIE", "NODE_NAME", "RUN_*_URL",
    // Buildkite and CircleCI.
    "BUILDKITE_*", "CIRCLE_BUILD_*", "CIRCLE_SHA1", "CIRCLE_WORKFLOW_*"};
// clang-format on

// Takes in every field of a struct, so that one that is added later counts too.
template <typename T>
void spell_out(const T& value, std::string& text) {
  if constexpr (std::is_convertible_v<T, std::string_view>) {
    text.append(value).append(1, '\0');
  } else if constexpr (std::is_arithmetic_v<T> || std::is_enum_v<T>) {
    spell_out(std::to_string(static_cast<std::int64_t>(value)), text);
  } else if constexpr (std::is_same_v<T, Duration>) {
    spell_out(value.count(), text);
  } else if constexpr (requires { value.has_value(); }) {
    spell_out(value.has_value(), text);
    if (value) spell_out(*value, text);
  } else if constexpr (requires { value.begin(); }) {
    spell_out(value.size(), text);
    for (const auto& element : value) spell_out(element, text);
  } else {
    boost::pfr::for_each_field(value, [&](const auto& field) { spell_out(field, text); });
  }
}

void add_setting(std::string& list, std::string_view name, const auto&... values) {
  std::string text;
  (spell_out(values, text), ...);
  pack_input({Use::setting, name, long_hash(text)}, list);
}

void add_machine(std::string& list) {
  utsname kernel{};
  uname(&kernel);
  const mode_t mask = umask(0);
  umask(mask);
  std::vector<rlim_t> limits;
  for (const auto resource : {RLIMIT_AS, RLIMIT_CPU, RLIMIT_DATA, RLIMIT_FSIZE, RLIMIT_NOFILE, RLIMIT_STACK}) {
    rlimit limit{};
    getrlimit(resource, &limit);
    limits.push_back(limit.rlim_cur);
  }
  add_setting(list, "the kernel", std::string_view(kernel.release));
  add_setting(list, "the user, the umask or a ulimit", geteuid(), getegid(), mask, limits);
}

// The executor searches the PATH for these, which the recording does not see.
std::vector<std::string> programs_found(const Program& program, Environment environment) {
  if (program.clean_environment) environment = Environment::fixed();
  environment.apply(program.environment);
  std::vector<std::vector<std::string>> commands = program.companions;
  commands.insert(commands.end(), {{program.path}, program.wrapper, program.setup, program.teardown});
  std::vector<std::string> found;
  for (const std::vector<std::string>& command : commands) {
    if (!command.empty()) found.push_back(environment.find_program(command.front(), program.directory));
  }
  return found;
}

}  // namespace

CaseSettings::CaseSettings(const RunOptions& options, std::span<const std::string> ignored,
                           std::span<const std::filesystem::path> config_files)
    : shuffle_seed_(options.shuffle_seed) {
  FileStates files;
  add_setting(of_run_, "cordon's version", files.of(Use::read, link_target("/proc/self/exe")),
              files.of(Use::read, options.executor));
  add_setting(of_run_, "an option of the run", options.fastest.route, options.withheld, options.sandbox,
              options.output_limit, read_file(options.resource_spec));
  add_machine(of_run_);
  for (const std::filesystem::path& file : config_files) spell_out(read_file(file), configuration_);

  std::vector<std::string> counted;
  for (std::string& variable : environment_.entries()) {
    const std::string name = variable.substr(0, variable.find('='));
    const auto matches = [&](const std::string& glob) { return fnmatch(glob.c_str(), name.c_str(), 0) == 0; };
    if (std::ranges::any_of(restless_variables, matches) || std::ranges::any_of(ignored, matches)) continue;
    // Enough to name the variable that has changed, and too little to give a secret away.
    pack_input({Use::setting, "the variable " + name, long_hash(variable).substr(0, 2)}, of_environment_);
    counted.push_back(std::move(variable));
  }
  add_setting(of_environment_, "the environment", counted);
}

std::string CaseSettings::command_of(const Program& program) const {
  std::string list;
  add_setting(list, "the command of an entry that it follows", program, programs_found(program, environment_));
  return list;
}

std::string CaseSettings::of(const Entry& entry, const Selection& selection, const Policy& policy, bool is_unit) const {
  std::string list = of_run_;
  const Program& program = entry.program;
  add_setting(list, "its command, folder or variables", program, programs_found(program, environment_));
  add_setting(list, "one of its settings", static_cast<const ProcessPolicy&>(policy), policy.expects_failure,
              selection.recognised.framework, selection.recognised.dialect, entry.fixtures);
  if (is_unit || policy.isolation == Isolation::batch) add_setting(list, "the order of its cases", shuffle_seed_);
  if (is_unit) {
    std::vector<CaseId> cases;
    for (const CaseRecord& one : selection.cases) cases.push_back(one.id());
    add_setting(list, "the set of cases in its process", cases);
  }
  // An override may be for a case that is named only as it runs.
  if (selection.is_self_listing()) add_setting(list, "cordon.toml", configuration_);
  return program.clean_environment ? list : list + of_environment_;
}

}  // namespace cordon
