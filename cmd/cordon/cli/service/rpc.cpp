#include "cli/service/rpc.hpp"

#include <fmt/format.h>
#include <strings.h>
#include <unistd.h>

#include <array>
#include <climits>

#include "isolation/descriptor.hpp"

namespace cordon::service {
namespace {

constexpr std::size_t longest_message = std::size_t{16} << 20;
constexpr int deepest_message = 32;

bool is_header(const std::string& line, std::string_view name) {
  return strncasecmp(line.c_str(), name.data(), name.size()) == 0;
}

bool is_deep(const Json& value, int depth = 0) {
  return value.is_structured() &&
         (depth == deepest_message ||
          std::any_of(value.begin(), value.end(), [&](const Json& part) { return is_deep(part, depth + 1); }));
}

}  // namespace

std::string dumped(const Json& value) { return value.dump(-1, ' ', false, Json::error_handler_t::replace); }

Json notification(const std::string& method, Json params) {
  return {{"jsonrpc", "2.0"}, {"method", method}, {"params", std::move(params)}};
}

Json success(Json result) { return {{"jsonrpc", "2.0"}, {"result", std::move(result)}}; }

Json failure(const RpcError& error) {
  return {{"jsonrpc", "2.0"},
          {"id", nullptr},
          {"error", {{"code", static_cast<int>(error.code)}, {"message", error.what()}}}};
}

bool RpcPipes::receive() {
  std::array<char, 65536> block;
  const ssize_t size = retry_interrupted([&] { return read(STDIN_FILENO, block.data(), block.size()); });
  size > 0 ? buffer_.append(block.data(), static_cast<std::size_t>(size)) : buffer_.append(1, '\n');
  return size > 0;
}

std::optional<std::string> RpcPipes::next_text() {
  const auto take = [&](std::size_t size) {
    std::string text = buffer_.substr(0, size);
    buffer_.erase(0, size);
    return text;
  };
  const auto too_long = [] { return RpcError(RpcError::Code::invalid_request, "a message may have 16 MiB at most"); };
  for (;;) {
    to_skip_ -= take(to_skip_).size();
    if (length_ && !is_in_headers_) {
      if (*length_ <= longest_message)
        return buffer_.size() < *length_ ? std::nullopt : std::optional(take(*std::exchange(length_, {})));
      to_skip_ = *std::exchange(length_, {});
      throw too_long();
    }
    const std::size_t end = buffer_.find('\n');
    if (end == std::string::npos) {
      if (buffer_.size() <= longest_message) return std::nullopt;
      buffer_.clear();
      if (!std::exchange(skips_line_, true)) throw too_long();
      continue;
    }
    const std::string line = take(end + 1);
    if (std::exchange(skips_line_, false)) continue;
    if (constexpr std::string_view name = "Content-Length:"; is_header(line, name)) {
      length_ = std::strtoull(&line[name.size()], nullptr, 10);
      is_in_headers_ = has_headers_ = true;
    } else if (line.find_first_not_of(" \t\r\n") == std::string::npos) {
      is_in_headers_ = false;
    } else if (!is_in_headers_ && !is_header(line, "Content-Type:")) {
      has_headers_ = false;
      return line;
    }
  }
}

std::optional<Json> RpcPipes::next() {
  const std::optional<std::string> text = next_text();
  if (!text) return std::nullopt;
  try {
    Json message = Json::parse(*text);
    if (is_deep(message)) throw RpcError(RpcError::Code::invalid_request, "a message may nest 32 deep at most");
    return std::optional<Json>(std::in_place, std::move(message));
  } catch (const Json::exception& error) {
    throw RpcError(RpcError::Code::parse, error.what());
  }
}

void RpcPipes::send(const Json& message) {
  const std::string text = dumped(message);
  unsent_ += has_headers_ ? fmt::format("Content-Length: {}\r\n\r\n{}", text.size(), text) : text + '\n';
}

void RpcPipes::write_some() {
  const std::string_view part = std::string_view(unsent_).substr(sent_, PIPE_BUF);
  const ssize_t size = retry_interrupted([&] { return write(STDOUT_FILENO, part.data(), part.size()); });
  if (size < 0 && errno == EAGAIN) return;
  sent_ = size < 0 ? unsent_.size() : sent_ + static_cast<std::size_t>(size);
  if (sent_ > unsent_.size() / 2) unsent_.erase(0, std::exchange(sent_, 0));
}

}  // namespace cordon::service
