// The client messages are released API. These are the bytes of release 0.1: never update them.
#include <fmt/format.h>

#include "protocol/client_messages.hpp"
#include "support/catch.hpp"

namespace cordon {
namespace {

// Little-endian words in hexadecimal, after the marker and the length.
template <typename Message>
std::string words_of(const Message& message) {
  std::string bytes;
  encode(message, bytes);
  std::string text;
  for (std::size_t start = 8; start < bytes.size(); start += 8) {
    std::uint64_t word = 0;
    for (std::size_t place = 8; place-- > 0;) word = word << 8 | static_cast<unsigned char>(bytes[start + place]);
    text += fmt::format("{}{:x}", text.empty() ? "" : " ", word);
  }
  return text;
}

TEST_CASE("the bytes of the client messages never change") {
  const Failure failure{Failure::Kind::crash, Stage::test, "a", {{"b", {{"c", "d", 1, "e", 2, true, 3, 4, 5}}}}};
  CHECK(words_of<Call>(call::Identify{"a"}) == "500000000 1000100000000 0 1000000000000 a00000001 61");
  CHECK(words_of<Call>(ReportedResult{"a", Duration(1), true, "b"}) ==
        "900000000 1000100000000 1 2000200000000 1 1 a00000005 a00000005 61 62");
  CHECK(words_of<Call>(call::Fail{"a"}) == "500000000 1000100000000 2 1000000000000 a00000001 61");
  CHECK(words_of<Call>(call::Done{}) == "300000000 1000100000000 3 fffffffc");
  CHECK(words_of<Call>(call::Teardown{}) == "300000000 1000100000000 4 fffffffc");
  CHECK(words_of<Call>(call::WillTerminate{Duration(1)}) == "400000000 1000100000000 5 100000000 1");
  CHECK(words_of<Call>(call::SetTestPointCount{1}) == "400000000 1000100000000 6 100000000 1");
  CHECK(words_of<Call>(call::PassTestPoint{}) == "300000000 1000100000000 7 fffffffc");
  CHECK(words_of<Call>(call::Put{"a", "b"}) == "700000000 1000100000000 8 2000000000000 a00000005 a00000005 61 62");
  CHECK(words_of<Call>(call::Get{"a"}) == "500000000 1000100000000 9 1000000000000 a00000001 61");
  CHECK(words_of<Call>(call::OnBehalf{1}) == "400000000 1000100000000 a 100000000 1");
  CHECK(words_of<Call>(call::Misuse{"a"}) == "500000000 1000100000000 b 1000000000000 a00000001 61");
  CHECK(words_of<Call>(call::FailCheck{failure}) ==
        "1700000000 1000100000000 c 1000000000000 2000100000000 20005 a00000005 1700000005 61 2000000000004 a00000005 "
        "3f00000005 62 3000400000004 100000001 2 400000003 5 a00000009 a00000009 a00000009 63 64 65");
  CHECK(words_of<Call>(call::Skip{"a"}) == "500000000 1000100000000 d 1000000000000 a00000001 61");
  CHECK(words_of<Call>(call::ObserveChild{1}) == "400000000 1000100000000 e 100000000 1");
  CHECK(words_of<Call>(call::ChildCrashed{1, "a"}) == "600000000 1000100000000 f 1000100000000 1 a00000001 61");
  CHECK(words_of<Call>(call::FaultOfChild{1}) == "400000000 1000100000000 10 100000000 1");
  CHECK(words_of<Reply>(reply::Acknowledged{"a"}) == "500000000 1000100000000 0 1000000000000 a00000001 61");
  CHECK(words_of<Reply>(reply::Refused{"a"}) == "500000000 1000100000000 1 1000000000000 a00000001 61");
  CHECK(words_of<Order>(order::ListCases{}) == "300000000 1000100000000 0 fffffffc");
  CHECK(words_of<Order>(order::RunCase{"a", 1}) == "600000000 1000100000000 1 1000100000000 1 a00000001 61");
  CHECK(words_of<Order>(order::Quit{}) == "300000000 1000100000000 2 fffffffc");
  CHECK(words_of<Step>(ListedCase{{"a", "b", 1, 2}, Availability::filtered, "c", 4, {"d"}}) ==
        "f00000000 1000100000000 0 3000100000000 400000003 2000100000008 a00000019 e00000019 200000001 a00000005 "
        "a00000005 61 62 63 a00000001 64");
  CHECK(words_of<Step>(step::BeginCase{1}) == "400000000 1000100000000 1 100000000 1");
  CHECK(words_of<Step>(step::EnterStage{Stage::test, Duration(1)}) == "500000000 1000100000000 2 200000000 2 1");
  CHECK(words_of<Step>(failure) ==
        "1600000000 1000100000000 3 2000100000000 20005 a00000005 1700000005 61 2000000000004 a00000005 3f00000005 62 "
        "3000400000004 100000001 2 400000003 5 a00000009 a00000009 a00000009 63 64 65");
  CHECK(words_of<Step>(StageResult{Stage::test, StageResult::Response::exception, Duration(1)}) ==
        "500000000 1000100000000 4 200000000 30002 1");
  CHECK(words_of<Step>(step::EndCase{Outcome::skipped, "a"}) ==
        "600000000 1000100000000 5 1000100000000 2 a00000001 61");
  CHECK(words_of<Step>(Done{}) == "300000000 1000100000000 6 fffffffc");
}

}  // namespace
}  // namespace cordon
