// The body of a message, as an executor or a test sends it.
#include <endian.h>

#include "fuzz/target.hpp"
#include "protocol/client_messages.hpp"
#include "protocol/codec.hpp"

namespace cordon::fuzz {
namespace {

template <typename Message>
void decode(std::string_view body) {
  const std::uint32_t length = htole32(static_cast<std::uint32_t>(body.size()));
  Decoder<Message> decoder;
  decoder.feed(message_marker);
  decoder.feed({reinterpret_cast<const char*>(&length), sizeof length});
  decoder.feed(body);
  try {
    require(decoder.next().has_value(), "a whole message is decoded or refused");
  } catch (const ProtocolError&) {
    // A refusal is a right answer.
  }
}

const Target message_target("message", [](std::string_view input) {
  const std::string_view words = input.substr(0, input.size() / 8 * 8);
  decode<Report>(words);
  decode<Call>(words);
  decode<Step>(words);
});

}  // namespace
}  // namespace cordon::fuzz
