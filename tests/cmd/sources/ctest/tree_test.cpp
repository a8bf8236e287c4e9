#include "sources/ctest/tree.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <csignal>

#include "isolation/environment.hpp"
#include "refusal.hpp"
#include "support/catch.hpp"
#include "support/command.hpp"

namespace cordon::testing {
namespace {

using namespace std::chrono_literals;
using State = Entry::State;
using Indexes = std::vector<std::size_t>;

struct Folder : Workspace {
  CtestTree load(const std::string& script, const CtestOptions& options = {}) const {
    write("CTestTestfile.cmake", script);
    return load_ctest_tree(path(), options);
  }
};

Words running(const CtestTree& tree) {
  Words names;
  for (const Entry& entry : tree.entries) {
    if (entry.state == State::runs) names.push_back(entry.name);
  }
  return names;
}

Words captures(const std::string& text, const std::string& pattern) {
  Words found;
  re2::StringPiece rest = text;
  const RE2 compiled(pattern);
  for (std::string capture; RE2::FindAndConsume(&rest, compiled, &capture);) found.push_back(capture);
  return found;
}

Entry on_its_turn(Entry entry) {
  REQUIRE(entry.on_turn);
  entry.on_turn(entry);
  return entry;
}

TEST_CASE("properties become an entry's policy") {
  const Folder folder;
  folder.write("sub/CTestTestfile.cmake", R"(
    message(STATUS "{ chatter")
    add_test("a;b \"c\"" /bin/echo "" "x;y" [[${z} \]])
    set_tests_properties("a;b \"c\"" PROPERTIES LABELS "slow;db" COST 2.5 WILL_FAIL yes SKIP_RETURN_CODE 5
      PROCESSORS 3 PROCESSOR_AFFINITY on RUN_SERIAL on RESOURCE_LOCK "door;gate" RESOURCE_GROUPS "2,gpus:3"
      PASS_REGULAR_EXPRESSION "a.b" TIMEOUT_AFTER_MATCH "1.5;go" TIMEOUT_SIGNAL_NAME SIGUSR1
      TIMEOUT_SIGNAL_GRACE_PERIOD 4))");
  const CtestTree tree = folder.load("subdirs(sub)\nadd_test(bare /bin/true)");
  REQUIRE(tree.entries.size() == 2);
  CHECK(tree.notices.empty());
  const Entry& entry = tree.entries[0];
  CHECK(entry.suite == "a;b \"c\"");
  CHECK(entry.program.arguments == Words{"", "x;y", "${z} \\"});
  CHECK(equivalent(folder.path() / "sub", entry.program.directory));
  CHECK(entry.program.keep_output);
  CHECK(entry.tags == Words{"db", "slow"});
  CHECK(entry.cost == 2.5);
  const Policy& policy = entry.policy;
  CHECK(policy.expectation.will_fail);
  CHECK(policy.expectation.skip_status == 5);
  CHECK(policy.expectation.patterns.at(0).written == "a.b");
  CHECK((policy.claims.slots == 3 && policy.claims.serial && policy.claims.binds_processors));
  CHECK(policy.claims.locks == Words{"door", "gate"});
  CHECK(policy.claims.resource_groups.at(1).at(0).slots == 3);
  CHECK(policy.after_match.timeout == 1500ms);
  CHECK(policy.after_match.patterns == Words{"go"});
  CHECK(policy.timeout_signal == SIGUSR1);
  CHECK(policy.grace == 4s);

  const Entry& bare = tree.entries[1];
  CHECK((bare.program.keep_arguments && !bare.program.keep_output && !bare.on_turn && !bare.discovered));
  CHECK((bare.policy.isolation == Isolation::program && !bare.policy.timeout_per_case));
  CHECK((!bare.policy.expectation.skip_status && !bare.policy.expectation.unresolved_status));
}

TEST_CASE("a test's timeout beats the option, which beats the tree's") {
  const Folder folder;
  const auto timeouts = [&](std::optional<Duration> option) {
    std::vector<Duration> found;
    for (const Entry& entry : folder
                                  .load(R"(
        add_test(own true)
        add_test(none true)
        add_test(usual true)
        set_tests_properties(own none PROPERTIES TIMEOUT 0.5)
        set_tests_properties(none PROPERTIES TIMEOUT 0))",
                                        {.timeout = option})
                                  .entries) {
      found.push_back(entry.policy.timeout);
    }
    return found;
  };
  CHECK(timeouts({}) == std::vector<Duration>{500ms, 0s, 0s});
  folder.write("DartConfiguration.tcl", "# TimeOut: 1\r\nTimeOut: 1500\r\n");
  CHECK(timeouts({}) == std::vector<Duration>{500ms, 0s, 1500s});
  CHECK(timeouts(9s) == std::vector<Duration>{500ms, 0s, 9s});
}

TEST_CASE("the environment is the one that ctest gives") {
  const Folder folder;
  folder.write("CTestCustom.cmake", "set(ENV{V_CUSTOM} yes)");
  const CtestTree tree =
      folder.load(R"(
    set(ENV{V_SCRIPT} yes)
    add_test(show env)
    set(changes V_A=set:2 V_A=reset: V_B=unset: V_C=string_append:c V_C=string_prepend:a V_NEW=path_list_append:x
      V_NEW=path_list_prepend:y V_LIST=cmake_list_append:m V_LIST=cmake_list_prepend:k V_OUTER=path_list_append:in
      V_GONE=set:1 V_GONE=reset:)
    set_tests_properties(show PROPERTIES ENVIRONMENT "V_A=1;V_B=1;V_C=b;V_D==" ENVIRONMENT_MODIFICATION "${changes}"))",
                  {.configuration = "Debug", .environment = {"V_OUTER=out", "CTEST_RESOURCE_GROUP_COUNT=4"}});
  const Finished real = folder.execute({"ctest", "-V", "-C", "Debug"}, {"V_OUTER=out", "CTEST_RESOURCE_GROUP_COUNT=4"});
  const std::string variable = R"(((?:V_|CTEST_|CMAKE_|CORDON_)\w*=.*))";
  Words expected = captures(real.out, "\n1: " + variable);
  std::sort(expected.begin(), expected.end());
  REQUIRE(expected.size() >= 10);

  Environment environment = Environment::of_this_process();
  environment.apply(tree.entries.at(0).program.environment);
  Words ours = environment.entries();
  std::erase_if(ours, [&](const std::string& entry) { return !RE2::FullMatch(entry, variable); });
  std::sort(ours.begin(), ours.end());
  CHECK(ours == expected);
}

TEST_CASE("tests that cannot run keep their place, and say why") {
  const Folder folder;
  const std::string script = R"(
    add_test(other_configuration NOT_AVAILABLE)
    add_test(off NOT_AVAILABLE)
    add_test(modification true)
    add_test(signal true)
    set_tests_properties(off PROPERTIES DISABLED on)
    set_tests_properties(modification PROPERTIES ENVIRONMENT_MODIFICATION A=double:x)
    set_tests_properties(signal PROPERTIES TIMEOUT_SIGNAL_NAME SIGSTOP))";
  const std::vector<Entry> entries = folder.load(script).entries;
  REQUIRE(entries.size() == 4);
  CHECK((entries[0].state == State::unusable && contains(entries[0].reason, "-C")));
  CHECK(entries[1].state == State::disabled);
  CHECK((entries[2].state == State::unusable && contains(entries[2].reason, "A=double:x")));
  CHECK((entries[3].state == State::unusable && contains(entries[3].reason, "SIGSTOP")));
  CHECK(contains(folder.load(script, {.configuration = "Fast"}).entries[0].reason, "configuration Fast"));
}

TEST_CASE("programs and required files are looked for on the entry's turn") {
  const Folder folder;
  const CtestTree tree = folder.load(R"(
    add_test(late made/later "one two" "")
    add_test(needy true)
    set_tests_properties(needy PROPERTIES REQUIRED_FILES data))");
  CHECK(contains(on_its_turn(tree.entries[0]).reason, "made/later"));
  CHECK(on_its_turn(tree.entries[1]).state == State::unusable);
  const std::string program = folder.script("made/later", "true");
  folder.write("data", "");
  const Entry late = on_its_turn(tree.entries[0]);
  CHECK(late.state == State::runs);
  CHECK(std::filesystem::equivalent(late.program.path, program));
  CHECK(late.program.arguments == Words{"one two", ""});
  CHECK(on_its_turn(tree.entries[1]).state == State::runs);
}

TEST_CASE("loading runs no hook and leaves the last log alone") {
  const Folder folder;
  folder.write("Testing/Temporary/LastTest.log", "precious");
  folder.write("CTestCustom.cmake", R"(
    set(CTEST_CUSTOM_PRE_TEST "touch '${CMAKE_CURRENT_LIST_DIR}/a b' c\\ d" false "touch never")
    set(CTEST_CUSTOM_POST_TEST "touch after")
    set(CTEST_CUSTOM_TESTS_IGNORE ignored))");
  const CtestTree tree =
      folder.load("add_test(ignored true)\nadd_test(kept true)\nset(CTEST_RESOURCE_SPEC_FILE /a.json)");
  CHECK(running(tree) == Words{"kept"});
  CHECK(tree.resource_spec_file == "/a.json");
  CHECK(folder.read("Testing/Temporary/LastTest.log") == "precious");
  CHECK_FALSE(exists(folder.path() / "a b"));

  CHECK(contains(run_ctest_hooks(folder.path(), tree.before_tests).value_or(""), "`false`"));
  CHECK((exists(folder.path() / "a b") && exists(folder.path() / "c d") && !exists(folder.path() / "never")));
  CHECK_FALSE(run_ctest_hooks(folder.path(), tree.after_tests));
  CHECK(exists(folder.path() / "after"));
}

TEST_CASE("entries wait for their dependencies and fixtures, and namesakes are numbered") {
  const Folder folder;
  const CtestTree tree = folder.load(R"(
    add_test(down true)
    add_test(use true)
    add_test(up true)
    add_test(up true)
    add_test(last true)
    set_tests_properties(down PROPERTIES FIXTURES_CLEANUP db)
    set_tests_properties(use PROPERTIES FIXTURES_REQUIRED db)
    set_tests_properties(up PROPERTIES FIXTURES_SETUP db)
    set_tests_properties(last PROPERTIES DEPENDS "down;absent"))");
  CHECK(running(tree) == Words{"down", "use", "up", "up #2", "last"});
  CHECK(tree.entries[0].after == Indexes{1, 2, 3});
  CHECK(tree.entries[1].after == Indexes{2, 3});
  CHECK(tree.entries[4].after == Indexes{0});
}

TEST_CASE("a tree that makes no sense is refused with the reason") {
  const Folder folder;
  CHECK(contains(refusal_of([&] { load_ctest_tree(folder.path(), {}); }), "enable_testing"));
  const auto refusal = [&](const std::string& rest, const CtestOptions& options = {}) {
    return refusal_of([&] { folder.load("add_test(a true)\nadd_test(b true)\nadd_test(c true)\n" + rest, options); });
  };
  CHECK(
      contains(refusal("set_tests_properties(a c PROPERTIES DEPENDS b)\nset_tests_properties(b PROPERTIES DEPENDS c)"),
               ": b -> c -> b"));
  CHECK(contains(refusal("message(FATAL_ERROR broken)"), "broken"));
  CHECK(contains(refusal("", {.include = "a**"}), "-R `a**`"));
  CHECK(contains(refusal("set_tests_properties(a PROPERTIES GENERATED_RESOURCE_SPEC_FILE /a.json)"), "one fixture"));
}

TEST_CASE("what has no effect is named once") {
  const Folder folder;
  const CtestTree tree = folder.load(R"(
    add_test(a true)
    add_test(b true)
    set_tests_properties(a b PROPERTIES MEASUREMENT x=1 TIMEUOT 5 WILL_FAIL off PASS_REGULAR_EXPRESSION "(open"))");
  REQUIRE(tree.notices.size() == 3);
  CHECK(contains(tree.notices[0], "`(open`"));
  CHECK(contains(tree.notices[1], "MEASUREMENT"));
  CHECK(contains(tree.notices[2], "TIMEUOT"));
  CHECK(tree.entries[1].policy.expectation.patterns.size() == 1);
}

TEST_CASE("options select what they select in ctest") {
  const Folder folder;
  const std::string script = R"(
    foreach(name a1 a2 a3 b1 b2 b3)
      add_test(${name} true)
    endforeach()
    set_tests_properties(a1 a2 b1 PROPERTIES LABELS fast)
    set_tests_properties(a2 b2 PROPERTIES LABELS net))";
  const std::vector<std::pair<Words, CtestOptions>> choices = {
      {{"-R", "^a|3$"}, {.include = "^a|3$"}},
      {{"-E", "1"}, {.exclude = "1"}},
      {{"-R", "a", "-E", "1"}, {.include = "a", .exclude = "1"}},
      {{"-L", "fa", "-L", "net"}, {.labels = {"fa", "net"}}},
      {{"-LE", "fa", "-LE", "net"}, {.excluded_labels = {"fa", "net"}}},
      {{"-I", "2,,2,1"}, {.numbers = "2,,2,1"}},
      {{"-R", "b", "-I", "2,3"}, {.include = "b", .numbers = "2,3"}},
      {{"-R", "b3", "-I", "1,2", "-U", "ON"}, {.include = "b3", .numbers = "1,2", .numbers_add = true}}};
  for (const auto& choice : choices) {
    const Words ours = running(folder.load(script, choice.second));
    Words command = {"ctest", "-N"};
    command.insert(command.end(), choice.first.begin(), choice.first.end());
    CHECK(ours == captures(folder.execute(command).out, R"(Test +#\d+: (\w+))"));
  }
}

TEST_CASE("a fixture's entry can be kept from coming back") {
  const Folder folder;
  const std::string script = "add_test(up true)\nset_tests_properties(up PROPERTIES FIXTURES_SETUP db)";
  const auto provides = [&](const CtestOptions& options) {
    return folder.load(script, options).entries[0].fixtures.sets_up;
  };
  CHECK(provides({.include = "use"}) == Words{"db"});
  CHECK(provides({.exclude = "up"}).empty());
  CHECK(provides({.include = "use", .unwanted_setups = {"db"}}).empty());
  CHECK(provides({.unwanted_setups = {"db"}}) == Words{"db"});
}

TEST_CASE("each runner reruns what failed under the other") {
  const Folder folder;
  const std::string script = "add_test(good true)\nadd_test(twin true)\nadd_test(twin false)\nadd_test(bad false)";
  const CtestTree tree = folder.load(script, {.rerun_failed = true});
  CHECK(running(tree).size() == 4);
  folder.execute({"ctest"});
  CHECK(running(folder.load(script, {.rerun_failed = true})) == Words{"twin #2", "bad"});

  record_failed_tests(folder.path(), tree, {true, false, true, false});
  record_failed_tests(folder.path(), tree, {false, false, false, false});
  CHECK(captures(folder.execute({"ctest", "-N", "--rerun-failed"}).out, R"(Test +#(\d+: \w+))") ==
        Words{"1: good", "3: twin"});
  CHECK(running(folder.load("add_test(new true)\nadd_test(good true)", {.rerun_failed = true})) == Words{"good"});
}

TEST_CASE("a negative TIMEOUT is as good as none of its own") {
  const CtestTree tree =
      Folder().load("add_test(a true)\nset_tests_properties(a PROPERTIES TIMEOUT -1)", {.timeout = 7s});
  CHECK(tree.entries.at(0).policy.timeout == 7s);
}

TEST_CASE("the scripts' environment is recorded where cat is missing or fails") {
  const Folder folder;
  folder.script("broken/cat", "exit 1");
  const std::string path = folder.path() / GENERATE("missing", "broken");
  const CtestTree tree = folder.load("set(ENV{PATH} " + path + ")\nset(ENV{LINES_OF_TEXT} \"a\\nb=c\")");
  CHECK(std::ranges::count(tree.environment, "LINES_OF_TEXT=a\nb=c") == 1);
  CHECK(std::ranges::count(tree.environment, "PATH=" + path) == 1);
  CHECK(std::ranges::count(tree.environment, "PATH") == 0);
}

TEST_CASE("discovered tests name their program and case") {
  const Folder folder;
  folder.script("bin/unit", "true");
  folder.write("unit_tests-b12d07c.cmake", R"(
    set(unit ${CMAKE_CURRENT_LIST_DIR}/bin/unit)
    add_test("A.B/7" ${unit} --gtest_filter=A.B/0 --gtest_also_run_disabled_tests)
    add_test([[pre.a, [b] \]] ${unit} [[a\, \[b\] \\]] --rng-seed 4)
    add_test("c, d" ${unit} [[--test-case=c\, d]])
    add_test(emulated env ${unit} --gtest_filter=A.C --gtest_also_run_disabled_tests)
    add_test(reports ${unit} reports "--reporter junit")
    add_test(matched ${unit} matched)
    add_test(twin ${unit} --test-case=twin)
    add_test(twin ${unit} --test-case=twin)
    set_tests_properties("A.B/7" emulated PROPERTIES SKIP_REGULAR_EXPRESSION [=[\[  SKIPPED \]]=])
    set_tests_properties(matched PROPERTIES FAIL_REGULAR_EXPRESSION oops))");
  const std::vector<Entry> entries =
      folder.load("include(${CMAKE_CURRENT_LIST_DIR}/unit_tests-b12d07c.cmake)\nadd_test(plain ${unit} plain)").entries;
  REQUIRE(entries.size() == 9);
  const Words names = {"A.B/0", "a, [b] \\", "c, d"};
  for (std::size_t index = 0; index < names.size(); ++index) {
    REQUIRE(entries[index].discovered);
    CHECK(entries[index].discovered->name == names[index]);
    CHECK(entries[index].discovered->suite == "bin/unit");
    CHECK((entries[index].policy.expectation.patterns.empty() && !entries[index].program.keep_output));
  }
  CHECK(entries[1].discovered->arguments == Words{"--rng-seed", "4"});
  // The first of these is behind a launcher, and its program is a script.
  for (std::size_t index = 3; index < 8; ++index)
    CHECK((!entries[index].discovered && entries[index].suite == "bin/unit"));
  CHECK(entries[3].policy.expectation.patterns.size() == 1);
  CHECK((!entries[8].discovered && entries[8].suite == "plain"));
}

}  // namespace
}  // namespace cordon::testing
