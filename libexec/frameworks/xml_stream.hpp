// Reads XML while it is being written. It arrives in pieces, and may be unfinished or ill-formed.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace cordon {

struct XmlTag {
  std::string name;
  std::vector<std::pair<std::string, std::string>> attributes;  // decoded, with tabs and newlines as written

  // Empty when absent.
  [[nodiscard]] std::string_view operator[](std::string_view attribute) const;
  // Zero when absent, or not a number.
  [[nodiscard]] std::uint32_t number(std::string_view attribute) const;
  // "file:line", from the attributes that Catch2 and doctest give a case or an assertion.
  [[nodiscard]] std::string place() const {
    return std::string((*this)["filename"]) + ":" + std::to_string(number("line"));
  }
};

// Nothing checks that tags nest or match. <Empty/> is an opening tag and then a closing one.
class XmlListener {
 public:
  virtual ~XmlListener() = default;
  virtual void on_open(const XmlTag& tag) = 0;
  // Decoded text or CDATA, with the white space between tags. One stretch of it may come in several pieces.
  virtual void on_text(std::string_view /*text*/) {}
  virtual void on_close(std::string_view /*name*/) {}
};

// Passes over comments, declarations and tags that do not parse.
class XmlStream {
 public:
  // A longer tag is dropped, and longer text is delivered in pieces.
  static constexpr std::size_t longest_token = std::size_t{1} << 20;

  explicit XmlStream(XmlListener& listener) : listener_(listener) {}

  void feed(std::string_view bytes);
  // At the end of the input, delivers text that no tag has followed.
  void flush();

 private:
  enum class State : std::uint8_t { text, tag, cdata, comment };

  void take_text(char byte);
  void take_tag(char byte);
  void take_section(char byte, std::string_view ending);
  void deliver_text(std::size_t size);
  void deliver_tag();
  void enter(State state);

  XmlListener& listener_;
  State state_ = State::text;
  char quote_ = 0;  // that opened the attribute value being read
  std::string token_;
};

}  // namespace cordon
