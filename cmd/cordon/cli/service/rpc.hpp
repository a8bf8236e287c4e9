// JSON-RPC 2.0 on standard input and output: a message a line, or each after a Content-Length header.
#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <stdexcept>
#include <string>

namespace cordon::service {

using Json = nlohmann::json;

struct RpcError : std::runtime_error {
  enum class Code : std::int16_t {
    parse = -32700,
    invalid_request = -32600,
    unknown_method = -32601,
    invalid_params = -32602,
    internal = -32603,
    refused = -32000,
    busy = -32001,
  };

  RpcError(Code kind, const std::string& text) : std::runtime_error(text), code(kind) {}
  Code code;
};

std::string dumped(const Json& value);
Json notification(const std::string& method, Json params);
Json success(Json result);
Json failure(const RpcError& error);

class RpcPipes {
 public:
  // Reads once. False at the end of the input.
  bool receive();
  // Nothing until a whole message has come. Throws RpcError for one that cannot be read, and goes on after it.
  std::optional<Json> next();
  // In the framing that the client last used.
  void send(const Json& message);
  // Messages wait here, since a client that reads slowly must not hold up the tests. Writes once, without waiting
  // if the output is ready.
  void write_some();
  [[nodiscard]] bool has_unsent() const { return sent_ < unsent_.size(); }

 private:
  std::optional<std::string> next_text();

  std::string buffer_;
  std::string unsent_;
  std::size_t sent_ = 0;
  std::optional<std::size_t> length_;  // from a header
  std::size_t to_skip_ = 0;            // of a message that is too long
  bool skips_line_ = false;
  bool is_in_headers_ = false;
  bool has_headers_ = false;
};

}  // namespace cordon::service
