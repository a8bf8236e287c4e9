// cordon extract.
#include <csignal>

#include "helpers.hpp"

namespace cordon::testing {
namespace {

TEST_CASE_METHOD(Project, "a reproducer of a case or its bucket brings that bucket back, and holds no secret") {
  write("cordon.toml",
        fmt::format("[[program]]\npath = '{}'\nargs = ['--login=from-the-shell']\n"
                    "env = {{ MODE = \"it's on\", DB_PASSWORD = 'hunter22', DB = 'pg://me:sesame@db' }}\n",
                    subject("planted_bugs")));
  const Words environment{"API_TOKEN=from-the-shell", "DIARY=inherited-text"};
  const std::string bucket = run_cordon(*this, {"-k", "SharedAssert*"}, environment)["SharedAssertB.Again"]["bucket"];
  CHECK(contains(succeed({"extract", GENERATE(true, false) ? bucket : "SharedAssertB.Again"}, environment).out,
                 "the same bucket came back"));
  const std::string folder = "reproducer-" + bucket;
  const std::string text = reproducer(folder);
  INFO(text);
  for (const char* part : {"rebalance(height = ", "planted_bugs  build id ", "it's on", "as a secret: DB_PASSWORD"})
    CHECK(contains(text, part));
  for (const char* part : {"from-the-shell", "inherited-text", "hunter22", "sesame"}) CHECK_FALSE(contains(text, part));
  CHECK(execute({"./" + folder + "/reproduce.sh"}).status == 128 + SIGABRT);
  const RunOutcome again = run_cordon(*this, {folder});
  REQUIRE(again.suites.at(0).cases.size() == 1);
  CHECK(again.suites[0].cases[0]["bucket"] == bucket);
}

TEST_CASE_METHOD(Project, "any command can be extracted, and a fault that does not come back is no success") {
  succeed({"extract", "-o", "kept", "--", subject("planted_bugs"), "--gtest_filter=NullInLibc.Again"});
  CHECK(contains(read("kept/README.md"), "null dereference in measure_name"));
  refuse({"extract", "-o", "kept", "--", subject("planted_bugs"), "--gtest_filter=NullCall.Again"}, "exists");

  CHECK(cordon({"extract", "-o", "nothing", "--", "true"}).status == 1);
  CHECK_FALSE(exists(path() / "nothing"));
  script("moody",
         fmt::format("[ -e ran ] && bug=NullCall || bug=NullMember; touch ran; exec '{}' --gtest_filter=$bug.*",
                     subject("planted_bugs")));
  CHECK(cordon({"extract", "-o", "other", "--", "./moody"}).status == 1);
  CHECK(contains(read("other/README.md"), "Not reproduced"));
}

}  // namespace
}  // namespace cordon::testing
