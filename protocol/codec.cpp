#include "protocol/codec.hpp"

#include <capnp/dynamic.h>
#include <capnp/message.h>
#include <capnp/serialize.h>
#include <endian.h>
#include <fmt/format.h>
#include <kj/io.h>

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

// Plain structs and the schema's structs are matched field by field, in order.
template <typename T>
void write_struct(capnp::DynamicStruct::Builder builder, const T& value);

// `place` is a field of a struct, or an index of a list.
template <typename Builder, typename Place, typename T>
void write_value(Builder builder, Place place, const T& value) {
  if constexpr (std::is_same_v<T, std::string>) {
    builder.set(place, capnp::Data::Reader(reinterpret_cast<const capnp::byte*>(value.data()), value.size()));
  } else if constexpr (std::is_same_v<T, Duration>) {
    builder.set(place, value.count());
  } else if constexpr (std::is_enum_v<T>) {
    builder.set(place, capnp::DynamicEnum(place.getType().asEnum(), static_cast<std::uint16_t>(value)));
  } else if constexpr (std::is_arithmetic_v<T>) {
    builder.set(place, value);
  } else if constexpr (is_list<T>) {
    auto list = builder.init(place, static_cast<unsigned>(value.size())).template as<capnp::DynamicList>();
    for (unsigned index = 0; index < value.size(); ++index) write_value(list, index, value[index]);
  } else if constexpr (std::is_same_v<Place, unsigned>) {
    write_struct(builder[place].template as<capnp::DynamicStruct>(), value);
  } else {
    write_struct(builder.init(place).template as<capnp::DynamicStruct>(), value);
  }
}

template <typename T>
void write_struct(capnp::DynamicStruct::Builder builder, const T& value) {
  const auto fields = builder.getSchema().getFields();
  if (fields.size() != boost::pfr::tuple_size_v<T>) throw std::logic_error("messages.capnp and messages.hpp differ");
  unsigned index = 0;
  boost::pfr::for_each_field(value, [&](const auto& member) { write_value(builder, fields[index++], member); });
}

template <typename T>
void read_value(const capnp::DynamicValue::Reader& reader, T& value) {
  if constexpr (std::is_same_v<T, std::string>) {
    const auto bytes = reader.as<capnp::Data>().asChars();
    value.assign(bytes.begin(), bytes.end());
  } else if constexpr (std::is_same_v<T, Duration>) {
    value = Duration(reader.as<std::int64_t>());
  } else if constexpr (std::is_enum_v<T>) {
    const auto choice = reader.as<capnp::DynamicEnum>();
    if (choice.getRaw() >= choice.getSchema().getEnumerants().size()) throw ProtocolError("an unknown enumerant");
    value = static_cast<T>(choice.getRaw());
  } else if constexpr (std::is_arithmetic_v<T>) {
    value = reader.as<T>();
  } else if constexpr (is_list<T>) {
    for (const auto element : reader.as<capnp::DynamicList>()) read_value(element, value.emplace_back());
  } else {
    const auto source = reader.as<capnp::DynamicStruct>();
    const auto fields = source.getSchema().getFields();
    unsigned index = 0;
    boost::pfr::for_each_field(value, [&](auto& member) { read_value(source.get(fields[index++]), member); });
  }
}

template <typename Message>
void encode_message(const Message& message, std::string& bytes) {
  std::array<capnp::word, 256> first_segment{};
  capnp::MallocMessageBuilder builder(kj::arrayPtr(first_segment.data(), first_segment.size()));
  auto root = builder.initRoot<capnp::DynamicStruct>(capnp::Schema::from<WireRoot<Message>>());
  const auto field = root.getSchema().getFields()[static_cast<unsigned>(message.index())];
  std::visit([&](const auto& alternative) { write_value(root, field, alternative); }, message);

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
  const auto which = static_cast<unsigned>(root.which());
  if (which >= std::variant_size_v<Message>) throw ProtocolError("an unknown kind of message");
  const auto dynamic = capnp::toDynamic(root);
  Message message;
  boost::mp11::mp_with_index<std::variant_size_v<Message>>(which, [&](auto index) {
    read_value(dynamic.get(dynamic.getSchema().getFields()[which]), message.template emplace<decltype(index)::value>());
  });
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
