#include "executor/session/session.hpp"

#include <fmt/format.h>
#include <poll.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdlib>

#include "executor/launch/process_starter.hpp"
#include "executor/session/case_run.hpp"
#include "executor/session/recognition.hpp"

namespace cordon {
namespace {

constexpr std::size_t programs_remembered = 8;
constexpr std::size_t cases_per_message = 1000;
constexpr std::size_t listing_text_limit = std::size_t{32} << 20;

// Works only when the frames have names.
bool left_before_main(const std::vector<Stack>& stacks) {
  if (stacks.empty()) return false;
  const std::vector<Frame>& frames = stacks.front().frames;
  const auto find = [&](std::string_view name) {
    return std::ranges::find_if(frames, [&](const Frame& frame) { return frame.function.starts_with(name); });
  };
  if (find("_GLOBAL__sub_I") != frames.end()) return true;
  const auto start = find("__libc_start_main");
  if (start == frames.end() || find("main") != frames.end() || find("__libc_start_call_main") != frames.end())
    return false;
  // A stripped libc does not name the function that calls `main`. But after a return, the whole stack is libc's.
  return start->module == frames.back().module ||
         std::any_of(frames.begin(), start, [&](const Frame& frame) { return frame.module != start->module; });
}

// Collects all that a listing process writes. Its exit counts as early only if it comes before `main`.
class TrialReader final : public ReportReader {
 public:
  TrialReader(Trial& trial, CaseLog& log, const journal::State* state) : trial_(trial), log_(log), state_(state) {}

  void on_report(std::string_view bytes) override { trial_.streamed.append(bytes); }
  void on_output(Stream stream, std::string_view bytes) override {
    std::string& text = stream == Stream::out ? trial_.out : trial_.err;
    text.append(bytes.substr(0, listing_text_limit - text.size()));
    log_.output(0, stream, bytes);
  }
  void on_file(std::uint32_t /*file*/, std::string_view bytes) override {
    trial_.files.append(bytes.substr(0, listing_text_limit - trial_.files.size()));
  }
  [[nodiscard]] bool has_report() const override { return false; }
  [[nodiscard]] Progress progress(bool /*report_file_written*/) const override {
    return state_ != nullptr && state_->main_entered == 0 ? Progress::before_done : Progress::no_report;
  }
  [[nodiscard]] bool distrusts_done() const override { return state_ == nullptr; }
  void finish(std::string_view report_file, ProcessEnded& end) override {
    if (state_ == nullptr && end.ending == Ending::exited && left_before_main(end.stacks))
      end.progress = Progress::before_done;
    trial_.report = report_file;
    trial_.exited = end.ending == Ending::exited && end.progress != Progress::before_done &&
                    end.sanitizer != SanitizerStop::while_running;
    trial_.exit_status = end.exit_status;
    // doctest takes the tracer for a debugger, and traps at a failed assertion.
    trial_.crashed_in_case = end.ending == Ending::crashed && (end.stage != Stage::unknown || end.signal == SIGTRAP);
    trial_.has_own_filter = state_ != nullptr && state_->has_own_filter != 0;
    trial_.has_cases_in_child = state_ != nullptr && state_->has_cases_in_child != 0;
    trial_.lost_preload = trial_.exited && state_ != nullptr && state_->main_returned == 0 && state_->exit_called == 0;
  }

 private:
  Trial& trial_;
  CaseLog& log_;
  const journal::State* state_;
};

// Adds the controller's variables. Those that the launcher set win, except that the controller's PATH comes first.
void adopt_environment(const std::vector<std::string>& offered) {
  for (const std::string& variable : offered) {
    const std::string name = variable.substr(0, variable.find('='));
    std::string value = variable.substr(std::min(name.size() + 1, variable.size()));
    const char* const own = std::getenv(name.c_str());
    if (name == "PATH" && own != nullptr && value != own) value.append(":").append(own);
    setenv(name.c_str(), value.c_str(), name == "PATH" ? 1 : 0);
  }
}

std::uint64_t number_of(const Request& request) {
  if (const auto* const listing = std::get_if<List>(&request)) return listing->number;
  const auto* const running = std::get_if<Run>(&request);
  return running != nullptr ? running->number : 0;
}

}  // namespace

Session::~Session() {
  for (const LockedPath& folder : made_folders_) remove_tree(folder.path);
}

Request Session::await_request() {
  for (;;) {
    if (auto request = slot_.link.take_request()) return std::move(*request);
    slot_.link.flush();
    // What a fixture has left running may still print, and end.
    const auto output_of = [&](Stream stream) {
      return pollfd{slot_.kept.empty() ? -1 : slot_.channels.pipe(stream).read_end.get(), POLLIN, 0};
    };
    std::array<pollfd, 5> polled{{{slot_.link.input(), POLLIN, 0},
                                  {slot_.signals.get(), POLLIN, 0},
                                  output_of(Stream::out),
                                  output_of(Stream::err),
                                  {slot_.calls.descriptor(), POLLIN, 0}}};
    checked("waiting for the controller", [&] { return poll(polled.data(), polled.size(), -1); });
    if (polled[0].revents != 0) slot_.link.receive();
    if (polled[1].revents != 0) slot_.take_signals();
    if (polled[1].revents != 0 && sandboxed_ && sandboxed_->is_lost()) throw Abandoned();
    for (const IncomingCall& call :
         polled[4].revents != 0 ? slot_.calls.receive().calls : std::vector<IncomingCall>()) {
      slot_.calls.answer(call.ticket, reply::Refused{"the test that started this process is over"});
    }
    if (slot_.kept.empty()) continue;
    slot_.channels.pump([](const Arrival& /*arrival*/) {});
    while (waitpid(-1, nullptr, WNOHANG) > 0) continue;
  }
}

void Session::greet() {
  Hello own{protocol_version, slot_.scratch};
  for (const Framework* framework : frameworks()) own.frameworks.emplace_back(framework->name());
  slot_.link.send(std::move(own));
  const Request greeting = await_request();
  const auto* const hello = std::get_if<Hello>(&greeting);
  if (hello == nullptr || hello->version != protocol_version) {
    slot_.link.flush();
    throw ProtocolError(fmt::format("the controller does not speak protocol version {}", protocol_version));
  }
  slot_.affinity.settle(hello->slot, hello->slots);
  if (hello->slots == 0) sweep_leftovers(temporary_base());  // the controller sweeps only its own machine
  adopt_environment(hello->environment);
  slot_.environment = Environment::of_this_process();
}

void Session::serve() {
  for (;;) {
    const Request request = await_request();
    if (std::holds_alternative<Control>(request)) return;
    if (slot_.link.cancel_signal() == 0 && !answer(request)) continue;
    slot_.link.send(Answered{number_of(request), slot_.link.reports_sent()});
    slot_.link.flush();
  }
}

bool Session::answer(const Request& request) {
  if (const auto* const question = std::get_if<Describe>(&request)) describe(*question);
  const auto* const listing = std::get_if<List>(&request);
  const auto* const running = std::get_if<Run>(&request);
  if (listing == nullptr && running == nullptr) return true;
  const Supervision& supervision = listing != nullptr ? listing->supervision : running->supervision;
  const Program& program = listing != nullptr ? listing->program : running->program;
  try {
    const std::string& folder = supervision.fixture_folder;
    if (slot_.active_sandbox == nullptr && supervision.renews_fixture_folder) remove_tree(folder);
    if (slot_.active_sandbox == nullptr && !folder.empty()) {
      if (LockedPath made = make_locked_folder_at(folder); made.lock)
        let_tests_write(made_folders_.emplace_back(std::move(made)).path);
    }
    if (slot_.active_sandbox == nullptr && pass_on(request, supervision.sandbox)) return false;
    slot_.link.digest();
    prepare_for(program, supervision);
  } catch (const std::system_error& error) {
    refuse(request, fmt::format("cannot set up its sandbox or its limits: {}", error.what()));
    return true;
  }
  if (std::string why = mismatch_in(supervision.builds); !why.empty()) {
    refuse(request, std::move(why));
  } else {
    listing != nullptr ? list(*listing) : run(*running);
  }
  return true;
}

void Session::refuse(const Request& request, std::string why) {
  slot_.link.send(Launched{});
  slot_.link.send(ProcessEnded{.ending = Ending::not_spawned, .detail = std::move(why)});
  if (std::holds_alternative<List>(request)) slot_.link.send(Recognised{Recognised::Result::broken});
}

void Session::run(const Run& request) {
  if (request.number == 0) return run_cases(slot_, know(request.program), request);
  if (request.number == last_number_ && slot_.link.repeat_answer()) return;
  if (request.number <= last_number_) return refuse(request, "the request has been answered before");
  last_number_ = request.number;
  slot_.link.begin_answer();
  run_cases(slot_, know(request.program), request);
  slot_.link.end_answer();
}

// A file that seems to differ is read again, since a test may have rebuilt it.
std::string Session::mismatch_in(const std::vector<ExpectedBuild>& builds) {
  for (const auto& [path, expected] : builds) {
    const auto [found, is_new] = builds_.try_emplace(path);
    if (found->second == expected) continue;
    found->second = ProgramImage(path).build();
    if (!is_new) {
      slot_.server.reset();
      recent_programs_.clear();
    }
    if (found->second.empty()) return path + " cannot be read there";
    if (found->second != expected)
      return fmt::format("{} has the build id {} there, but {} here", path, found->second, expected);
  }
  return {};
}

bool Session::pass_on(const Request& request, const Sandbox& sandbox) {
  if (sandboxed_ && !sandboxed_->serves(sandbox)) sandboxed_.reset();
  if (sandbox.kind == Sandbox::Kind::none) return false;
  if (!sandboxed_) sandboxed_.emplace(slot_, sandbox);
  sandboxed_->pass_on(request);
  return true;
}

// Each program gets new overlays, since old ones may not show changes to the files beneath them.
void Session::prepare_for(const Program& program, const Supervision& supervision) {
  slot_.set_limits(supervision.limits);
  const Sandbox& sandbox = supervision.sandbox;
  if (slot_.active_sandbox == nullptr) return;
  if (arranged_for_ && arranged_for_->second == sandbox && (sandbox.keeps_state || arranged_for_->first == program))
    return;
  slot_.server.reset();
  arranged_for_.reset();
  slot_.active_sandbox->arrange(sandbox, program.directory);
  arranged_for_ = {program, sandbox};
}

KnownProgram& Session::know(const Program& program) {
  for (const auto& known : recent_programs_) {
    if (known->program == program) return *known;
  }
  if (recent_programs_.size() == programs_remembered) recent_programs_.erase(recent_programs_.begin());
  return *recent_programs_.emplace_back(std::make_unique<KnownProgram>(program, slot_.environment));
}

void Session::describe(const Describe& request) {
  const KnownProgram& known = know(request.run.program);
  const Framework* const framework = framework_named(request.run.framework);
  if (framework == nullptr || request.run.cases.size() != 1)
    throw ProtocolError("a request for a command needs a known framework and exactly one case");
  const Describe question{without_lost_preload(request.run).value_or(request.run), request.purpose};
  Command command = framework->describe(slot_.subject_of(known), question);
  CommandLine line{known.command_line(command.arguments), known.program.environment, std::move(command.breakpoints),
                   known.sanitized};
  line.words.erase(line.words.begin(), line.words.begin() + std::ssize(known.program.wrapper));
  if (known.program.clean_environment) {
    std::vector<std::string> changes = Environment::fixed().entries();
    for (const std::string& entry : slot_.environment.entries())
      changes.insert(changes.begin(), entry.substr(0, entry.find('=')));
    line.environment.insert(line.environment.begin(), changes.begin(), changes.end());
  }
  for (const auto* const changes : {&command.environment, &command.case_environment}) {
    line.environment.insert(line.environment.end(), changes->begin(), changes->end());
  }
  slot_.link.send(std::move(line));
}

void Session::list(const List& request) {
  KnownProgram& known = know(request.program);
  slot_.set_recording(false);
  const Subject subject = slot_.subject_of(known);
  Recognition found = recognise(known, subject, [&](const Framework& framework, const Command& command) {
    slot_.link.send(Launched{});
    Trial trial;
    CaseRecorder recorder(slot_, request.supervision, 1);
    TrialReader reader(trial, recorder, subject.preloaded ? &slot_.channels.journal().state : nullptr);
    LaunchPlan plan{known, framework, request.supervision, command, {Route::exec}, subject.preloaded};
    plan.reports_cases = true;
    CallRouter router(slot_, request.supervision, recorder, false);
    slot_.link.send(launch(slot_, plan, reader, recorder, router));
    router.finish();
    slot_.clear_up(request.supervision.sandbox);
    return trial;
  });
  for (auto first = found.cases.begin(); first != found.cases.end();) {
    const auto last = first + std::min<std::ptrdiff_t>(cases_per_message, found.cases.end() - first);
    slot_.link.send(CasesListed{{std::make_move_iterator(first), std::make_move_iterator(last)}});
    first = last;
  }
  slot_.link.send(std::move(found.recognised));
}

}  // namespace cordon
