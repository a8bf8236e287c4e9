#include "protocol/codec.hpp"

#include <capnp/message.h>
#include <capnp/serialize.h>
#include <endian.h>
#include <fmt/format.h>
#include <kj/io.h>

#include <algorithm>
#include <array>
#include <boost/mp11/algorithm.hpp>
#include <boost/pfr/core.hpp>
#include <cstring>
#include <type_traits>
#include <utility>

#include "client_messages.capnp.h"
#include "messages.capnp.h"
#include "protocol/client_messages.hpp"

namespace cordon {
namespace {

constexpr std::size_t header_size = message_marker.size() + sizeof(std::uint32_t);

template <typename T>
constexpr bool is_list = false;
template <typename T>
constexpr bool is_list<std::vector<T>> = true;

using Messages = boost::mp11::mp_list<Request, Report, Call, Reply, Order, Step>;
using WireRoots = boost::mp11::mp_list<wire::Request, wire::Report, wire::client::Call, wire::client::Reply,
                                       wire::client::Order, wire::client::Step>;
template <typename Message>
using WireRoot = boost::mp11::mp_at<WireRoots, boost::mp11::mp_find<Messages, Message>>;

// Copies between a type of the schema and its C++ counterpart, by name. schema_mapping.cmake lists the types.
template <typename Wire>
struct Mapping;

// The client messages are released API, so they go without the members that only an executor fills in.
template <typename Wire>
constexpr std::size_t executor_members =
    std::is_same_v<Wire, wire::Stack> ? 5 : std::is_same_v<Wire, wire::Failure> || std::is_same_v<Wire, wire::Frame>;

template <typename T>
constexpr std::size_t member_count() {
  if constexpr (requires(T value) { value.index(); }) {
    return std::variant_size_v<T>;
  } else {
    return boost::pfr::tuple_size_v<T>;
  }
}

template <typename Wire, typename T>
Wire scalar_for_wire(T value) {
  if constexpr (std::is_same_v<T, Duration>) {
    return scalar_for_wire<Wire, std::int64_t>(value.count());
  } else if constexpr (std::is_enum_v<T>) {
    return Mapping<Wire>::write(value);
  } else {
    static_assert(std::is_same_v<Wire, T>, "a field has another type in the schema");
    return value;
  }
}

template <typename Builder, typename T>
void write_value(Builder builder, const T& value) {
  if constexpr (std::is_same_v<T, std::string>) {
    std::copy(value.begin(), value.end(), builder.asChars().begin());
  } else if constexpr (is_list<T>) {
    for (unsigned index = 0; index < value.size(); ++index) {
      if constexpr (std::is_arithmetic_v<typename T::value_type>) {
        builder.set(index, value[index]);
      } else if constexpr (requires { value[index].size(); }) {
        write_value(builder.init(index, static_cast<unsigned>(value[index].size())), value[index]);
      } else {
        write_value(builder[index], value[index]);
      }
    }
  } else {
    Mapping<typename Builder::Builds>::copy(builder, value);
  }
}

template <typename Reader, typename T>
void read_value(Reader reader, T& value) {
  if constexpr (std::is_same_v<T, std::string>) {
    value.assign(reader.asChars().begin(), reader.asChars().end());
  } else if constexpr (std::is_enum_v<T>) {
    value = Mapping<Reader>::template read<T>(reader);
  } else if constexpr (std::is_arithmetic_v<Reader>) {
    value = T{reader};
  } else if constexpr (is_list<T>) {
    for (const auto element : reader) read_value(element, value.emplace_back());
  } else {
    Mapping<typename Reader::Reads>::copy(reader, value);
  }
}

// clang-format off
// NOLINTBEGIN(bugprone-macro-parentheses)
#define CORDON_STRUCT(Wire, count, fields) \
  template <> struct Mapping<Wire> { \
    template <typename T> static void copy([[maybe_unused]] auto message, [[maybe_unused]] T& value) { \
      static_assert(member_count<std::remove_const_t<T>>() == (count) + executor_members<Wire>, \
                    #Wire " and its C++ type have different numbers of fields"); \
      fields \
    } \
  };
// A const value is written to the message, and any other is read from it.
#define CORDON_FIELD(member, Name) \
  if constexpr (!std::is_const_v<T>) read_value(message.get##Name(), member); \
  else if constexpr (requires { message.init##Name(); }) write_value(message.init##Name(), member); \
  else if constexpr (requires { message.init##Name(0U); }) \
    write_value(message.init##Name(static_cast<unsigned>((member).size())), member); \
  else message.set##Name(scalar_for_wire<decltype(message.get##Name())>(member));
#define CORDON_ALTERNATIVE(ordinal, Name) \
  if constexpr (std::is_const_v<T>) { \
    if (const auto* const held = std::get_if<ordinal>(&value)) write_value(message.init##Name(), *held); \
  } else if (message.is##Name()) read_value(message.get##Name(), value.template emplace<ordinal>());
// -Wswitch finds an enumerator that the schema lacks. A value without a name is sent as one that readers refuse.
#define CORDON_ENUM(Enum, reads, writes) \
  template <> struct Mapping<Enum> { \
    using Wire = Enum; \
    template <typename T> static T read(Wire value) { \
      switch (value) { reads } \
      throw ProtocolError("an unknown enumerant"); \
    } \
    template <typename T> static Wire write(T value) { \
      switch (value) { writes } \
      return Wire{UINT16_MAX}; \
    } \
  };
#define CORDON_READ_AS(CONSTANT, name) case Wire::CONSTANT: return T::name;
#define CORDON_WRITE_AS(name, CONSTANT) case T::name: return Wire::CONSTANT;
// NOLINTEND(bugprone-macro-parentheses)
// clang-format on
#include "schema_mapping.inc"

template <typename Message>
void encode_message(const Message& message, std::string& bytes) {
  std::array<capnp::word, 256> first_segment{};
  capnp::MallocMessageBuilder builder(kj::arrayPtr(first_segment.data(), first_segment.size()));
  write_value(builder.initRoot<WireRoot<Message>>(), message);

  const std::size_t size = capnp::computeSerializedSizeInWords(builder) * sizeof(capnp::word);
  if (size > message_size_limit) {
    throw ProtocolError(fmt::format("a message of {} bytes is past the limit of {}", size, message_size_limit));
  }
  const std::uint32_t length = htole32(static_cast<std::uint32_t>(size));
  bytes.append(message_marker).append(reinterpret_cast<const char*>(&length), sizeof length).append(size, '\0');
  kj::ArrayOutputStream body(kj::arrayPtr(reinterpret_cast<capnp::byte*>(&bytes[bytes.size() - size]), size));
  capnp::writeMessage(body, builder);
}

template <typename Message>
Message decode_body(std::string_view body) {
  auto aligned = kj::heapArray<capnp::word>(body.size() / sizeof(capnp::word));
  std::memcpy(aligned.asBytes().begin(), body.data(), body.size());
  capnp::ReaderOptions options;
  options.traversalLimitInWords = 2 * aligned.size();  // a small message must not unfold into a huge one
  capnp::FlatArrayMessageReader reader(aligned, options);
  const auto root = reader.getRoot<WireRoot<Message>>();
  if (static_cast<unsigned>(root.which()) >= std::variant_size_v<Message>)
    throw ProtocolError("an unknown kind of message");
  Message message;
  read_value(root, message);
  return message;
}

}  // namespace

void encode(const Request& message, std::string& bytes) { encode_message(message, bytes); }
void encode(const Report& message, std::string& bytes) { encode_message(message, bytes); }
void encode(const Call& message, std::string& bytes) { encode_message(message, bytes); }
void encode(const Reply& message, std::string& bytes) { encode_message(message, bytes); }
void encode(const Order& message, std::string& bytes) { encode_message(message, bytes); }
void encode(const Step& message, std::string& bytes) { encode_message(message, bytes); }

template <typename Message>
void Decoder<Message>::feed(std::string_view bytes) {
  buffer_.erase(0, std::exchange(consumed_, 0));
  buffer_.append(bytes);
}

template <typename Message>
std::optional<Message> Decoder<Message>::next() {
  const std::string_view rest = std::string_view(buffer_).substr(consumed_);
  if (!message_marker.starts_with(rest.substr(0, message_marker.size())))
    throw ProtocolError("bytes that are no message");
  if (rest.size() < header_size) return std::nullopt;
  std::uint32_t length = 0;
  std::memcpy(&length, &rest[message_marker.size()], sizeof length);
  length = le32toh(length);
  if (length > size_limit_) {
    throw ProtocolError(fmt::format("a message of {} bytes, past the limit of {}", length, size_limit_));
  }
  if (length == 0 || length % sizeof(capnp::word) != 0) throw ProtocolError("a message of an impossible length");
  if (rest.size() < header_size + length) return std::nullopt;
  consumed_ += header_size + length;
  try {
    return decode_body<Message>(rest.substr(header_size, length));
  } catch (const kj::Exception& error) {
    throw ProtocolError(fmt::format("a malformed message ({})", error.getDescription().cStr()));
  }
}

template class Decoder<Request>;
template class Decoder<Report>;
template class Decoder<Call>;
template class Decoder<Reply>;
template class Decoder<Order>;
template class Decoder<Step>;

}  // namespace cordon
