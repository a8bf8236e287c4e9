#include "frameworks/xml_stream.hpp"

#include "support/catch.hpp"
#include "support/recording_log.hpp"

namespace cordon::testing {
namespace {

// Writes what it hears as "(name key=value)text(/name)".
struct Echo final : XmlListener {
  void on_open(const XmlTag& tag) override {
    heard += "(" + tag.name;
    for (const auto& [key, value] : tag.attributes) heard.append(" ").append(key).append("=").append(value);
    heard += ")";
  }
  void on_text(std::string_view text) override { heard += text; }
  void on_close(std::string_view name) override { heard.append("(/").append(name).append(")"); }

  std::string heard;
};

std::string heard_from(std::string_view xml, unsigned seed = 1) {
  Echo echo;
  XmlStream stream(echo);
  std::mt19937 random(seed);
  in_pieces(xml, random, [&](std::string_view piece) { stream.feed(piece); });
  stream.flush();
  return echo.heard;
}

TEST_CASE("XML reads the same wherever it is cut") {
  for (unsigned seed = 0; seed < 50; ++seed) {
    CHECK(heard_from("<?xml version=\"1.0\"?><a n=\"x>&lt;\n\xff\" m='\"'><!-- <c> --> 1 &amp; 2<b/>"
                     "<![CDATA[<&amp;]]]></a>",
                     seed) == "(a n=x><\n\xff m=\") 1 & 2(b)(/b)<&amp;](/a)");
  }
}

TEST_CASE("a broken tag is dropped, and the next one is read") {
  CHECK(heard_from("<a n=\"cut<b>text<c d></e><f g=\"") == "(b)text(/e)");
}

TEST_CASE("text past the limit loses nothing, and a tag past it is not delivered") {
  const std::string filler(XmlStream::longest_token - 2, 'x');
  CHECK((heard_from(filler + "&amp;y") == filler + "&y"));
  CHECK((heard_from("<![CDATA[" + filler + "]]>z") == filler + "z"));
  CHECK(heard_from("<a n=\"" + filler + "\"><b>").find("(a") == std::string::npos);
}

}  // namespace
}  // namespace cordon::testing
