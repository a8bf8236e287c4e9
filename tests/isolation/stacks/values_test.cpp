// The values in frames, from every kind of build, against what the program holds and against gdb.
#include <map>
#include <regex>
#include <sstream>

#include "isolation/stacks/stack_reader.hpp"
#include "isolation/stacks/values/declarations.hpp"
#include "protocol/frames.hpp"
#include "protocol/short_names.hpp"
#include "support/catch.hpp"
#include "support/command.hpp"
#include "traced_subject.hpp"

namespace cordon {
namespace {

using Values = std::map<std::string, std::string>;

const std::vector<std::string> value_builds{VALUE_BUILDS};

std::vector<Frame> frames_with_values(const std::string& build, const std::string& crash) {
  static StackReader reader;
  reader.set_values(true);
  TracedSubject subject(built_subject("values-" + build), {crash});
  return reader.read(std::vector{StoppedThread{subject.run_to_signal()}}).at(0).frames;
}

// Of the innermost frame of that function. Addresses differ from run to run, and become "@".
Values values_in(const std::vector<Frame>& frames, const std::string& function) {
  static const std::regex address("0x[0-9a-f]{6,}");
  const auto frame =
      std::ranges::find_if(frames, [&](const Frame& one) { return plain_name(one.function).ends_with(function); });
  REQUIRE(frame != frames.end());
  Values values;
  for (const Variable& variable : frame->values)
    values[variable.name] = std::regex_replace(variable.value, address, "@");
  return values;
}

// An optimised build may have lost those that are `at_risk`, but no build may give another value.
void check_values(const std::string& build, Values found, const Values& expected, Phrases at_risk = {}) {
  for (const auto& [name, value] : expected) {
    INFO(build << ": " << name);
    if (!build.starts_with("O2") || !is_any(name, at_risk) || found[name] != "<optimised out>")
      CHECK(found[name] == value);
    found.erase(name);
  }
  CHECK(found == Values());
}

TEST_CASE("arguments and declared locals of plain types have their values") {
  const std::string build = GENERATE(from_range(value_builds));
  check_values(build, values_in(frames_with_values(build, "plain"), "plain"),
               {{"number", "12"},
                {"region", "Region::north"},
                {"coupon", R"("WINTER")"},
                {"order", R"({tag = 7, quantity = 42, item = "a teapot of unusual size"})"},
                {"steps", "{7, 8, 9}"},
                {"yes", "true"},
                {"letter", "'x'"},
                {"byte", "200"},
                {"negative", "-5000000000"},
                {"tenth", "0.1"},
                {"unnamed", "Region(5)"},
                {"colour", "green"},
                {"grid", "{{1, 2}, {3, 4}}"},
                {"buffer", R"("a\t\"b\"")"},
                {"flags", "{low = 5, negative = -3, on = true}"},
                {"absent", "nullptr"},
                {"calls", "4"}},
               {"number", "steps"});
}

TEST_CASE("the standard library's classes show what they hold") {
  const std::string build = GENERATE(from_range(value_builds));
  const std::vector<Frame> frames = frames_with_values(build, "library");
  // Before the ABI of C++11, a list does not know its size.
  const bool is_old_abi = build == "O2-dwarf4-apart";
  check_values(build, values_in(frames, "library"),
               {{"brief", R"("tea")"},
                {"lengthy", '"' + std::string(200, 'x') + "\"... (length 300)"},
                {"wide", "\"t\u00e9\""},
                {"view", R"("pot")"},
                {"words", R"({"a", "b"})"},
                {"many", "{1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, ... 980 more}"},
                {"bits", "{size = 70}"},
                {"bytes", "{1, 255}"},
                {"array", "{1, -2, 3}"},
                {"part", "{-2, 3}"},
                {"whole", "{1, -2, 3}"},
                {"pair", R"({first = 1, second = "one"})"},
                {"some", "5"},
                {"none", "nullopt"},
                {"unique", "@ -> 8"},
                {"shared", R"(@ -> "mine")"},
                {"empty", "nullptr"},
                {"map", "{size = 2}"},
                {"set", "{size = 3}"},
                {"list", is_old_abi ? "{...}" : "{size = 4}"},
                {"deque", "{size = 500}"},
                {"chain", "{size = 6}"},
                {"atomic", "9"}});
  const Variable& words = frames.at(1).values.at(4);
  CHECK((words.kind == Variable::Kind::local && words.type == "const std::vector<std::string>"));
}

TEST_CASE("cycles, wild pointers and smashed objects are shown as what they are") {
  const std::string build = GENERATE(from_range(value_builds));
  Values values = values_in(frames_with_values(build, "garbage"), "garbage");
  CHECK(is_any(values.extract("overwritten").mapped(), {"<invalid>", "<unreadable>"}));
  CHECK(values.extract("either").mapped().ends_with(", text = @}"));
  check_values(build, values,
               {{"ring", "{number = 1, next = @ -> {number = 1, next = @ -> {number = 1, next = @}}}"},
                {"wild", "0x10 <unreadable>"},
                {"wild_text", "0x10 <unreadable>"},
                {"smashed", "<invalid>"}});
}

TEST_CASE("values come from inlined frames, registers and callers") {
  const std::string build = GENERATE(from_range(value_builds));
  const std::vector<Frame> frames = frames_with_values(build, "inlined");
  check_values(build, values_in(frames, "scaled"), {{"this", "@ -> {cents = 250}"}, {"factor", "3"}, {"rate", "1.25"}},
               {"this", "factor", "rate"});
  check_values(build, values_in(frames, "total"), {{"this", "@ -> {cents = 250}"}, {"count", "2"}, {"rate", "1.25"}},
               {"this"});
  check_values(build, values_in(frames_with_values(build, "forgets"), "forgets"), {{"spent", "22"}, {"kept", "32"}},
               {"spent", "kept"});
  check_values(build, values_in(frames_with_values(build, "passes"), "passes_on"), {{"given", "42"}});
  check_values(build, values_in(frames_with_values(build, "loops"), "loops"), {{"count", "5"}, {"index", "2"}},
               {"count", "index"});
}

TEST_CASE("a local is left out if a jump may have skipped it, or it is declared in another file") {
  const std::string build = GENERATE(from_range(value_builds));
  check_values(build, values_in(frames_with_values(build, "jumps"), "jumps"), {{"early", "2"}}, {"early"});
  CHECK(values_in(frames_with_values(build, "generated"), "generated").empty());
}

TEST_CASE("an argument that a prologue has not yet stored is left out") {
  const std::string build = GENERATE(from_range(value_builds));
  const std::vector<Frame> frames = frames_with_values(build, "descends");
  std::size_t shown = 0;
  for (const Frame& frame : frames) {
    for (const Variable& variable : frame.values) {
      if (variable.name != "same" || variable.value == "<optimised out>") continue;
      CHECK(variable.value == "77");
      ++shown;
    }
  }
  CHECK((shown > 0 || build.starts_with("O2")));
}

TEST_CASE("every number that gdb shows too is the same") {
  const std::string build = GENERATE(from_range(value_builds));
  CAPTURE(build);
  std::size_t compared = 0;
  for (const auto& [crash, function] : {std::pair{"plain", "plain"}, {"inlined", "scaled"}, {"forgets", "forgets"}}) {
    const std::vector<Frame> frames = frames_with_values(build, crash);
    const std::string frame = std::string_view(crash) == "inlined" ? "frame 0" : "frame 1";
    const testing::Finished gdb = testing::Workspace().execute(
        {"gdb", "-nx", "-batch", "-iex", "set debug-file-directory", "-ex", "run", "-ex", frame, "-ex", "info args",
         "-ex", "info locals", "--args", built_subject("values-" + build), crash});
    Values ours = values_in(frames, function);
    std::istringstream lines(gdb.out);
    static const std::regex number(R"((\w+) = (-?\d+(\.\d{1,3})?)( '.*')?)");
    for (std::string line; std::getline(lines, line);) {
      std::smatch match;
      if (!std::regex_match(line, match, number) || !ours.contains(match[1]) ||
          !std::regex_match("x = " + ours[match[1]], number))
        continue;
      CHECK(ours[match[1]] == match[2]);
      ++compared;
    }
  }
  CHECK(compared >= 4);
}

TEST_CASE("a local counts from the end of its declaration") {
  // The @ is where the function stands.
  const auto is_declared = [](std::string source, std::vector<SourceName> labels = {}, std::uint64_t line = 1) {
    const std::size_t place = source.find('@');
    const std::string before = source.substr(0, place);
    source.erase(place, 1);
    return is_past_declaration({source, 1, std::move(labels)}, {"x", line},
                               {"", static_cast<std::uint32_t>(1 + std::ranges::count(before, '\n')),
                                static_cast<std::uint32_t>(place - before.rfind('\n'))});
  };
  for (const char* source :
       {"int x = 1; @f();", "int x = 1;\r\n@f();", "for (int x : xs) @f();", "auto [x, y] = f();\n@g();",
        "DECLARE_IT;\n@f();", "int x = 1; @f(x);", "int x = 1; switch (y) { case 1: @f(); }", "int x = 1; { A a; @}"}) {
    CHECK(is_declared(source));
  }
  for (const char* source :
       {"int x = @f();", "int x = f(\";\", // ;\n@g());", "for (int x : @xs) f();", "@f(); int x = 1;",
        "auto x = [] { g(); }(\n@f());", "int (*x)(int) = @f();", "auto [x, y] = @f();", "p.x = 1; int x = @f();",
        "int x = 1;\ncase 2: @f();", "int x = 1;\n@}"}) {
    CHECK_FALSE(is_declared(source));
  }
  CHECK(is_declared("f();\nint x = 1;\ngoto out;\nout: @f();", {{"out", 4}}, 2));
  CHECK_FALSE(is_declared("goto out;\nint x = 1;\ngoto out;\nout: @f();", {{"out", 4}}, 2));
  CHECK_FALSE(is_declared("TRY(f());\nint x = 1;\nf();\nout: @f();", {{"out", 4}}, 2));
}

TEST_CASE("names are shortened to what people write") {
  const std::string text = "std::__cxx11::basic_string<char, std::char_traits<char>, std::allocator<char> >";
  const Values names{
      {"f[abi:cxx11](" + text + " const&)", "f(std::string const&)"},
      {"std::map<" + text + ", int, std::less<" + text + " >, std::allocator<std::pair<" + text + " const, int> > >",
       "std::map<std::string, int>"},
      {"std::__1::unique_ptr<A, std::__1::default_delete<A> >", "std::unique_ptr<A>"},
      {"operator<<(std::basic_ostream<wchar_t, std::char_traits<wchar_t> >&, A<1>)",
       "operator<<(std::wostream&, A<1>)"},
      {"bool A::operator< <int>(std::function<void (int, B<int>)>)",
       "bool A::operator< <int>(std::function<void (int, B<int>)>)"},
      {"std::set<int, std::greater<int>, std::allocator<int> >", "std::set<int, std::greater<int>>"},
      {"std::vector<int, Pool<int> >", "std::vector<int, Pool<int>>"},
      {"Own<int, std::allocator<int> >::operator->()", "Own<int, std::allocator<int>>::operator->()"},
      {"std::pair<int, std::less<int> >", "std::pair<int, std::less<int>>"}};
  for (const auto& [name, shortened] : names) CHECK(short_name(name) == shortened);
  CHECK(without_parameters("A::f(void (*)(int)) const") == "A::f");
  CHECK(without_parameters("f()::{lambda(int)#1}::operator()(int) const") == "f()::{lambda(int)#1}::operator()");
  CHECK(without_parameters("{lambda}::operator()") == "{lambda}::operator()");
  CHECK(without_parameters("(anonymous namespace)::f") == "(anonymous namespace)::f");
}

}  // namespace
}  // namespace cordon
