// cordon extract --test.
#include "helpers.hpp"

namespace cordon::testing {
namespace {

const std::string extract_subjects = CORDON_DUMPS "../../subjects/extract/";
const Words of_ledger{"extract", "--test", "--header", extract_subjects + "ledger.hpp", "-o", "made.cpp"};
const Words of_queue{"extract",     "--test", "--header", extract_subjects + "queue.h",
                     "--framework", "cmocka", "-o",       "made.c"};

void check_holds(const std::string& text, std::initializer_list<std::string_view> parts) {
  for (const std::string_view part : parts) {
    INFO(part << " in\n" << text);
    CHECK(contains(text, part));
  }
}

TEST_CASE_METHOD(Project,
                 "a bucket becomes a test of the nearest public function, with its object and its arguments on entry") {
  const std::string bucket =
      run_cordon(*this, {subject("accountant"), "--", "crash"}).suites.at(0).cases.at(0)["bucket"];
  check_holds(succeed(of_ledger + Words{bucket}).out, {"Not books::Ledger::sum_over: it is private",
                                                       "Checked: the fault comes back in books::Ledger::sum_over"});
  const std::string test = read("made.cpp");
  check_holds(test, {"books::Ledger ledger(\"Ada\");", "{\"ink\", books::Side::credit, 12}",
                     "ledger[0];\n  ledger.close_year();\n  ledger.mean(7);\n}"});
  CHECK_FALSE(contains(test, "rent"));
  CHECK_FALSE(contains(test, "size()"));
  refuse(of_ledger + Words{bucket}, "exists");
}

TEST_CASE_METHOD(Project, "distinct calls at a breakpoint become cases that assert their results") {
  const Finished made =
      succeed(of_ledger + Words{"--at", "echo", "--", subject("accountant")}, {"API_TOKEN=swordfish-4711"});
  check_holds(made.out, {"Checked: each recorded result holds", "Dropped 1 call: source points to a function",
                         "Dropped 1 call: the test gets another result"});
  const std::string test = read("made.cpp");
  check_holds(test,
              {"EXPECT_EQ(books::echo(-5000000000L, static_cast<unsigned char>(3)), -5000000000);",
               "rate = {1.5F, 2, 0.1};", "EXPECT_DOUBLE_EQ(result.fee, 0.1);", R"(echo("\"*/\n\\"), "\"*/\n\\");)",
               "EXPECT_EQ(result[0].side, books::Side::credit);", "{{\"jam\", 4}, {\"tea\", 3}}", "{2, 5, 9}",
               "EXPECT_EQ(*result, 27);", "list = {1, 2};", "deque = {7, 8};", "table = {{2, 0.5}};",
               "values[3] = {4, 5, 6};", "EXPECT_EQ(out_sum, 15);", "[secret API_TOKEN]"});
  CHECK(test.find("echo(-5") == test.rfind("echo(-5"));
  CHECK_FALSE(contains(test + made.out, "swordfish"));
}

TEST_CASE_METHOD(Project, "an opaque handle is made again by the calls that made it, in optimised code too") {
  const std::string program = subject(GENERATE("sender", "sender_optimised"));
  check_holds(succeed(of_queue + Words{"--", program, "full"}).out, {"Checked: the fault comes back in queue_room"});
  check_holds(read("made.c"), {"queue_open(5, &made);", "\"c\\000d\";", "queue_room(made);"});
  check_holds(succeed(of_queue + Words{"--force", "--at", "queue_room", "--", program, "fork"}).out, {"Checked"});
  check_holds(read("made.c"), {"assert_int_equal(queue_room(made), 2);"});
}

TEST_CASE_METHOD(Project, "a static library is linked from its build folder, without compile_commands.json") {
  write("include/ratio.h", "int ratio(int parts);\nint whole(void);\n");
  write("ratio.c", "#include <ratio.h>\nint ratio(int parts) { return whole() / parts; }\n");
  write("whole.c", "int whole(void) { return 100; }\n");
  write("main.c", "#include <ratio.h>\nint main(void) { return ratio(50) - 2; }\n");
  shell(R"(mkdir -p build/parts && cd build
           for name in ratio whole; do cc -g -I../include -c ../$name.c -o parts/src_$name.c.o; done
           ar qc libratio.a parts/*.o && cc -g -I../include ../main.c libratio.a -o tool)");
  const Words words{"extract", "--test", "--header", "include/ratio.h", "--framework", "cmocka", "--at", "ratio"};
  check_holds(succeed(words + Words{"-o", "made.c", "--", "build/tool"}).out, {"Checked: each recorded result holds"});
  check_holds(read("made.c"), {"assert_int_equal(ratio(50), 2);"});
}

TEST_CASE_METHOD(Project, "a hang becomes a test") {
  check_holds(succeed(of_queue + Words{"--timeout", "1s", "--", subject("sender"), "hang"}).out, {"Checked"});
  check_holds(read("made.c"), {"queue_count_down(7);"});
}

TEST_CASE_METHOD(Project, "extraction invents no value, and says what it could not do") {
  const Finished refused = cordon(of_queue + Words{"--", subject("sender"), "visit"});
  CHECK(refused.status == 1);
  check_holds(refused.out, {"Not queue_visit: visitor points to a function"});
  CHECK_FALSE(exists(path() / "made.c"));
  refuse(of_queue + Words{"--", subject("sender_stripped"), "full"}, "no debug information");
  refuse(of_queue + Words{"--at", "queue_room", "--", subject("sender_stripped")}, "debug information");
  refuse(of_queue + Words{"--at", "visitor", "--", subject("sender")}, "a test cannot call visitor");
  refuse({"extract", "--test", "--", subject("sender")}, "--header");
  check_holds(succeed(of_queue + Words{"--compiler", "false", "--", subject("sender"), "full"}).out, {"unchecked"});
}

}  // namespace
}  // namespace cordon::testing
