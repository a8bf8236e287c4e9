#include "cli/source_options.hpp"

#include "base/append.hpp"
#include "sources/programs.hpp"

namespace cordon {

void add_source_options(Syntax& syntax, FactoryRequest& request) {
  syntax.each("--header", "FILE", "A header that the test includes; may be repeated", request.headers);
  syntax.choice<TestFramework>("--framework", "For the test (default: gtest)", request.framework,
                               {{"gtest", TestFramework::gtest},
                                {"catch2", TestFramework::catch2},
                                {"doctest", TestFramework::doctest},
                                {"cmocka", TestFramework::cmocka}});
  syntax.action("--no-main", "For a program that has its main already", [&] { request.has_main = false; });
  syntax.string("--compiler", "COMMAND", "The compiler that builds the test", request.compiler.compiler);
  syntax
      .text("--flags", "WORDS", "More flags for compiling and linking it, as in --flags='-Iinclude -lz'",
            [&](const std::string& words) { append(request.compiler.flags, split_words(words)); })
      .count = Syntax::Option::Count::each;
  syntax.string("--compile-commands", "PATH", "The compile_commands.json to take flags from",
                request.compiler.compile_commands);
}

}  // namespace cordon
