// A forked case must not be able to tell that it is one, and every case starts in clean surroundings.
#include <set>
#include <sstream>

#include "support/scenes.hpp"

namespace cordon::testing {
namespace {

const Verdicts three_passes{{"StartUp.A", "passed"}, {"StartUp.B", "passed"}, {"StartUp.C", "passed"}};

TEST_CASE("a start-up that a fork would change steps down to exec, and says why") {
  const Words hazard = GENERATE(Words{"thread", "thread"}, Words{"child", "process"}, Words{"open-file", "file open"},
                                Words{"shared-memory", "shared memory"}, Words{"folder", "files"},
                                Words{"pid", "process id"}, Words{"timer", "timer"}, Words{"seed", "seed"});
  CAPTURE(hazard);
  const RunOutcome run = run_cordon({subject("gtest_startup"), "-j1", "--verbose"}, {"HABITS=" + hazard[0]});
  check_verdicts(run, three_passes);
  for (const ReportedCase& one : run.suites.at(0).cases) {
    CHECK(one["launch"] == "exec");
    CHECK(contains(one["launch_reason"], hazard[1]));
    CHECK(contains(run.out + run.err, one["launch_reason"]));
  }
}

TEST_CASE("static programs and scripts are executed, and the report says why") {
  const Workspace workspace;
  const RunOutcome run = run_cordon(workspace, {subject("gtest_mains_static"), workspace.script("script", "true")});
  CHECK(run["Pair.Good"]["launch"] == "exec");
  CHECK(contains(run["Pair.Good"]["launch_reason"], "static"));
  CHECK(run["script"]["launch"] == "exec");
  CHECK(contains(run["script"]["launch_reason"], "script"));
}

TEST_CASE("each case shows what the start-up printed, once") {
  const std::string launch = GENERATE("auto", "exec");
  const RunOutcome run = run_cordon({subject("gtest_startup"), "-j1", "--launch", launch}, {"HABITS=prints"});
  check_verdicts(run, three_passes);
  for (const ReportedCase& one : run.suites.at(0).cases) {
    CAPTURE(launch, one.out);
    CHECK(was_forked(one) == (launch == "auto"));
    CHECK(one.out.rfind("buffered banner;") == 0);
    CHECK(one.err == "written banner;");
  }
}

TEST_CASE("each case has an empty, short TMPDIR, whatever the last one did to it") {
  const std::string launch = GENERATE("auto", "exec");
  const Workspace workspace;
  const std::filesystem::path long_base = workspace.write(std::string(150, 'x') + "/file", "");
  const std::string program = scripted(workspace, {"locks", "removes", "replaces", "last"}, R"sh(
    set -ex
    [ "$TMPDIR" = "$TEST_TMPDIR" ]
    [ ${#TMPDIR} -lt 70 ]
    [ -z "$(ls -A "$TMPDIR" 2>&1)" ]
    touch "$TMPDIR/.hidden"
    case $1 in
      0) mkdir -p "$TMPDIR/a/b"; chmod 0 "$TMPDIR/a" "$TMPDIR" ;;
      1) rm -r "$TMPDIR" ;;
      2) rm -r "$TMPDIR"; ln -s "$PWD" "$TMPDIR" ;;
    esac)sh");
  const RunOutcome run =
      run_cordon(workspace, {program, "-j1", "--launch", launch}, {"TMPDIR=" + long_base.parent_path().string()});
  check_verdicts(run, {{"S.locks", "passed"}, {"S.removes", "passed"}, {"S.replaces", "passed"}, {"S.last", "passed"}});
  CHECK(exists(long_base));
}

TEST_CASE("cases that run together do not share a TMPDIR") {
  const Workspace workspace;
  const Mailbox news(workspace, "news");
  const Mailbox first(workspace, "go0");
  const Mailbox second(workspace, "go1");
  const std::string program = scripted(workspace, {"a", "b"}, "echo $TMPDIR >news; read word <go$1");
  Child cordon(cordon_command({program, "-j2"}), workspace.path());
  const Words folders{news.receive(), news.receive()};
  CHECK(folders[0] != folders[1]);
  first.send("on");
  second.send("on");
  CHECK(cordon.wait().status == 0);
  for (const std::string& folder : folders) CHECK_FALSE(std::filesystem::exists(folder));
}

TEST_CASE("a case that was sent ahead among quick ones survives its executor, and waits behind no slow one") {
  const Workspace workspace;
  const Mailbox meeting(workspace, "meeting");
  Words names;
  for (int number = 0; number < 240; ++number) names.push_back(fmt::format("c{}", number));
  // Case 100 kills the parent of its fork server. Case 220 waits for the next two.
  const std::string program = scripted(workspace, names, R"sh(
    echo $1 >>ran
    case $1 in
      100) kill -KILL $(cut -d' ' -f4 /proc/$(cut -d' ' -f4 /proc/$PPID/stat)/stat) ;;
      220) for other in 1 2; do read word; done <meeting ;;
      221 | 222) echo here >meeting ;;
    esac)sh");
  const RunOutcome run = run_cordon(workspace, {program, "-j2", "--no-rerun-alone", "--timeout", "20s"});
  for (const ReportedCase& one : run.suites.at(0).cases) {
    CAPTURE(one.name, one.message);
    CHECK(one.status == (one.name == "S.c100" ? "unresolved" : "passed"));
  }
  CHECK(std::ranges::count(workspace.read("ran"), '\n') == std::ssize(names));
}

TEST_CASE("a case's children see the user's own LD_PRELOAD, and nothing of cordon's") {
  const std::string launch = GENERATE("auto", "exec");
  const std::string preload = GENERATE("LD_PRELOAD", "LD_PRELOAD=libm.so.6");
  const Workspace workspace;
  const std::string program =
      scripted(workspace, {"a", "b"}, "env | grep -E '^(LD_PRELOAD|CORDON_JOURNAL|GTEST_)' >seen$1; true");
  const RunOutcome run = run_cordon(workspace, {program, "-j1", "--launch", launch}, {preload});
  CHECK(run.status == 0);
  CHECK(was_forked(run["S.b"]) == (launch == "auto"));
  CHECK(workspace.read("seen1") == (contains(preload, "=") ? preload + "\n" : ""));
}

TEST_CASE("a case has three descriptors, no input, no terminal and default signals") {
  const std::string launch = GENERATE("auto", "exec");
  const Workspace workspace;
  const std::string program = scripted(workspace, {"a", "b"}, R"(
    exec >seen$1
    ls /proc/$PPID/fd
    readlink /proc/$PPID/fd/0
    cut -d' ' -f7 /proc/$PPID/stat
    grep -E '^Sig(Blk|Ign)' /proc/$PPID/status | cut -f2)");
  const Words careless_shell{"sh", "-c", "trap '' USR1 PIPE; exec \"$@\" 7<cases <cases", "sh"};
  CHECK(workspace.execute(careless_shell + cordon_command({program, "-j1", "--launch", launch})).status == 0);
  CHECK(workspace.read("seen1") == "0\n1\n2\n/dev/null\n0\n0000000000000000\n0000000000000000\n");
}

// The numbered source lines of a gcov or llvm-cov listing that were reached. Both put the count and the line's
// number in two columns, in opposite orders.
std::set<std::string> reached_lines(const std::string& listing, char separator, bool count_first) {
  std::set<std::string> reached;
  std::istringstream lines(listing);
  for (std::string line; std::getline(lines, line);) {
    std::istringstream columns(line);
    std::string first;
    std::string second;
    std::string source;
    std::getline(std::getline(std::getline(columns, first, separator), second, separator), source);
    if (std::atol((count_first ? first : second).c_str()) > 0) reached.insert((count_first ? second : first) + source);
  }
  return reached;
}

std::set<std::string> covered_lines(const std::string& program, const std::string& launch) {
  const Workspace workspace;
  const RunOutcome run =
      run_cordon(workspace, {subject(program), "-j2", "--launch", launch},
                 {"GCOV_PREFIX=" + workspace.path().string(), "GCOV_PREFIX_STRIP=99", "LLVM_PROFILE_FILE"});
  CHECK(run.status == 0);
  for (const ReportedCase& one : run.suites.at(0).cases) {
    CAPTURE(one["launch_reason"]);
    CHECK(was_forked(one) == (launch == "auto"));
  }
  const bool is_gcc = program == "covered_by_gcc";
  const char* const show = is_gcc ? "cp \"$0\"*.gcno . && gcov --stdout *.gcda"
                                  : "llvm-profdata merge *.profraw -o all && llvm-cov show \"$0\" -instr-profile=all";
  const Finished listing = workspace.execute({"sh", "-c", show, subject(program)});
  INFO(listing.err);
  REQUIRE(listing.status == 0);
  return reached_lines(listing.out, is_gcc ? ':' : '|', is_gcc);
}

TEST_CASE("coverage finds the same lines with and without forks") {
  const std::string program = GENERATE("covered_by_gcc", "covered_by_clang");
  CAPTURE(program);
  if (!std::filesystem::exists(subject(program))) skip("no compiler was found for " + program);
  const std::set<std::string> forked = covered_lines(program, "auto");
  CHECK(forked == covered_lines(program, "exec"));
  for (const std::string_view season : {"winter", "spring", "summer", "autumn", "unreached"}) {
    CAPTURE(season);
    const auto returns_it = [&](const std::string& line) {
      return contains(line, fmt::format("return \"{}\"", season));
    };
    CHECK(std::any_of(forked.begin(), forked.end(), returns_it) == (season != "unreached"));
  }
}

}  // namespace
}  // namespace cordon::testing
