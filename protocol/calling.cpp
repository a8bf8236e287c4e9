#include "protocol/calling.hpp"

#include <fmt/format.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <system_error>

#include "protocol/call_log.hpp"
#include "protocol/codec.hpp"

namespace cordon {
namespace {

class ExecutorSocket {
 public:
  ExecutorSocket() : socket_(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)) {}
  ExecutorSocket(const ExecutorSocket&) = delete;
  ExecutorSocket& operator=(const ExecutorSocket&) = delete;
  ~ExecutorSocket() { close(socket_); }

  void open(std::string_view path) const {
    sockaddr_un address{AF_UNIX};
    path.copy(address.sun_path, sizeof address.sun_path - 1);
    if (socket_ < 0 ||
        TEMP_FAILURE_RETRY(connect(socket_, reinterpret_cast<sockaddr*>(&address), sizeof address)) != 0) {
      const int error = errno;
      throw std::system_error(error, std::generic_category(), fmt::format("cannot reach cordon at {}", path));
    }
  }

  // Errors are ignored here, since read_reply then finds the socket closed.
  void send_all(std::string_view bytes) const {
    while (!bytes.empty()) {
      const ssize_t sent = TEMP_FAILURE_RETRY(send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL));
      if (sent < 0) return;
      bytes.remove_prefix(static_cast<std::size_t>(sent));
    }
  }

  [[nodiscard]] Reply read_reply() const {
    Decoder<Reply> decoder;
    std::array<char, 4096> block;
    for (ssize_t size = 0; (size = TEMP_FAILURE_RETRY(recv(socket_, block.data(), block.size(), 0))) > 0;) {
      decoder.feed({block.data(), static_cast<std::size_t>(size)});
      if (auto answer = decoder.next()) return std::move(*answer);
    }
    return reply::Refused{"the test is over"};
  }

 private:
  int socket_;
};

std::string encoded_within_limit(const Call& call) {
  std::string bytes;
  try {
    encode(call, bytes);
    if (bytes.size() <= call_size_limit) return bytes;
  } catch (const ProtocolError&) {
    // It also exceeds the limit for any message.
  }
  bytes.clear();
  encode(Call(call::Misuse{fmt::format("a message past the limit of {} bytes", call_size_limit)}), bytes);
  return bytes;
}

}  // namespace

bool is_inside_test() { return std::getenv(socket_variable) != nullptr || std::getenv(call_log_variable) != nullptr; }

std::string place_call(const Call& call, std::span<const Pid> ancestors) {
  const std::string request = encoded_within_limit(call);
  const char* const path = std::getenv(socket_variable);
  if (path == nullptr) return call_through_log(request, ancestors);
  std::string preface;
  if (!ancestors.empty()) encode(Call(call::OnBehalf{static_cast<std::uint32_t>(ancestors.size())}), preface);
  const ExecutorSocket executor;
  executor.open(path);
  executor.send_all(preface + request);
  Reply answer = executor.read_reply();
  if (const auto* const refusal = std::get_if<reply::Refused>(&answer)) {
    throw std::runtime_error("the call was refused: " + refusal->why);
  }
  return std::move(std::get<reply::Acknowledged>(answer).value);
}

}  // namespace cordon
