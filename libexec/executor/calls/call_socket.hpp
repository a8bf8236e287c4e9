// The socket on which a test's processes make calls to cordon. It never blocks.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "isolation/descriptor.hpp"
#include "protocol/codec.hpp"
#include "protocol/rules.hpp"

namespace cordon {

struct IncomingCall {
  Ticket ticket = 0;
  pid_t sender = 0;
  std::uint32_t ancestors = 0;  // how many generations up the real caller may be
  Call call;                    // Misuse for bytes that are no call
  bool cut_short = false;       // the sender disconnected before it had sent all of it
};

struct Incoming {
  std::vector<Ticket> withdrawn;  // their senders disconnected before the answer
  std::vector<IncomingCall> calls;
};

class CallSocket {
 public:
  explicit CallSocket(std::filesystem::path path);

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  // Readable when `receive` has something to do.
  [[nodiscard]] int descriptor() const { return events_.get(); }
  // Makes the socket anew if a test has removed it.
  void repair();

  Incoming receive();
  void answer(Ticket ticket, const Reply& reply);
  void hang_up_all() { connections_.clear(); }

 private:
  struct Connection {
    Descriptor socket;
    pid_t sender = 0;
    Decoder<Call> decoder{call_size_limit};
    std::optional<std::uint32_t> ancestors;
    bool has_spoken = false;
    bool has_called = false;
    std::string unsent;
  };

  void accept_all(Incoming& incoming);
  // Both return whether the connection stays open.
  bool read_call(Ticket ticket, Connection& connection, Incoming& incoming);
  static bool send_rest(Connection& connection);
  void set_events(int operation, int descriptor, std::uint32_t events, Ticket ticket) const;

  std::filesystem::path path_;
  Descriptor events_;
  Descriptor listener_;
  std::map<Ticket, Connection> connections_;
  Ticket last_ticket_ = 0;
};

}  // namespace cordon
