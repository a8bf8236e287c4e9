// The factories that write the skeleton of a test, one for each framework.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

#include <algorithm>

#include "base/append.hpp"
#include "base/usage_error.hpp"
#include "generate/code/source_text.hpp"
#include "generate/config_text.hpp"
#include "generate/factory.hpp"
#include "isolation/descriptor.hpp"
#include "sources/programs.hpp"

namespace cordon {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view placeholder = "  // Replace this check with your own.\n";

// A request, with what every framework's text needs.
struct Skeleton {
  const FactoryRequest& request;
  std::string includes;  // a paragraph, or nothing
  bool fixture_exists;   // in one of the headers

  [[nodiscard]] bool needs_fixture() const { return !request.fixture.empty() && !fixture_exists; }
};

std::string identifier(const std::string& name, std::string_view role) {
  static const RE2 valid(R"([A-Za-z_]\w*)");
  if (RE2::FullMatch(name, valid) && !is_keyword(name)) return name;
  throw UsageError(fmt::format("'{}' cannot name {}; use letters, digits and _, and no C++ keyword", name, role));
}

std::string plain_fixture(const Skeleton& skeleton) {
  if (!skeleton.needs_fixture()) return {};
  return fmt::format("struct {0} {{\n  {0}() {{}}\n  ~{0}() {{}}\n}};\n\n", skeleton.request.fixture);
}

std::string gtest_source(const Skeleton& skeleton) {
  const FactoryRequest& request = skeleton.request;
  const std::size_t dot = request.name.find('.');
  const bool is_bare = dot == std::string::npos;
  const bool has_fixture = !request.fixture.empty();
  const std::string suite = is_bare && has_fixture ? request.fixture : request.name.substr(0, dot);
  const std::string name = is_bare && !has_fixture ? "Works" : request.name.substr(dot + 1);
  std::string text = framework_includes(TestFramework::gtest, request.has_main) + skeleton.includes;
  if (skeleton.needs_fixture()) {
    text += fmt::format(
        "class {} : public ::testing::Test {{\n protected:\n  void SetUp() override {{}}\n"
        "  void TearDown() override {{}}\n}};\n\n",
        request.fixture);
  }
  // GoogleTest names a suite after its fixture. The namespace keeps that from a class under test of the same name.
  const bool is_renamed = has_fixture && suite != request.fixture;
  if (is_renamed) text += fmt::format("namespace tests {{\n\nusing {} = {};\n\n", suite, request.fixture);
  text += fmt::format("{}({}, {}) {{\n{}  EXPECT_EQ(1 + 1, 2);\n}}\n", has_fixture ? "TEST_F" : "TEST",
                      identifier(suite, "a GoogleTest suite"), identifier(name, "a GoogleTest case"), placeholder);
  if (is_renamed) text += "\n}  // namespace tests\n";
  return text + (request.has_main ? framework_main(TestFramework::gtest) : "");
}

std::string catch2_source(const Skeleton& skeleton) {
  const FactoryRequest& request = skeleton.request;
  std::string arguments = string_literal(request.name);
  if (!request.tags.empty()) arguments += ", " + string_literal(fmt::format("[{}]", fmt::join(request.tags, "][")));
  return fmt::format("{}{}{}{}{}) {{\n{}  CHECK(1 + 1 == 2);\n}}\n{}",
                     framework_includes(TestFramework::catch2, request.has_main), skeleton.includes,
                     plain_fixture(skeleton),
                     request.fixture.empty() ? "TEST_CASE(" : fmt::format("TEST_CASE_METHOD({}, ", request.fixture),
                     arguments, placeholder, request.has_main ? framework_main(TestFramework::catch2) : "");
}

std::string doctest_source(const Skeleton& skeleton) {
  const FactoryRequest& request = skeleton.request;
  return fmt::format(
      "{}{}{}{}{}{}) {{\n{}  CHECK(1 + 1 == 2);\n}}\n", framework_includes(TestFramework::doctest, request.has_main),
      skeleton.includes, plain_fixture(skeleton),
      request.fixture.empty() ? "TEST_CASE(" : fmt::format("TEST_CASE_FIXTURE({}, ", request.fixture),
      string_literal(request.name),
      request.tags.empty() ? "" : fmt::format(" * doctest::test_suite({})", string_literal(request.tags.front())),
      placeholder);
}

std::string boost_source(const Skeleton& skeleton) {
  const FactoryRequest& request = skeleton.request;
  std::string text = request.has_main
                         ? "#define BOOST_TEST_MODULE tests\n#include <boost/test/included/unit_test.hpp>\n\n"
                         : "#include <boost/test/unit_test.hpp>\n\n";
  text += skeleton.includes + plain_fixture(skeleton);
  std::string name = request.name;
  std::string endings;
  for (std::size_t end = 0; (end = name.find_first_of("/.")) != std::string::npos; name.erase(0, end + 1)) {
    text += fmt::format("BOOST_AUTO_TEST_SUITE({})\n\n", identifier(name.substr(0, end), "a Boost.Test suite"));
    endings += "\nBOOST_AUTO_TEST_SUITE_END()\n";
  }
  std::string arguments = identifier(name, "a Boost.Test case");
  if (!request.fixture.empty()) arguments += ", " + request.fixture;
  for (const std::string& tag : request.tags)
    arguments +=
        fmt::format("{} *boost::unit_test::label({})", &tag == request.tags.data() ? "," : "", string_literal(tag));
  return text + fmt::format("BOOST_{}_TEST_CASE({}) {{\n{}  BOOST_TEST(1 + 1 == 2);\n}}\n{}",
                            request.fixture.empty() ? "AUTO" : "FIXTURE", arguments, placeholder, endings);
}

std::string cmocka_source(const Skeleton& skeleton) {
  const FactoryRequest& request = skeleton.request;
  std::string text = framework_includes(TestFramework::cmocka, true) + skeleton.includes;
  std::string entry = fmt::format("cmocka_unit_test({})", identifier(request.name, "a cmocka case"));
  if (!request.fixture.empty()) {
    for (const char* stage : {"setup", "teardown"})
      text +=
          fmt::format("static int {}_{}(void** state) {{\n  (void)state;\n  return 0;\n}}\n\n", request.fixture, stage);
    entry = fmt::format("cmocka_unit_test_setup_teardown({0}, {1}_setup, {1}_teardown)", request.name, request.fixture);
  }
  return text +
         fmt::format("static void {}(void** state) {{\n  (void)state;\n{}  assert_int_equal(1 + 1, 2);\n}}\n",
                     request.name, placeholder) +
         framework_main(TestFramework::cmocka, entry);
}

std::string main_with(const Skeleton& skeleton, std::string_view check) {
  const std::string& fixture = skeleton.request.fixture;
  return fmt::format("#include <cstdio>\n\n{}{}int main() {{\n{}{}  const bool passed = 1 + 1 == 2;\n{}}}\n",
                     skeleton.includes, plain_fixture(skeleton),
                     fixture.empty() ? "" : fmt::format("  [[maybe_unused]] {} fixture;\n", fixture), placeholder,
                     check);
}

std::string tap_source(const Skeleton& skeleton) {
  std::string description;
  for (const char byte : skeleton.request.name) description.append(byte == '#' || byte == '\\' ? "\\" : "") += byte;
  return main_with(skeleton, fmt::format("  std::printf(\"1..1\\n%s 1 - %s\\n\", passed ? \"ok\" : \"not ok\", {});\n",
                                         string_literal(description)));
}

std::string plain_source(const Skeleton& skeleton) {
  return main_with(
      skeleton, fmt::format("  if (!passed) std::fprintf(stderr, \"failed: %s\\n\", {});\n  return passed ? 0 : 1;\n",
                            string_literal(skeleton.request.name)));
}

struct Template {
  std::string_view framework;
  std::string (*source)(const Skeleton&);
  std::size_t most_tags;  // that the framework itself can hold
  bool can_share_main;
  std::string_view libraries;
  std::string_view extension = ".cpp";
};

void check_request(const FactoryRequest& request) {
  static const RE2 control(R"([\x00-\x1f\x7f])", RE2::Latin1);
  static const RE2 tag_form(R"([A-Za-z0-9][^\[\]\x00-\x20\x7f]*)", RE2::Latin1);
  if (request.name.empty()) throw UsageError("say what to call the test, as in `cordon new Parser.Empty`");
  if (RE2::PartialMatch(request.name, control)) throw UsageError("a test's name cannot hold a control character");
  if (!request.words.empty() || !request.inputs.empty() || request.timeout)
    throw UsageError("--inputs, --timeout and words after -- are not for a factory of source files");
  if (!request.fixture.empty()) identifier(request.fixture, "a fixture");
  for (const std::string& tag : request.tags) {
    if (RE2::FullMatch(tag, tag_form)) continue;
    throw UsageError(fmt::format("--tag: '{}' must start with a letter or digit, and hold no space or bracket", tag));
  }
}

Skeleton skeleton_of(const FactoryRequest& request, const fs::path& file) {
  Skeleton skeleton{request, {}, false};
  const RE2 declaration(R"((?:class|struct)\s+)" + request.fixture + R"(\s*(?:\{|:[^:]|final))", RE2::Latin1);
  for (const std::string& header : request.headers) {
    std::error_code missing;
    const bool exists = fs::is_regular_file(header, missing);
    skeleton.includes += include_line(header, file);
    skeleton.fixture_exists |= exists && RE2::PartialMatch(read_file(header).value_or(""), declaration);
  }
  if (!skeleton.includes.empty()) skeleton.includes += '\n';
  return skeleton;
}

std::vector<std::vector<std::string>> commands_to_try(const Template& form, const fs::path& file) {
  const std::string program = fs::path(file).replace_extension(form.framework == "tap" ? ".t" : "");
  std::vector<std::string> build = split_words(form.extension == ".c" ? "cc -g" : "c++ -std=c++17 -g");
  build.insert(build.end(), {file, "-o", program});
  append(build, split_words(std::string(form.libraries)));
  return {std::move(build), {"cordon", "run", program}};
}

FactoryOutput make_skeleton(const FactoryRequest& request, const Template& form) {
  check_request(request);
  if (!request.has_main && !form.can_share_main)
    throw UsageError(fmt::format("--no-main: a {} test is a whole program", form.framework));
  const std::string stem = snake_case(request.name);
  const fs::path file = request.file_or(stem + (stem.ends_with("_test") ? "" : "_test") + std::string(form.extension));
  std::string text = form.source(skeleton_of(request, file));
  FactoryOutput output{.advice = request.has_main ? "" : "Add it to the sources of a test program.\n"};
  if (request.tags.size() > form.most_tags) {
    const std::string line = "tags = " + toml_array(std::span(request.tags).subspan(form.most_tags));
    text.insert(0, fmt::format("// For this program's entry in cordon.toml: {}\n", line));
    output.advice += fmt::format("The source cannot hold these tags; add to its entry in cordon.toml:  {}\n", line);
  }
  output.files.push_back({file, std::move(text)});
  if (request.has_main && file.has_extension()) output.commands = commands_to_try(form, file);
  return output;
}

}  // namespace

FactoryOutput gtest_factory(const FactoryRequest& request) {
  return make_skeleton(request, {"gtest", gtest_source, 0, true, "-lgtest -pthread"});
}
FactoryOutput catch2_factory(const FactoryRequest& request) {
  return make_skeleton(request, {"catch2", catch2_source, SIZE_MAX, true});
}
FactoryOutput doctest_factory(const FactoryRequest& request) {
  return make_skeleton(request, {"doctest", doctest_source, 1, true});
}
FactoryOutput boost_factory(const FactoryRequest& request) {
  return make_skeleton(request, {"boost", boost_source, SIZE_MAX, true});
}
FactoryOutput cmocka_factory(const FactoryRequest& request) {
  return make_skeleton(request, {"cmocka", cmocka_source, 0, false, "-lcmocka", ".c"});
}
FactoryOutput tap_factory(const FactoryRequest& request) {
  return make_skeleton(request, {"tap", tap_source, 0, false});
}
FactoryOutput plain_factory(const FactoryRequest& request) {
  return make_skeleton(request, {"plain", plain_source, 0, false});
}

}  // namespace cordon
