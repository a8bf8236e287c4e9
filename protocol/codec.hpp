// Messages as bytes on a pipe: a marker, a length, then one Cap'n Proto message.
#pragma once

#include <cstddef>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

#include "protocol/messages.hpp"

namespace cordon {

inline constexpr std::string_view message_marker = "cdn\x01";
inline constexpr std::size_t message_size_limit = std::size_t{64} << 20;

class ProtocolError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Both append to `bytes`, and throw ProtocolError if the message exceeds the size limit.
void encode(const Request& message, std::string& bytes);
void encode(const Report& message, std::string& bytes);

// Message is Request, Report or one of the variants in client_messages.hpp.
template <typename Message>
class Decoder {
 public:
  Decoder() = default;
  explicit Decoder(std::size_t size_limit) : size_limit_(size_limit) {}

  void feed(std::string_view bytes);
  // Returns nothing until a whole message has arrived. Throws ProtocolError as soon as the bytes cannot be a message.
  std::optional<Message> next();

 private:
  std::size_t size_limit_ = message_size_limit;
  std::string buffer_;
  std::size_t consumed_ = 0;
};

}  // namespace cordon
