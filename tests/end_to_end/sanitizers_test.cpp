#include "support/scenes.hpp"

namespace cordon::testing {
namespace {

bool has_stack(const ReportedCase& one, std::string_view title, std::string_view function) {
  return std::any_of(one.stacks.begin(), one.stacks.end(), [&](const Stack& stack) {
    return contains(stack.title, title) &&
           std::any_of(stack.frames.begin(), stack.frames.end(),
                       [&](const Frame& frame) { return contains(frame.function, function) && frame.line != 0; });
  });
}

ReportedCase run_plain(const std::string& program, const Words& faults, const Words& environment = {}) {
  return run_cordon(Words{subject(program), "--"} + faults, environment)[program];
}

TEST_CASE("each report lands on its case, with its stacks apart") {
  const auto way = GENERATE(Words{}, Words{"--launch", "exec"}, Words{"--isolate", "batch"});
  const auto environment =
      GENERATE(Words{}, Words{"ASAN_OPTIONS=log_path=log:abort_on_error=1", "UBSAN_OPTIONS=log_path=log"});
  CAPTURE(way, environment);
  const RunOutcome run = run_cordon(Words{subject("gtest_sanitized"), "-k", "Asan.*"} + way, environment);
  check_verdicts(run, {{"Asan.Clean", "passed"},
                       {"Asan.Fails", "failed assertion"},
                       {"Asan.Leaks", "failed sanitizer"},
                       {"Asan.Segv", "unresolved sanitizer test"},
                       {"Asan.FreesTwice", "unresolved sanitizer test"},
                       {"Asan.UsesAfterFree", "unresolved sanitizer test"},
                       {"Asan.Overflows", "failed sanitizer test"},
                       {"Asan.Imitates", "passed"},
                       {"Asan.ExpectsDeath", "passed"},
                       {"Asan.Aborts", "unresolved crash test"},
                       {"Asan.Exits", "unresolved no-done test"}});
  const ReportedCase& stale = run["Asan.UsesAfterFree"];
  CHECK(stale.message.starts_with("AddressSanitizer: heap-use-after-free"));
  CHECK(stale.stacks.at(0).title.starts_with("READ of size 4"));
  CHECK(has_stack(stale, "READ", "use_after_free"));
  CHECK(has_stack(stale, "freed by", "drop_cell"));
  CHECK(has_stack(stale, "allocated by", "make_cell"));
  CHECK(has_stack(run["Asan.Leaks"], "Direct leak", "forget_blocks"));
  CHECK(run["Asan.Overflows"].has_frame("overflow"));
  CHECK(run["Asan.Segv"].has_frame("store_at_zero"));
  CHECK(run["Asan.Aborts"].has_frame("TestBody"));
  CHECK(run["Asan.Exits"].has_frame("quit_early"));
}

TEST_CASE("a program that checks for leaks is forked, and its hang has a stack") {
  const RunOutcome run = run_cordon({subject("gtest_sanitized"), "-k", "Hang.* or Asan.Fails", "--timeout", "2s"});
  CHECK(was_forked(run["Asan.Fails"]));
  CHECK(run["Hang.InBody"].verdict == "unresolved timeout test");
  CHECK(run["Hang.InBody"].has_frame("block_for_ever"));
}

TEST_CASE("the sanitizers of GCC and Clang are read, past the output cap too") {
  struct Row {
    std::string build, fault, option, verdict, text, function;
  };
  const std::string compiler = GENERATE("gcc", "clang");
  const Row row = GENERATE(values<Row>({
      {"address", "use-after-free", "", "unresolved", "AddressSanitizer: heap-use-after-free", "use_after_free"},
      {"address", "leak", "", "failed", "LeakSanitizer: detected memory leaks", "forget_blocks"},
      {"address", "leak", "LSAN_OPTIONS=exitcode=0", "failed", "LeakSanitizer: detected", "forget_blocks"},
      {"address", "overflow", "", "failed", "UndefinedBehaviorSanitizer: signed integer overflow", "overflow"},
      {"address", "overflow", "UBSAN_OPTIONS=halt_on_error=1", "unresolved", "Undefined", "overflow"},
      {"address", "overflow", "UBSAN_OPTIONS=color=always", "failed", "Undefined", "overflow"},
      {"thread", "race", "", "failed", "ThreadSanitizer: data race", "add_one"},
      {"thread", "race", "TSAN_OPTIONS=halt_on_error=1", "unresolved", "ThreadSanitizer: data race", "add_one"},
      {"memory", "garbage", "", "unresolved", "MemorySanitizer: use-of-uninitialized-value", "branch_on_garbage"},
  }));
  if (row.build == "memory" && compiler == "gcc") return;
  const ReportedCase one = run_plain(fmt::format("{}_by_{}", row.build, compiler), {"flood", row.fault, "flood"},
                                     row.option.empty() ? Words{} : Words{row.option});
  CAPTURE(compiler, row.fault, row.option, one.message);
  CHECK(one.verdict == row.verdict + " sanitizer");
  CHECK(one.message.starts_with(row.text));
  CHECK(one.has_frame(row.function));
}

TEST_CASE("the user's options win") {
  CHECK(run_plain("address_by_gcc", {"leak"}, {"ASAN_OPTIONS=detect_leaks=0"}).verdict == "passed");
  const ReportedCase terse = run_plain("address_by_gcc", {"overflow"}, {"UBSAN_OPTIONS=print_stacktrace=0"});
  CHECK(terse.verdict == "failed sanitizer");
  CHECK_FALSE(contains(terse.err, "#0"));
  const ReportedCase own = run_plain("address_by_gcc", {"use-after-free"}, {"ASAN_OPTIONS=stack_trace_format='at %f'"});
  CHECK(own.verdict == "unresolved sanitizer");
  CHECK(contains(own.err, "at use_after_free"));
  CHECK(own.has_frame("use_after_free"));
}

TEST_CASE("frames keep their names under strip_path_prefix") {
  const std::string folder = std::filesystem::canonical(subject("address_by_clang")).parent_path();
  const std::string prefix = GENERATE_COPY(folder + "/", folder, folder.substr(0, folder.size() - 3), "subjects/", "/");
  const std::string program = GENERATE("address_by_gcc", "address_by_clang");
  CAPTURE(prefix, program);
  const Words options = {"ASAN_OPTIONS=strip_path_prefix=" + prefix};
  CHECK(has_stack(run_plain(program, {"use-after-free"}, options), "freed by", "drop_cell"));
}

TEST_CASE("the line of UBSan's minimal runtime counts, from a program that has that runtime") {
  const ReportedCase one = run_plain("minimal_by_clang", {"flood", "overflow", "flood"});
  CHECK(one.verdict == "failed sanitizer");
  CHECK(one.message.starts_with("UndefinedBehaviorSanitizer: add-overflow"));
  CHECK(run_plain("minimal_by_clang", {"overflow", "abort"}).verdict == "unresolved sanitizer");
  CHECK(run_plain("minimal_by_clang", {"imitate"}).verdict == "passed");
  const Workspace workspace;
  CHECK(run_cordon(workspace, {workspace.script("quoting", "echo 'ubsan: add-overflow' >&2")}).status == 0);
}

// The compiler may lack these. Like their runtimes, the script prints a frame's module only if its variable says so.
TEST_CASE("TypeSanitizer, RealtimeSanitizer and NumericalStabilitySanitizer are configured and read") {
  struct Row {
    std::string variable, start, finding, remark;
  };
  const Row row = GENERATE(values<Row>({
      {"TYSAN_OPTIONS", "==$$==ERROR: ", "TypeSanitizer: type-aliasing-violation on address 0x5606a95c6a10",
       "READ of size 4 at 0x5606a95c6a10 with type int accesses an existing object of type float"},
      {"RTSAN_OPTIONS", "==$$==ERROR: ", "RealtimeSanitizer: unsafe-library-call",
       "Intercepted call to real-time unsafe function malloc in real-time context!"},
      {"NSAN_OPTIONS", "WARNING: ", "NumericalStabilitySanitizer: inconsistent shadow results", ""},
  }));
  const Workspace workspace;
  const std::string script = workspace.script("report", fmt::format(R"sh(
    case ${} in *%m+%o*) place=' [/bin/sh+0x3e100]' ;; esac
    printf '%s\n' "{}{}" '{}' "    #0 0x5606a95a9100 in main a.cpp:1:119$place" '' >&2)sh",
                                                                    row.variable, row.start, row.finding, row.remark));
  const ReportedCase one = run_cordon(workspace, {script})["report"];
  CHECK(one.verdict == "failed sanitizer");
  CHECK(one.message.starts_with(row.finding));
  CHECK(contains(one.message, row.remark));
}

TEST_CASE("a script cannot swallow the report of a program that it starts") {
  const Workspace workspace;
  const auto run_script = [&](const std::string& name, const std::string& commands) {
    return run_cordon(workspace, {workspace.script(name, subject("address_by_gcc") + " " + commands)});
  };
  CHECK(run_script("piped", "use-after-free 2>&1 | cat")["piped"].verdict == "failed sanitizer");
  CHECK(run_script("quoting", "imitate")["quoting"].verdict == "passed");
  CHECK(run_script("points.t", "overflow; echo 1..1; echo ok")["points.t"].verdict == "failed sanitizer");
}

TEST_CASE("a retry never makes up for a report, whatever followed it") {
  const Workspace workspace;
  const std::string script =
      workspace.script("once", "mkdir tried || exit 0\nexec " + subject("address_by_gcc") + " overflow abort");
  const RunOutcome run = run_cordon(workspace, {script, "--retries", "2"});
  CHECK(run["once"].verdict == "unresolved crash");
  CHECK(contains(run["once"].message, "signed integer overflow"));
}

}  // namespace
}  // namespace cordon::testing
