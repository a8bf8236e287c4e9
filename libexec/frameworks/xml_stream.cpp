#include "frameworks/xml_stream.hpp"

#include <pugixml.hpp>

#include "frameworks/numbers.hpp"

namespace cordon {
namespace {

constexpr unsigned int decoding = pugi::parse_escapes | pugi::parse_fragment | pugi::parse_ws_pcdata;
constexpr std::size_t longest_entity = 10;

}  // namespace

std::string_view XmlTag::operator[](std::string_view attribute) const {
  for (const auto& [key, value] : attributes) {
    if (key == attribute) return value;
  }
  return {};
}

std::uint32_t XmlTag::number(std::string_view attribute) const { return value_of((*this)[attribute]); }

void XmlStream::feed(std::string_view bytes) {
  for (const char byte : bytes) {
    switch (state_) {
      case State::text: take_text(byte); break;
      case State::tag: take_tag(byte); break;
      case State::cdata: take_section(byte, "]]>"); break;
      case State::comment: take_section(byte, "-->"); break;
    }
  }
}

void XmlStream::flush() { deliver_text(token_.size()); }

void XmlStream::enter(State state) {
  state_ = state;
  quote_ = 0;
  token_.assign(state == State::tag ? "<" : "");
}

void XmlStream::take_text(char byte) {
  if (byte == '<') {
    flush();
    return enter(State::tag);
  }
  token_ += byte;
  if (token_.size() < longest_token) return;
  const std::size_t entity = token_.find('&', token_.size() - longest_entity);
  deliver_text(entity == std::string::npos ? token_.size() : entity);
}

void XmlStream::take_tag(char byte) {
  // `<` cannot occur inside a tag, even in a value, so the tag before it was cut short.
  if (byte == '<') return enter(State::tag);
  token_ += byte;
  if (quote_ != 0) {
    if (byte == quote_) quote_ = 0;
  } else if (byte == '"' || byte == '\'') {
    quote_ = byte;
  } else if (byte == '>') {
    deliver_tag();
    return enter(State::text);
  }
  if (token_ == "<![CDATA[") return enter(State::cdata);
  if (token_ == "<!--") return enter(State::comment);
  if (token_.size() > longest_token) enter(State::text);
}

void XmlStream::take_section(char byte, std::string_view ending) {
  token_ += byte;
  const bool ended = token_.ends_with(ending);
  if (ended || token_.size() >= longest_token) deliver_text(token_.size() - ending.size());
  if (ended) enter(State::text);
}

void XmlStream::deliver_text(std::size_t size) {
  if (state_ == State::tag || size == 0) return;
  const std::string_view text = std::string_view(token_).substr(0, size);
  if (state_ == State::text && text.find('&') != std::string_view::npos) {
    pugi::xml_document document;
    document.load_buffer(text.data(), text.size(), decoding, pugi::encoding_utf8);
    listener_.on_text(document.child_value());
  } else if (state_ != State::comment) {
    listener_.on_text(text);
  }
  token_.erase(0, size);
}

void XmlStream::deliver_tag() {
  if (token_.starts_with("</")) {
    return listener_.on_close(std::string_view(token_).substr(2, token_.find_first_of(" \t\r\n>") - 2));
  }
  const bool is_empty = token_.ends_with("/>");
  if (!is_empty) token_.insert(token_.size() - 1, "/");
  pugi::xml_document document;
  if (!document.load_buffer_inplace(token_.data(), token_.size(), pugi::parse_escapes, pugi::encoding_utf8)) return;
  const pugi::xml_node element = document.document_element();
  XmlTag tag{element.name()};
  for (const pugi::xml_attribute& attribute : element.attributes()) {
    tag.attributes.emplace_back(attribute.name(), attribute.value());
  }
  listener_.on_open(tag);
  if (is_empty) listener_.on_close(tag.name);
}

}  // namespace cordon
