// cordon triage.
#include "helpers.hpp"

namespace cordon::testing {
namespace {

TEST_CASE("triage names the new bucket among the known ones, and a bucket leads to a case") {
  const Workspace workspace;
  run_cordon(workspace, {subject("shop_test"), "-k", "name:*/20 and not Refund"});
  const RunOutcome run = run_cordon(workspace, {subject("shop_test"), "-k", "name:*/12 or name:*/20"});
  const std::string id = run["Sums/Refund.Balances/12"]["bucket"];
  const std::string text = verb(workspace, {"triage"}).out;
  CAPTURE(text);
  CHECK(text.starts_with("new    " + id + "  failed assert"));
  CHECK(contains(text, "return find_item(code)->cents;"));
  CHECK(text.ends_with("3 buckets: 1 new, 2 known\n"));
  CHECK(contains(run.out, "debug it:  cordon debug " + id));
  CHECK(contains(run_printed(workspace, {id}).err, "returned <= paid"));
}

}  // namespace
}  // namespace cordon::testing
