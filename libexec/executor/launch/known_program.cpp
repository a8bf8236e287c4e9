#include "executor/launch/known_program.hpp"

#include <unistd.h>

#include "isolation/text.hpp"

namespace cordon {
namespace {

Environment with_changes(Environment environment, const Program& program) {
  if (program.clean_environment) environment = Environment::fixed();
  environment.apply(program.environment);
  return environment;
}

bool may_trace_wrapper(const Program& program, const Environment& environment) {
  if (program.wrapper.empty()) return true;
  const ProgramImage image(environment.find_program(program.wrapper.front(), program.directory));
  return !image.imports("ptrace") && !image.gains_privileges();
}

std::string obstacle_to_preload(const Program& program, const ProgramImage& image) {
  if (!program.wrapper.empty()) return "it runs under a wrapper";
  if (image.gains_privileges()) return "it gains privileges";
  if (image.links_symbol("__msan_init")) return "MemorySanitizer needs all code instrumented";
  switch (image.kind()) {
    case ProgramImage::Kind::dynamic_binary: return {};
    case ProgramImage::Kind::static_binary: return "it is linked statically";
    case ProgramImage::Kind::script:
    case ProgramImage::Kind::bare_text: return "it is a script";
    case ProgramImage::Kind::foreign_binary: return "it is built for another processor or C library";
    case ProgramImage::Kind::other: break;
  }
  return "it is not a readable program";
}

}  // namespace

KnownProgram::KnownProgram(Program described, Environment inherited)
    : program(std::move(described)),
      environment(with_changes(std::move(inherited), program)),
      path(environment.find_program(program.path, program.directory)),
      image(path),
      sanitized(image.is_sanitized()),
      traceable(!image.checks_leaks() && !image.imports("ptrace") && !image.gains_privileges() &&
                may_trace_wrapper(program, environment)),
      has_gcov(image.holds_text("GCOV_PREFIX_STRIP")),
      why_not_preloaded(obstacle_to_preload(program, image)) {
  if (!why_not_preloaded.empty()) step_down(Route::exec, why_not_preloaded);
  // Clang's default is one file, which each process would overwrite.
  if (image.holds_text("LLVM_PROFILE_FILE")) {
    const std::string pattern = environment.get("LLVM_PROFILE_FILE").value_or("default_%m.profraw");
    environment.apply("LLVM_PROFILE_FILE=" + pattern);
    merges_profiles = holds(pattern, "%m") && !holds(pattern, "%p");
  }
}

std::vector<std::string> KnownProgram::command_line(const std::vector<std::string>& arguments) const {
  std::vector<std::string> words = program.wrapper;
  if (!words.empty()) words.front() = environment.find_program(words.front(), program.directory);
  const std::vector<std::string>& interpreter = image.interpreter();
  if (!interpreter.empty() && access(path.c_str(), X_OK) == 0)
    words.insert(words.end(), interpreter.begin(), interpreter.end());
  words.push_back(path);
  words.insert(words.end(), arguments.begin(), arguments.end());
  return words;
}

// GCC's AddressSanitizer must be loaded first. The user's own preloads come before cordon's.
std::string KnownProgram::preload_list(const std::string& preload) const {
  std::string list;
  for (const std::string& library : image.libraries()) {
    if (library.starts_with("libasan.") || library.starts_with("libclang_rt.asan")) list += library + ":";
  }
  if (const auto users = environment.get("LD_PRELOAD")) list += *users + ":";
  return list + preload;
}

void KnownProgram::step_down(Route route, const std::string& reason) {
  if (route < fastest.route) fastest = {route, reason};
}

}  // namespace cordon
