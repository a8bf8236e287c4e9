#include "isolation/inputs/input_recorder.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "isolation/inputs/call_restart.hpp"
#include "isolation/program_image.hpp"

namespace cordon {

InputRecorder::InputRecorder(std::function<void()> on_start)
    : listener_(std::move(on_start), [this](const PendingCall& call) { hear(call); }) {}

void InputRecorder::hear(const PendingCall& call) {
  const std::lock_guard lock(mutex_);
  if (call.what.kind == WatchedCall::Kind::enter || call.what.kind == WatchedCall::Kind::execute)
    starting_.erase(call.thread);
  if (!starting_.contains(call.thread)) read_call(call, findings_);
  latest_calls_[call.thread] = call;
}

// A call that has been heard may go on to wait, as for a named pipe, and a signal must still interrupt that.
void InputRecorder::on_stop(pid_t thread) {
  const auto was_unheard = [&](const PendingCall& call) {
    using enum WatchedCall::Kind;
    const std::lock_guard lock(mutex_);
    const PendingCall& heard = latest_calls_[thread];
    const WatchedCall::Kind kind = call.what.kind;
    const bool may_wait = kind == open || kind == open_how || kind == overwrite || kind == connect;
    const bool is_repeat = heard.what.number == call.what.number && heard.arguments == call.arguments;
    return kind != unseen && kind != set_filter && !(may_wait && is_repeat);
  };
  if (restart_interrupted_call(thread, was_unheard)) ++restarted_calls_;
}

void InputRecorder::begin(const std::vector<std::string>& own_folders) {
  const std::lock_guard lock(mutex_);
  findings_ = {UseLog(states_)};
  for (const std::string& folder : own_folders) {
    std::error_code gone;
    std::string& real = real_paths_[folder];
    if (real.empty()) real = std::filesystem::canonical(folder, gone);
    if (!real.empty()) findings_.own_folders.push_back(real);
  }
  starting_.clear();
  latest_calls_.clear();
}

pid_t InputRecorder::start(const std::function<pid_t()>& fork) {
  pid_t child = 0;
  listener_.run_filtered([&] { child = fork(); });
  const std::lock_guard lock(mutex_);
  starting_.insert(child);
  return child;
}

void InputRecorder::note_script(const std::string& path, const std::vector<std::string>& interpreter) {
  const std::lock_guard lock(mutex_);
  const auto place = PathWalk{findings_.log, findings_.own_folders, getpid()}.to(AT_FDCWD, path, true);
  if (place && place->is_input) findings_.log.note(Use::read, place->path, place->facts);
  if (ProgramImage(path).interpreter() != interpreter) findings_.log.doubt(path + " changed after cordon had read it");
}

RecordedInputs InputRecorder::take_log() { return std::exchange(findings_.log, UseLog(states_)).finish(); }

void InputRecorder::end_startup() {
  const std::lock_guard lock(mutex_);
  startup_ = take_log();
}

void InputRecorder::finish(ProcessEnded& end) {
  const bool has_missed_call = listener_.take_missed_calls() != std::exchange(restarted_calls_, 0);
  const std::lock_guard lock(mutex_);
  const bool is_hindered =
      findings_.sets_filter || (findings_.runs_privileged_program && listener_.denies_privileges());
  if (is_hindered || has_missed_call) {
    startup_.doubt = is_hindered ? "recording hinders it" : "a signal kept one of its calls from being recorded";
    findings_.log.doubt(startup_.doubt);
    if (end.interference == Interference::none)
      end.interference = is_hindered ? Interference::hindered_by_recording : Interference::interrupted_call;
  }
  end.aids.add(Aid::recording);
  if (end.keeps_processes) findings_.log.doubt("it leaves processes running");
  auto [list, doubt] = take_log();
  end.footprint = {"", std::move(list), std::move(doubt)};
  if (end.launch.route == Route::exec) return;
  end.footprint.startup = startup_.list;
  if (end.footprint.doubt.empty()) end.footprint.doubt = startup_.doubt;
}

}  // namespace cordon
