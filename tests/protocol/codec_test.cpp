#include "protocol/codec.hpp"

#include <boost/mp11/algorithm.hpp>
#include <boost/pfr/core.hpp>
#include <random>

#include "protocol/client_messages.hpp"
#include "support/catch.hpp"

namespace cordon {
namespace {

// Gives every field, at any depth, a random value.
template <typename T>
void fill(T& value, std::mt19937_64& random) {
  if constexpr (std::is_same_v<T, std::string>) {
    for (auto size = random() % 12; size > 0; --size) value += static_cast<char>(random());
  } else if constexpr (std::is_same_v<T, Duration>) {
    value = Duration(static_cast<Duration::rep>(random()));
  } else if constexpr (std::is_same_v<T, bool> || std::is_enum_v<T>) {
    value = static_cast<T>(random() % 2);
  } else if constexpr (std::is_arithmetic_v<T>) {
    value = static_cast<T>(random());
  } else if constexpr (requires { value.emplace_back(); }) {
    for (auto size = random() % 4; size > 0; --size) fill(value.emplace_back(), random);
  } else {
    boost::pfr::for_each_field(value, [&](auto& field) { fill(field, random); });
  }
}

// Every field as text, without the codec's help.
template <typename T>
std::string spelt(const T& value) {
  std::string text;
  if constexpr (std::is_same_v<T, std::string>) {
    text = value;
  } else if constexpr (std::is_same_v<T, Duration>) {
    text = std::to_string(value.count());
  } else if constexpr (std::is_arithmetic_v<T> || std::is_enum_v<T>) {
    text = std::to_string(static_cast<std::uint64_t>(value));
  } else if constexpr (requires { value.index(); }) {
    text = spelt(value.index()) + std::visit([](const auto& held) { return spelt(held); }, value);
  } else if constexpr (requires { value.begin(); }) {
    for (const auto& element : value) text += spelt(element);
  } else {
    boost::pfr::for_each_field(value, [&](const auto& field) { text += spelt(field); });
  }
  return "(" + text + ")";
}

// A client does not send these members.
void clear_executor_members(Failure& failure) {
  failure.fault = {};
  for (Stack& stack : failure.stacks) {
    stack = {stack.title, stack.frames};
    for (Frame& frame : stack.frames) frame.values.clear();
  }
}
void clear_executor_members(call::FailCheck& check) { clear_executor_members(check.failure); }

template <typename Message>
std::vector<Message> one_of_each(std::mt19937_64& random) {
  std::vector<Message> messages;
  boost::mp11::mp_for_each<Message>([&](auto kind) {
    fill(kind, random);
    if constexpr (requires { clear_executor_members(kind); }) clear_executor_members(kind);
    messages.emplace_back(std::move(kind));
  });
  return messages;
}

template <typename Message>
std::string encoded(const Message& message) {
  std::string bytes;
  encode(message, bytes);
  return bytes;
}

template <typename Message>
std::optional<Message> decoded(std::string_view bytes) {
  Decoder<Message> decoder;
  decoder.feed(bytes);
  return decoder.next();
}

TEMPLATE_TEST_CASE("every message survives the pipe, however it is split", "", Request, Report, Call, Reply, Order,
                   Step) {
  for (unsigned seed = 0; seed < 60; ++seed) {
    CAPTURE(seed);
    std::mt19937_64 random(seed);
    const std::vector<TestType> sent = one_of_each<TestType>(random);
    std::string bytes;
    for (const TestType& message : sent) encode(message, bytes);

    Decoder<TestType> decoder;
    std::vector<TestType> received;
    for (std::string_view rest = bytes; !rest.empty();) {
      const std::string_view piece = rest.substr(0, 1 + random() % (1 + seed * seed));
      decoder.feed(piece);
      rest.remove_prefix(piece.size());
      while (auto message = decoder.next()) received.push_back(std::move(*message));
    }
    REQUIRE(spelt(received) == spelt(sent));
  }
}

TEST_CASE("the last choice of each enumeration survives, and one past it is refused") {
  const Report last = ProcessEnded{.ending = Ending::dismissed,
                                   .progress = Progress::done,
                                   .sanitizer = SanitizerStop::at_exit,
                                   .stage = Stage::teardown,
                                   .launch = {Route::fork_at_case}};
  CHECK(spelt(decoded<Report>(encoded(last)).value()) == spelt(last));
  CHECK_THROWS_AS(decoded<Report>(encoded<Report>(ProcessEnded{.ending = static_cast<Ending>(200)})), ProtocolError);
}

TEMPLATE_TEST_CASE("a truncated message is awaited, never delivered", "", Request, Report) {
  std::mt19937_64 random(1);
  for (const TestType& message : one_of_each<TestType>(random)) {
    const std::string bytes = encoded(message);
    std::size_t size = 0;
    while (size < bytes.size() && !decoded<TestType>(bytes.substr(0, size))) ++size;
    CHECK(size == bytes.size());
  }
}

TEMPLATE_TEST_CASE("mangled bytes give a message or a ProtocolError, and nothing worse", "", Request, Report, Call) {
  std::mt19937_64 random(2);
  int refused = 0;
  for (const TestType& message : one_of_each<TestType>(random)) {
    for (int round = 0; round < 300; ++round) {
      std::string bytes = encoded(message);
      for (auto count = 1 + random() % 3; count > 0; --count)
        bytes[random() % bytes.size()] = static_cast<char>(random());
      try {
        decoded<TestType>(bytes);
      } catch (const ProtocolError&) {
        ++refused;
      }
    }
  }
  CHECK(refused > 100);
}

TEST_CASE("text that is no message is refused at its first byte") {
  CHECK_THROWS_AS(decoded<Report>("W"), ProtocolError);
}

TEST_CASE("a message past the size limit is refused by both sides") {
  const Report large = Printed{.bytes = std::string(message_size_limit - 1024, 'x')};
  CHECK(std::get<Printed>(decoded<Report>(encoded(large)).value()).bytes.size() == message_size_limit - 1024);

  std::string bytes;
  CHECK_THROWS_AS(encode(Report(Printed{.bytes = std::string(message_size_limit, 'x')}), bytes), ProtocolError);
  CHECK(bytes.empty());

  // The header alone is enough, so that the body is never buffered.
  const std::string header = encoded<Report>(Answered{}).substr(0, 4) + std::string("\x08\x00\x00\x04", 4);
  CHECK_THROWS_AS(decoded<Report>(header), ProtocolError);
}

}  // namespace
}  // namespace cordon
