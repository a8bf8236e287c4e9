#include "executor/launcher.hpp"

#include <fmt/core.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>

namespace cordon {
namespace {

constexpr std::size_t most_early_text = std::size_t{1} << 20;
constexpr int fork_patience_milliseconds = 60'000;

// False when they do not fit.
template <std::size_t Capacity>
bool store(journal::Strings<Capacity>& place, const std::vector<std::string>& strings) {
  place.size = 0;
  for (const std::string& text : strings) {
    if (place.size + text.size() >= Capacity) return false;
    std::copy_n(text.c_str(), text.size() + 1, &place.bytes.at(place.size));
    place.size += static_cast<std::uint32_t>(text.size() + 1);
  }
  return true;
}

// GCC's AddressSanitizer insists on coming first. The user's own preloads come before cordon's.
std::string preload_list(const KnownProgram& known, const std::string& preload) {
  std::string list;
  for (const std::string& library : known.image.libraries()) {
    if (library.starts_with("libasan.") || library.starts_with("libclang_rt.asan")) list += library + ":";
  }
  if (const auto users = known.environment.get("LD_PRELOAD")) list += *users + ":";
  return list + preload;
}

}  // namespace

Launcher::Launcher(Slot& slot, const LaunchPlan& plan, Transcript& transcript)
    : slot_(slot),
      plan_(plan),
      transcript_(transcript),
      watch_(slot, plan.supervision, plan.framework, transcript),
      launch_(plan.known.fastest.route <= plan.fastest.route ? plan.known.fastest : plan.fastest) {}

bool Launcher::traces() const { return plan_.known.traceable && plan_.supervision.tracing == Tracing::from_start; }

std::vector<std::string> Launcher::command_line() const {
  std::vector<std::string> words = plan_.known.command_start();
  words.insert(words.end(), plan_.command.arguments.begin(), plan_.command.arguments.end());
  return words;
}

ProcessEnded Launcher::run() {
  const Program& program = plan_.known.program;
  if (program.directory.empty() && !slot_.private_directory)
    slot_.private_directory.emplace(slot_.scratch.path() / "w");
  if (slot_.server && !slot_.server->serves(program, launch_.route)) slot_.server.reset();
  slot_.channels.input().replace(plan_.command.input);
  slot_.channels.reset(plan_.command.streams_report && !plan_.preloaded);

  bool started = false;
  if (slot_.server && (started = fork_child())) {
    for (const ForkServer::EarlyText& text : slot_.server->early_text()) transcript_.take({text.kind, text.bytes});
  }
  if (!started && launch_.route != Route::exec) started = start_server();
  if (!started) exec();

  ProcessEnded end = watch_.run_to_end();
  end.launch = launch_;
  if (const auto failure = spawned_ ? spawned_->failure() : std::nullopt) {
    end = {.ending = Ending::not_spawned, .detail = *failure, .launch = launch_};
  }
  slot_.temporary.make_empty();
  if (slot_.private_directory && !slot_.private_directory->make_empty()) slot_.server.reset();
  return end;
}

SpawnPlan Launcher::prepare_spawn(journal::ForkPoint fork_point) {
  const Program& program = plan_.known.program;
  SpawnPlan spawn{command_line()};
  spawn.directory = program.directory.empty() ? slot_.private_directory->path().string() : program.directory;
  spawn.out = slot_.channels.pipe(Stream::out).write_end.get();
  spawn.err = slot_.channels.pipe(Stream::err).write_end.get();

  Environment environment = plan_.known.environment;
  environment.apply("PWD=" + spawn.directory);
  environment.apply("TMPDIR=" + slot_.temporary.path().string());
  environment.apply("TEST_TMPDIR=" + slot_.temporary.path().string());
  environment.apply(program.environment);
  environment.apply(plan_.command.environment);
  if (fork_point == journal::ForkPoint::none) environment.apply(plan_.command.case_environment);
  slot_.channels.journal().settings = {};
  if (plan_.preloaded) add_preload(fork_point, environment, spawn);
  spawn.environment = environment.entries();
  return spawn;
}

void Launcher::add_preload(journal::ForkPoint fork_point, Environment& environment, SpawnPlan& spawn) {
  journal::Journal& journal = slot_.channels.journal();
  journal.settings = {.executor = getpid(),
                      .server_socket = slot_.server ? slot_.server->its_socket() : -1,
                      .fork_point = fork_point,
                      .sanitized = plan_.known.sanitized,
                      .call_for_stacks = !traces(),
                      .place_output = plan_.shared};
  if (plan_.command.streams_report) {
    slot_.channels.report().path().copy(journal.settings.tapped_file.data(), journal.settings.tapped_file.size() - 1);
  }
  spawn.inherited = {slot_.channels.journal_descriptor()};
  if (slot_.server) spawn.inherited.push_back(slot_.server->its_socket());

  const auto apply_until_restored = [&](const std::vector<std::string>& changes, auto& restore_list) {
    std::vector<std::string> restorers;
    restorers.reserve(changes.size());
    for (const std::string& change : changes)
      restorers.push_back(environment.restorer(change.substr(0, change.find('='))));
    if (!store(restore_list, restorers)) throw std::length_error("LD_PRELOAD is too long");
    environment.apply(changes);
  };
  apply_until_restored({"LD_PRELOAD=" + preload_list(plan_.known, slot_.preload),
                        fmt::format("{}={}", journal::descriptor_variable, slot_.channels.journal_descriptor())},
                       journal.restore_at_load);
  apply_until_restored(plan_.command.startup_environment, journal.restore_at_main);
}

void Launcher::exec() {
  launch_.route = Route::exec;
  spawned_.emplace(prepare_spawn(journal::ForkPoint::none));
  Tracer& tracer = watch_.follow(spawned_->pid());
  if (traces()) tracer.attach();
  spawned_->release();
}

void Launcher::step_down(Route route, const std::string& reason) {
  plan_.known.step_down(route, reason);
  launch_ = {Route::exec, reason};
}

// Traces the start-up's system calls. After a hazard, the process does not fork but runs the case itself, so
// nothing that it made is left behind. False when no process runs yet.
bool Launcher::start_server() {
  journal::Journal& journal = slot_.channels.journal();
  if (!store(journal.arguments, command_line()) || !store(journal.environment, plan_.command.case_environment)) {
    step_down(Route::exec, "its command line is very long");
    return false;
  }
  ForkServer& server = slot_.server.emplace(plan_.known.program, launch_.route);
  const SpawnPlan spawn = prepare_spawn(journal::ForkPoint::before_main);
  server.adopt(spawned_.emplace(spawn).pid());
  Tracer& tracer = watch_.follow(server.process(), [this](const SystemCall& call) { return on_startup_call(call); });
  if (!tracer.attach()) {
    slot_.server.reset();
    step_down(Route::exec, "its start-up cannot be checked, since " + tracer.why_untraced());
    return false;
  }
  spawned_->release();

  std::size_t early_size = 0;
  std::vector<ForkServer::EarlyText> early_text;
  transcript_.copy_to([&](const Arrival& arrival) {
    if ((early_size += arrival.bytes.size()) > most_early_text) hazard_ = "prints a great deal";
    if (hazard_.empty()) early_text.push_back({arrival.kind, std::string(arrival.bytes)});
  });
  const bool alive = watch_.run_until([this] { return at_fork_point_ || !hazard_.empty(); });
  while (alive && hazard_.empty() && transcript_.catch_up() > 0) continue;
  transcript_.copy_to({});

  if (!alive || !hazard_.empty()) {
    step_down(Route::exec, fmt::format("its start-up {}", alive ? hazard_ : "ends the process"));
    journal.state.released = 1;  // in case the start-up has closed the socket
    if (slot_.server) {
      slot_.server->order(journal::Order::run_in_place);
      slot_.server->disown();
      slot_.server.reset();
    }
    return true;
  }
  slot_.server->early_text() = std::move(early_text);
  slot_.channels.reset(false);
  if (fork_child()) return true;
  step_down(Route::exec, "it could not fork");
  return false;
}

AfterCall Launcher::on_startup_call(const SystemCall& call) {
  const bool is_preloads = call.arguments[0] == journal::own_call_mark;
  at_fork_point_ = is_preloads && call.number == SYS_getppid;
  if (!is_preloads && hazard_.empty()) hazard_ = hazard_of(call, plan_.known.sanitized);
  if (at_fork_point_ && hazard_.empty()) {
    const std::array allowed{slot_.channels.journal().settings.server_socket};
    hazard_ = hazard_held_by(spawned_->pid(), allowed, Channels::journal_name);
  }
  if (!hazard_.empty()) return traces() ? AfterCall::stop_watching : AfterCall::detach;
  return at_fork_point_ ? AfterCall::detach : AfterCall::keep_watching;
}

bool Launcher::fork_child() {
  journal::Journal& journal = slot_.channels.journal();
  journal.settings.place_output = plan_.shared;
  std::optional<journal::ServerNews> news;
  if (store(journal.arguments, command_line()) && store(journal.environment, plan_.command.case_environment)) {
    slot_.server->order(journal::Order::fork);
    news = slot_.server->await_news(fork_patience_milliseconds);
  }
  if (!news || news->kind != journal::ServerNews::Kind::forked) {
    slot_.kill_all();
    return false;
  }
  Tracer& tracer = watch_.follow(news->value);
  if (traces()) tracer.attach();
  Channels::signal_change(journal.state.released, 1);
  return true;
}

}  // namespace cordon
