// The messages between a test's processes and an executor. Their format, client_messages.capnp, is released API.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <variant>

#include "protocol/messages.hpp"

namespace cordon {

// Names the executor's Unix socket. For each call, a client connects, sends a Call and reads a Reply.
inline constexpr const char* socket_variable = "CORDON_SOCKET";
inline constexpr std::size_t call_size_limit = std::size_t{1} << 20;

// NaN and negative times become -1 ns, which the rules refuse.
inline Duration time_in_call(double seconds) {
  constexpr double longest = 1e9;
  if (!(seconds >= 0)) return Duration(-1);
  return std::chrono::round<Duration>(std::chrono::duration<double>(std::min(seconds, longest)));
}

namespace call {

struct Identify {
  std::string name;
};
struct Fail {
  std::string message;
};
struct Done {};
struct Teardown {};
struct WillTerminate {
  Duration within{};
};
struct SetTestPointCount {
  std::int64_t count = 0;
};
struct PassTestPoint {};
struct Put {
  std::string key;
  std::string value;
};
struct Get {
  std::string key;
};

// The remaining calls do not make their sender a connection, so it need not call Done.

// Precedes another call, which may then count for one of the sender's nearest `ancestors`.
struct OnBehalf {
  std::uint32_t ancestors = 0;
};
struct Misuse {
  std::string why;
};
struct FailCheck {
  Failure failure;
};
struct Skip {
  std::string reason;
};
// Asks for a child of the sender to be traced, so that a later ChildCrashed has its stacks.
struct ObserveChild {
  std::int32_t pid = 0;
};
struct ChildCrashed {
  std::int32_t pid = 0;
  std::string message;
};
// Answered with the fault that ended an observed child, if the tracer saw one.
struct FaultOfChild {
  std::int32_t pid = 0;
};

}  // namespace call

using Call =
    std::variant<call::Identify, ReportedResult, call::Fail, call::Done, call::Teardown, call::WillTerminate,
                 call::SetTestPointCount, call::PassTestPoint, call::Put, call::Get, call::OnBehalf, call::Misuse,
                 call::FailCheck, call::Skip, call::ObserveChild, call::ChildCrashed, call::FaultOfChild>;

namespace reply {

struct Acknowledged {
  std::string value;  // for Get and FaultOfChild
};
struct Refused {
  std::string why;
};

}  // namespace reply

using Reply = std::variant<reply::Acknowledged, reply::Refused>;

// A program of staged tests reads Orders from one file and appends Steps to another.
inline constexpr std::string_view orders_flag = "--cordon-orders=";
inline constexpr std::string_view steps_flag = "--cordon-steps=";

namespace order {

struct ListCases {};
struct RunCase {
  std::string name;
  std::uint32_t namesake = 0;  // tells cases with the same name apart; counted from 0
};
struct Quit {};

}  // namespace order

using Order = std::variant<order::ListCases, order::RunCase, order::Quit>;

namespace step {

struct BeginCase {
  std::uint32_t index = 0;  // counts the RunCase orders
};
struct EnterStage {
  Stage stage = Stage::unknown;
  Duration monotonic_time{};
};
struct EndCase {
  Outcome outcome = Outcome::failed;
  std::string skip_reason;
};

}  // namespace step

using Step = std::variant<ListedCase, step::BeginCase, step::EnterStage, Failure, StageResult, step::EndCase, Done>;

// As in codec.hpp, whose Decoder reads these too.
void encode(const Call& message, std::string& bytes);
void encode(const Reply& message, std::string& bytes);
void encode(const Order& message, std::string& bytes);
void encode(const Step& message, std::string& bytes);

}  // namespace cordon
