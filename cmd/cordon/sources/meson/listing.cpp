#include "sources/meson/listing.hpp"

#include <fstream>

#include "base/append.hpp"
#include "base/text.hpp"
#include "base/usage_error.hpp"
#include "isolation/descriptor.hpp"
#include "isolation/scratch.hpp"
#include "sources/build_command.hpp"
#include "sources/meson/ninja.hpp"

namespace cordon::meson {
namespace {

// Meson's introspection lacks should_fail, test setups, wrappers and the variables that `meson test` adds, and it
// forgets whether a variable is set or appended to. So this script has the harness of `meson test` prepare each test,
// and writes the result as KEY=VALUE fields, each ended by a NUL. `name` starts a test, and a list repeats its key.
constexpr const char* listing_script = R"python(
import argparse, inspect, json, os, random, sys
from mesonbuild import mtest

def write_tests(out):
    def put(key, *values):
        for value in values:
            if '\0' in str(value):
                sys.exit('a test has a NUL character in its ' + key)
            out.write(os.fsencode('{}={}\0'.format(key, value)))

    def flag(key, is_set):
        if is_set:
            put(key, '')

    parser = argparse.ArgumentParser()
    mtest.add_arguments(parser)
    options = parser.parse_args(['-C', '.', '--no-rebuild'] + sys.argv[1:])
    harness = mtest.TestHarness(options)
    options.no_rebuild = False  # or else one missing program would end the listing
    selected = set(map(id, harness.get_tests()))
    takes_iteration = len(inspect.signature(harness.get_test_runner).parameters) > 1
    with open('meson-info/intro-targets.json', encoding='utf-8') as file:
        # The other kinds of target need not leave a file.
        compiled = {target['id']: target['filename'] for target in json.load(file)
                    if target['type'] not in ('custom', 'run', 'alias')}

    for test in harness.tests:
        put('name', test.name)
        if test.project_name != harness.build_data.project_name:
            put('subproject', test.project_name)
        put('suite', *test.suite)
        if id(test) not in selected:
            continue
        flag('selected', True)
        random.seed(test.name)  # for the same MALLOC_PERTURB_ in every run of the test
        runner = harness.get_test_runner(test, 0) if takes_iteration else harness.get_test_runner(test)
        if runner.options.gdb:
            sys.exit('the test setup runs gdb; use cordon debug instead')
        if runner.cmd is None:
            continue

        wrapper = list(harness.get_wrapper(runner.options))
        emulator = test.exe_wrapper.get_command() if test.exe_wrapper and test.exe_wrapper.found() else []
        if runner.cmd == wrapper + emulator + test.fname:
            wrapper += emulator
        put('wrapper', *wrapper)
        put('command', *runner.cmd[len(wrapper):], *test.cmd_args)
        put('folder', test.workdir or os.getcwd())
        put('needs', *(path for target in test.depends for path in compiled.get(target, [])))

        changes = (harness.get_test_setup(test).env.envvars if options.setup else []) + test.env.envvars
        put('written_variable', *((method.__name__, *rest) for method, *rest in changes))
        named = {change[1] for change in changes}
        variables = runner.runobj.env
        put('variable', *(name + '=' + value for name, value in sorted(variables.items())
                          if name in named or os.environ.get(name) != value))
        put('variable', *sorted(set(os.environ) - set(variables)))

        put('timeout', test.timeout or 0)
        put('multiplier', 1 if runner.options.timeout_multiplier is None else runner.options.timeout_multiplier)
        flag('serial', not test.is_parallel)
        put('priority', test.priority)
        put('protocol', test.protocol)
        put('success_status', getattr(test, 'expected_exitcode', None) or 0)
        flag('should_fail', test.expected_fail if hasattr(test, 'expected_fail') else test.should_fail)

try:
    with open(os.path.join(os.path.dirname(__file__), 'records'), 'wb') as records:
        write_tests(records)
except Exception as error:
    sys.exit('{}: {}'.format(type(error).__name__, error))
)python";

}  // namespace

std::vector<std::string> TestRecord::list(std::string_view key) const {
  const auto found = fields.find(key);
  return found == fields.end() ? std::vector<std::string>() : found->second;
}

std::string TestRecord::value(std::string_view key) const { return has(key) ? list(key).front() : ""; }

std::vector<TestRecord> list_tests(const std::filesystem::path& tree, const MesonOptions& options) {
  const std::string doing = "cannot list the tests in " + tree.string();
  const TemporaryFolder folder;
  const std::filesystem::path script = folder.path() / "list_tests.py";
  std::ofstream(script) << listing_script;

  std::vector<std::string> command = meson_command_of(tree);
  append(command, {"runpython", script});
  if (!options.setup.empty()) command.push_back("--setup=" + options.setup);
  for (const std::string& suite : options.suites) command.push_back("--suite=" + suite);
  for (const std::string& suite : options.excluded_suites) command.push_back("--no-suite=" + suite);
  const CommandOutput printed = output_of(command, tree, Environment::of_this_process(), doing);
  const auto records = read_file(folder.path() / "records");
  if (!records) throw UsageError(doing + ": Meson stopped early\n" + printed.err);

  std::vector<TestRecord> tests;
  for (const std::string& field : split(*records, std::string_view("\0", 1))) {
    const std::size_t equals = field.find('=');
    if (field.starts_with("name=")) tests.emplace_back();
    if (equals != std::string::npos) tests.back().fields[field.substr(0, equals)].push_back(field.substr(equals + 1));
  }
  return tests;
}

}  // namespace cordon::meson
