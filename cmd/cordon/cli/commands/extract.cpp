// cordon extract: a reproducer or a unit test for a fault, or unit tests of a function's calls.
#include <fmt/format.h>

#include "base/print.hpp"
#include "base/quantities.hpp"
#include "base/shell.hpp"
#include "base/text.hpp"
#include "base/usage_error.hpp"
#include "cli/shared_options.hpp"
#include "cli/source_options.hpp"
#include "cli/verbs.hpp"
#include "report/case_text.hpp"
#include "workflow/debugger.hpp"
#include "workflow/fault_finder.hpp"
#include "workflow/folder_change.hpp"

namespace cordon {
namespace {

class ExtractVerb {
 public:
  bool parse(const Invocation& invocation) {
    Syntax syntax;
    add_case_choice(syntax, choice_).required = false;
    syntax.string("-o,--output", "PATH", "The reproducer's folder (default: reproducer-BUCKET), or the test's file",
                  request_.location);
    syntax.text("--timeout", "TIME", "For each run (default: the case's own, or 5m)",
                [&](const std::string& text) { request_.timeout = parse_duration(text); });
    syntax.flag("--force", "Replace files that exist", replaces_);
    syntax.group("A unit test");
    syntax.flag("--test", "Write a test that calls the faulting function with the arguments that it had", writes_test_);
    syntax.string("--at", "FUNCTION", "Write tests of this function's calls and their results instead",
                  extraction_.breakpoint);
    syntax.text("--max-calls", "N", "The most distinct calls that --at records (default: 20)",
                [&](const std::string& text) { extraction_.most_calls = number_in(text, 1, 1000); });
    add_source_options(syntax, request_);
    syntax.footer("Without a CASE, the words after -- are the command. With one, they go to its program.");
    if (!syntax.parse(invocation)) return false;
    if (choice_.text.empty() && choice_.program_arguments.empty())
      throw UsageError("name a case or a bucket, or give a command, as in `cordon extract -- ./program`");
    if (!writes_test_ && (!request_.headers.empty() || !extraction_.breakpoint.empty()))
      throw UsageError("--header and --at need --test");
    if (writes_test_ && request_.headers.empty())
      throw UsageError("--test needs --header FILE, which declares the code to call");
    if (!writes_test_ && request_.location == "-")
      throw UsageError("-o: a reproducer is a folder, and cannot go to standard output");
    if (writes_test_ && !replaces_ && std::filesystem::is_regular_file(request_.location))
      refuse_existing_file(request_.location);
    return true;
  }

  int run() {
    if (choice_.text.empty()) {
      finder_.take_command(choice_.program_arguments);
    } else {
      finder_.take_case(found_.emplace(find_case(choice_, parse_run_words)), choice_.text);
    }
    if (request_.timeout) finder_.limit_time(*request_.timeout);
    if (extraction_.breakpoint.empty() && !finder_.has_fault()) {
      print_out("It did not go wrong, so there is nothing to reproduce.\n");
      return 1;
    }
    return writes_test_ ? write_test() : write_reproducer();
  }

 private:
  int write_reproducer() {
    const bool came_back = finder_.check();
    const Reproduction& reproduction = request_.reproduction.emplace(std::move(finder_).finish());
    const FactoryOutput output = reproducer_factory(request_);
    write_generated_files(output.files, replaces_);
    std::string text;
    if (const std::optional<Bucket>& bucket = reproduction.bucket)
      text = fmt::format("bucket {}: {}\n", bucket->id, bucket_text(*bucket));
    for (const GeneratedFile& file : output.files) text += fmt::format("Wrote {}\n", printable(file.path.string()));
    for (const std::string& remark : reproduction.remarks) text += printable(remark) + '\n';
    print_out(text + fmt::format("Next:\n  {}\n", shell_line(output.commands.front())));
    return came_back ? 0 : 1;
  }

  int write_test() {
    Program program = finder_.reproduction().program;
    extraction_.timeout = finder_.reproduction().timeout;
    if (extraction_.breakpoint.empty()) {
      // The addresses in a stored stack may be those of another build.
      if (found_ && found_->fault() != nullptr && !finder_.check()) {
        print_out("The fault did not come back, so there is no call to record. The build may have changed since.\n");
        return 1;
      }
      Reproduction reproduction = std::move(finder_).finish();
      extraction_.fault = std::move(reproduction.attempt);
      extraction_.diagnosis = reproduction.bucket.value_or(Bucket()).diagnosis;
    }
    FactoryOutput output;
    if (found_) {
      visit_case(*found_, WithFixtures::yes, [&](const ReadyCase& ready) {
        program = ready.request.program;
        program.wrapper = ready.entry.prelude;  // breakpoints do not work in an emulator such as Valgrind
        output = extract_from(program, command_line_of(ready));
      });
    } else {
      output = extract_from(program, {choice_.program_arguments});
    }
    write_generated_files(output.files, replaces_);
    for (const GeneratedFile& file : output.files) {
      if (file.path != "-") output.advice += fmt::format("Wrote {}\n", printable(file.path.string()));
    }
    request_.location == "-" ? print_err("{}", output.advice) : print_out(output.advice);
    return output.files.empty() ? 1 : 0;
  }

  FactoryOutput extract_from(const Program& program, CommandLine line) {
    const Environment inherited = Environment::of_this_process();
    extraction_.command = debug_command(debugger_from({"none"}), program, std::move(line), {}, inherited);
    extraction_.variables = program.environment;
    extraction_.run_cases = [&](const std::filesystem::path& test) {
      Program checked{.path = test, .environment = program.environment, .directory = program.directory};
      // A test repeats no call that comes after the recorded one, such as one that frees its objects.
      checked.environment.push_back("LSAN_OPTIONS=" + inherited.get("LSAN_OPTIONS").value_or("") + ":detect_leaks=0");
      return attempts_of_cases(checked, extraction_.timeout);
    };
    request_.extraction = extraction_;
    const FolderChange back(start_folder_, "");
    return extracted_factory(request_);
  }

  const std::filesystem::path start_folder_ = std::filesystem::current_path();
  CaseChoice choice_;
  std::optional<FoundCase> found_;
  FaultFinder finder_;
  FactoryRequest request_;
  Extraction extraction_;
  bool replaces_ = false;
  bool writes_test_ = false;
};

}  // namespace

int extract_verb(const Invocation& invocation) {
  ExtractVerb verb;
  return verb.parse(invocation) ? verb.run() : 0;
}

}  // namespace cordon
