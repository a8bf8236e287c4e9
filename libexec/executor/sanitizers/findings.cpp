#include "executor/sanitizers/findings.hpp"

#include <algorithm>
#include <fstream>
#include <map>

#include "executor/sanitizers/options.hpp"

namespace cordon {
namespace {

using Scene = SanitizerFindings::Scene;

bool has_minimal_runtime(const ProgramImage& image) {
  return image.holds_text("ubsan: too many errors") || image.links_symbol("libclang_rt.ubsan_minimal");
}

bool is_own(const SanitizerReport& report, const Scene& scene) {
  if (report.is_minimal) return has_minimal_runtime(scene.known.image);
  return report.process == scene.process || (report.process == 0 && scene.known.sanitized);
}

// strip_path_prefix cuts the start off a module's path too. It may be set inside the program, where cordon cannot
// see it, or match in mid-path; then the start is looked for in the paths of the program and its folder.
std::string whole_path(const std::string& module, const Scene& scene) {
  std::error_code error;
  const auto is_file = [&](const std::string& path) {
    return path.starts_with('/') && std::filesystem::is_regular_file(path, error);
  };
  if (module.empty()) return module;
  if (module.starts_with('.') && is_file(scene.directory / module)) return scene.directory / module;
  for (const std::string& prefix : sanitizer_options::stripped_prefixes(scene.known.environment)) {
    if (is_file(prefix + module)) return prefix + module;
  }
  std::string program = std::filesystem::weakly_canonical(scene.known.path, error);
  if (program.ends_with(module)) return program;
  if (is_file(module)) return module;
  for (std::string start : {program, (scene.directory / "").string()}) {
    for (; !start.empty(); start.pop_back()) {
      if (is_file(start + module)) return start + module;
    }
  }
  return module;
}

std::vector<Stack> stacks_of(SanitizerReport& report, const Scene& scene) {
  std::vector<Stack> stacks;
  std::map<std::string, std::string> paths;
  for (SanitizerStack& stack : report.stacks) {
    for (CodePlace& call : stack.calls) {
      const auto [path, is_new] = paths.try_emplace(call.module);
      if (is_new) path->second = whole_path(call.module, scene);
      call.module = path->second;
    }
    stacks.push_back({std::move(stack.title), scene.stack_reader.describe(stack.calls)});
  }
  return stacks;
}

// Where a leaked block was allocated says nothing of where it was lost.
Stage stage_of(const SanitizerReport& report, const std::vector<Stack>& stacks, const Scene& scene) {
  return report.is_leak() || stacks.empty() ? Stage::unknown : scene.framework.stage_of(stacks.front());
}

// What the process's last report did to it. Only some runtimes tell the preload that they stop the process.
SanitizerStop effect_of(const SanitizerReport& last, const Scene& scene, const ProcessEnded& end) {
  if (!is_own(last, scene)) return SanitizerStop::none;
  if (end.sanitizer == SanitizerStop::while_running) return end.sanitizer;
  if (!last.is_last_word) return SanitizerStop::none;
  const bool is_over = scene.was_exiting || end.progress == Progress::done;
  if (last.is_leak())
    return is_over || end.progress == Progress::no_report ? SanitizerStop::at_exit : SanitizerStop::none;
  if (end.sanitizer == SanitizerStop::at_exit && last.process != 0) return end.sanitizer;
  const bool ended_badly = end.ending == Ending::exited ? end.exit_status != 0 : end.was_aborted();
  const bool could_end_it = last.is_minimal ? end.ending == Ending::crashed : !last.stacks.empty();
  return ended_badly && !is_over && could_end_it ? SanitizerStop::while_running : SanitizerStop::none;
}

void end_with(SanitizerReport& report, const Scene& scene, ProcessEnded& end) {
  std::vector<Stack> stacks = stacks_of(report, scene);
  if (end.sanitizer == SanitizerStop::at_exit) {
    if (end.ending == Ending::crashed && !end.was_aborted()) return;
    if (end.ending == Ending::crashed) end.ending = Ending::exited;  // abort_on_error=1
    if (end.ending != Ending::exited) return;
    end.stacks.clear();
  } else if (end.stage == Stage::unknown) {
    end.stage = stage_of(report, stacks, scene);
  }
  end.fault = Fault::of_sanitizer(report.text);
  end.detail = std::move(report.text);
  if (stacks.empty()) return;
  // The thread that reported is in the sanitizer's own stack, and without the sanitizer's frames.
  if (!end.stacks.empty()) {
    copy_values(end.stacks.front().frames, stacks.front().frames);
    stacks.front().core = end.stacks.front().core;
    std::move(end.stacks.begin() + 1, end.stacks.end(), std::back_inserter(stacks));
  }
  end.stacks = std::move(stacks);
  end.why_no_stack.clear();
}

}  // namespace

void SanitizerFindings::scan(Stream stream, std::string_view bytes, std::uint32_t case_index) {
  scanners_.at(static_cast<std::size_t>(stream)).feed(bytes, case_index);
}

std::vector<SanitizerReport> SanitizerFindings::read_logs(const Scene& scene) const {
  // Files are stamped by a coarser clock.
  constexpr std::chrono::seconds slack(2);
  ReportScanner scanner;
  for (const auto& path :
       sanitizer_options::logs_of(scene.known.environment, scene.process, scene.known.path, scene.directory)) {
    std::error_code missing;
    if (last_write_time(path, missing) < began_ - slack) continue;
    std::ifstream file(path);
    for (std::string line; std::getline(file, line);) scanner.feed(line + '\n', scene.latest_case);
  }
  return scanner.finish();
}

void SanitizerFindings::settle(const Scene& scene, CaseLog& log, ProcessEnded& end) {
  std::vector<SanitizerReport> reports = scanners_[0].finish();
  const std::vector<SanitizerReport> on_stderr = scanners_[1].finish();
  const std::vector<SanitizerReport> logged = read_logs(scene);
  reports.insert(reports.end(), on_stderr.begin(), on_stderr.end());
  reports.insert(reports.end(), logged.begin(), logged.end());

  const bool may_lack_stack = !reports.empty() && (end.sanitizer != SanitizerStop::none ||
                                                   sanitizer_options::hide_stacks(scene.known.environment));
  std::erase_if(reports, [&](const SanitizerReport& report) {
    if (report.is_minimal) return !is_own(report, scene);
    return report.stacks.empty() && !(may_lack_stack && scene.known.sanitized && is_own(report, scene));
  });
  if (reports.empty()) {
    if (end.sanitizer != SanitizerStop::while_running) return;
    end.detail.clear();
    end.fault = {};
    return;
  }

  SanitizerStop effect = effect_of(reports.back(), scene, end);
  // A log does not say which case a report belongs to, so it is narrowed down like a fault at exit.
  if (effect == SanitizerStop::none && !logged.empty() && scene.is_shared && end.progress == Progress::done) {
    effect = SanitizerStop::at_exit;
    reports.resize(reports.size() - logged.size() + 1);
  }
  if (effect != SanitizerStop::none) {
    end.sanitizer = effect;
    end_with(reports.back(), scene, end);
    reports.pop_back();
  } else if (end.sanitizer == SanitizerStop::at_exit) {
    end.sanitizer = SanitizerStop::none;  // it only set the exit status, for the reports that follow here
  }
  for (SanitizerReport& report : reports) {
    std::vector<Stack> stacks = stacks_of(report, scene);
    const Stage stage = stage_of(report, stacks, scene);
    log.fail(report.case_index, {Failure::Kind::sanitizer, stage, std::move(report.text), std::move(stacks)});
  }
}

}  // namespace cordon
