#include "executors/conformance.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>
#include <random>

#include "executors/blocking_client.hpp"
#include "executors/reply_collector.hpp"
#include "isolation/program_image.hpp"
#include "verdict/judge.hpp"

namespace cordon {
namespace {

using namespace std::chrono_literals;

class NodeConnection final : public Connection {
 public:
  NodeConnection(const Node& node, Duration timeout) : executor_(node, timeout) {}
  void send(const Request& request) override { executor_.send(request); }
  Report receive() override { return executor_.receive(); }
  void kill() override { executor_.kill(); }

 private:
  BlockingClient executor_;
};

std::string summary_of(const Attempt& attempt) {
  const Verdict& verdict = attempt.verdict;
  std::string text(name_of(verdict.status));
  if (verdict.cause != Cause::none) text += fmt::format(" ({})", name_of(verdict.cause));
  if (verdict.cause == Cause::spawn) text += ": " + verdict.message;
  return attempt.out.empty() ? text : text + ", printing " + attempt.out.read();
}

// Does for one batch what the controller does for a run: it keeps each verdict, and asks for the rest.
class ExecutorFactory final : public client::RecoveryFactory {
 public:
  ExecutorFactory(const Connect& connect, const std::filesystem::path& probe)
      : connect_(connect), probe_(probe), build_(ProgramImage(probe).build()) {}

  std::size_t seed() override {
    throw_if_interrupted();
    connection_.reset();
    folder_ = fmt::format("/tmp/cordon-probe-{:08x}{:08x}", random_(), random_());
    results_.clear();
    left_ = {"prints", "fails", "passes"};
    return left_.size();
  }

  // The next case waits, so that the executor dies at just that point.
  void interrupt_after(std::size_t steps) override {
    Run request = request_for(left_);
    if (steps < left_.size()) request.program.environment.push_back("CORDON_PROBE_STOP_IN=" + left_[steps]);
    send(request);
    JobReply reply(left_.size());
    while (!reply.ended && reply.facts.latest != steps) collect_report(reply, receive());
    connection_->kill();
    connection_.reset();
    cut_off(reply, Ending::executor_lost, "it was interrupted");
    take_results(std::move(reply));
  }

  void resume() override {
    if (!left_.empty()) take_results(ask(request_for(left_)));
  }

  std::string state() override { return fmt::format("{}left: {}", results_, fmt::join(left_, " ")); }

  Run request_for(const std::vector<std::string>& names) {
    Run request{.program = {.path = probe_, .directory = "/"}, .fastest = {Route::fork_at_case}, .number = ++requests_};
    request.supervision = {.timeout = 60s, .grace = 1s, .output_limit = 4096, .builds = {{probe_, build_}}};
    if (cases_.empty()) list(request);
    request.framework = recognised_.framework;
    request.dialect = recognised_.dialect;
    for (const std::string& name : names) request.cases.push_back(cases_.at(name));
    return request;
  }

  // Its executor keeps a tally of the cases that begin.
  Run tallied_request_for(const std::string& name) {
    Run request = request_for({name});
    request.program.environment = {fmt::format("CORDON_PROBE_TALLY={}/tally", folder_)};
    request.supervision.fixture_folder = folder_;
    return request;
  }

  Attempt attempt(const Run& request) { return judge(ask(request).facts, {}).attempts.front().value(); }

  void throw_if_interrupted() const {
    if (signal_ != 0) throw Interrupted(signal_);
  }

 private:
  void send(const Request& request) {
    if (!connection_) connection_ = connect_();
    noting_signals([&] { connection_->send(request); });
  }

  Report receive() {
    Report report;
    noting_signals([&] { report = connection_->receive(); });
    return report;
  }

  // A check takes any exception for its own failure.
  void noting_signals(const std::function<void()>& act) {
    try {
      act();
    } catch (const Interrupted& interruption) {
      signal_ = interruption.signal;
      throw;
    }
  }

  JobReply gather(std::size_t cases) {
    JobReply reply(cases);
    for (Report report = receive(); !std::holds_alternative<Answered>(report); report = receive())
      collect_report(reply, std::move(report));
    if (!reply.ended) throw ProtocolError("the executor ended its answer without saying how the process ended");
    return reply;
  }

  JobReply ask(const Run& request) {
    send(request);
    return gather(request.cases.size());
  }

  void list(const Run& model) {
    send(List{model.program, model.supervision});
    const JobReply reply = gather(1);
    if (reply.listed.empty())
      throw ProtocolError(fmt::format("could not list {}: {}", probe_.string(), reply.facts.end.detail));
    recognised_ = reply.recognised.value();
    for (const ListedCase& one : reply.listed) cases_[one.id.name] = one.id;
  }

  void take_results(JobReply reply) {
    const Judgement judgement = judge(std::move(reply.facts), {{.isolation = Isolation::batch}});
    const std::vector<std::string> asked = std::exchange(left_, {});
    for (std::size_t place = 0; place < asked.size(); ++place) {
      const std::optional<Attempt>& one = judgement.attempts.at(place);
      if (!one || one->verdict.cause == Cause::executor_lost) {
        left_.push_back(asked[place]);
      } else {
        results_ += fmt::format("{}: {}\n", asked[place], name_of(one->verdict.status));
      }
    }
  }

  const Connect& connect_;
  std::filesystem::path probe_;
  std::string build_;
  std::random_device random_;
  Recognised recognised_;
  std::map<std::string, CaseId> cases_;
  std::unique_ptr<Connection> connection_;
  std::string folder_;
  std::string results_;
  std::vector<std::string> left_;
  std::uint64_t requests_ = 0;
  int signal_ = 0;
};

std::string check_tally(ExecutorFactory& factory, const std::string& what, int cases) {
  return client::difference(what, fmt::format("passed, printing {}", cases),
                            summary_of(factory.attempt(factory.tallied_request_for("counts"))));
}

std::string check_output(ExecutorFactory& factory) {
  return client::difference("a case's bytes changed on the way", "passed, printing \n~.\r\n\x03\x04\x11\x13\x7f\xff",
                            summary_of(factory.attempt(factory.request_for({"prints"}))));
}

std::string check_replay(ExecutorFactory& factory) {
  const Run request = factory.tallied_request_for("counts");
  const std::string first = summary_of(factory.attempt(request));
  const std::string failure =
      client::difference("the second answer differs", first, summary_of(factory.attempt(request)));
  return failure.empty() ? check_tally(factory, "the case did not run just once", 1) : failure;
}

std::string check_refusal(ExecutorFactory& factory) {
  Run request = factory.tallied_request_for("passes");
  request.supervision.builds.front().build = "another";
  if (const Attempt attempt = factory.attempt(request); attempt.verdict.cause != Cause::spawn) {
    return "a request for another build was not refused: its case " + summary_of(attempt);
  }
  return check_tally(factory, "the refused case has run", 0);
}

std::string check_containment(ExecutorFactory& factory, const std::string& name, Cause cause) {
  Run request = factory.request_for({name});
  if (cause == Cause::timeout) request.supervision.timeout = 300ms;
  const Attempt attempt = factory.attempt(request);
  std::string failure = client::difference("the case that " + name + " got another verdict",
                                           summary_of({{Status::unresolved, cause}}), summary_of(attempt));
  if (!failure.empty()) return failure;
  if (cause != Cause::no_done && attempt.stacks.empty() && attempt.why_no_stack.empty())
    return "it has no stack, and no reason for that";
  return client::difference("the next case was harmed", "passed",
                            summary_of(factory.attempt(factory.request_for({"passes"}))));
}

}  // namespace

Connect connect_through(const Node& node, Duration timeout) {
  return [=] { return std::make_unique<NodeConnection>(node, timeout); };
}

void check_executors(const Connect& connect, const std::filesystem::path& probe,
                     const std::function<void(const client::CheckResult&)>& tell) {
  ExecutorFactory factory(connect, probe);
  const auto check = [&](const std::string& name, const std::function<std::string(ExecutorFactory&)>& run) {
    const client::CheckResult result = client::run_check(name, [&] {
      factory.seed();
      return run(factory);
    });
    factory.throw_if_interrupted();
    tell(result);
  };
  for (const client::CheckResult& result : client::check_recovery(factory)) {
    factory.throw_if_interrupted();
    tell(result);
  }
  check("output-is-intact", check_output);
  check("repeat-is-a-replay", check_replay);
  check("refusal-changes-nothing", check_refusal);
  check("crash-is-contained", [](ExecutorFactory& one) { return check_containment(one, "crashes", Cause::crash); });
  check("hang-is-contained", [](ExecutorFactory& one) { return check_containment(one, "hangs", Cause::timeout); });
  check("missing-done-is-contained",
        [](ExecutorFactory& one) { return check_containment(one, "exits", Cause::no_done); });
}

}  // namespace cordon
