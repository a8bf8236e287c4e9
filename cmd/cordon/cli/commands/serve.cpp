// cordon serve: answers an editor's requests, and tells it what happens.
#include <fmt/format.h>
#include <poll.h>
#include <unistd.h>

#include <csignal>
#include <list>
#include <memory>

#include "cli/arguments.hpp"
#include "cli/service/methods.hpp"
#include "cli/service/task.hpp"
#include "cli/verbs.hpp"
#include "history/reader.hpp"
#include "workflow/rebuild_detector.hpp"

namespace cordon::service {
namespace {

using Code = RpcError::Code;
using Respond = std::function<void(Json)>;

// The tests as they were last sent to the client.
class KnownTests {
 public:
  // Returns what has changed, or null.
  Json update(const Json& listing) {
    std::map<CaseKey, Json> now;
    Json changes{{"added", Json::array()}, {"removed", Json::array()}, {"changed", Json::array()}};
    for (std::size_t place = 0; place < listing["tests"].size(); ++place) {
      const Json& test = listing["tests"][place];
      const CaseKey key{test.at("suite"), test.at("name")};
      Json& compared = now[key] = test;
      compared.erase("outcomes");
      compared["build"] = listing["builds"][place];
      const auto before = known_.extract(key);
      if (!before || before.mapped() != compared) changes[before ? "changed" : "added"].push_back(test);
    }
    for (const auto& gone : std::exchange(known_, std::move(now)))
      changes["removed"].push_back({{"suite", gone.first.suite}, {"name", gone.first.name}});
    detector.track(listing["stamps"].get<Stamps>());
    const bool has_changed =
        std::any_of(changes.begin(), changes.end(), [](const Json& tests) { return !tests.empty(); });
    const bool has_recovered = std::exchange(has_failed, false);
    return std::exchange(is_begun_, true) && (has_changed || has_recovered) ? changes : Json();
  }

  RebuildDetector detector;
  bool has_failed = false;  // the client has been told so

 private:
  std::map<CaseKey, Json> known_;
  bool is_begun_ = false;
};

class Service {
 public:
  explicit Service(Words words) : words_(std::move(words)) {}

  void serve() {
    for (auto next_look = std::chrono::steady_clock::now(); is_open_ || !tasks_.empty() || pipes_.has_unsent();) {
      std::vector<pollfd> watched{{is_open_ ? STDIN_FILENO : -1, POLLIN, 0},
                                  {pipes_.has_unsent() ? STDOUT_FILENO : -1, POLLOUT, 0}};
      for (const Task& task : tasks_) watched.push_back({task.descriptor(), POLLIN, 0});
      checked("waiting for a request",
              [&] { return poll(watched.data(), watched.size(), RebuildDetector::interval.count()); });
      auto task = tasks_.begin();
      for (const pollfd& one : std::span(watched).subspan(2))
        task = one.revents == 0 || task->pump() ? std::next(task) : tasks_.erase(task);
      if (watched[1].revents != 0) pipes_.write_some();
      if (watched.front().revents != 0) read_requests();
      if (std::chrono::steady_clock::now() < next_look || !is_open_ || is_refreshing_) continue;
      next_look = std::chrono::steady_clock::now() + RebuildDetector::interval;
      if (known_tests_.detector.has_rebuilt()) refresh();
    }
  }

 private:
  void read_requests() {
    const bool has_more = pipes_.receive();
    while (is_open_) {
      try {
        const std::optional<Json> message = pipes_.next();
        if (!message) break;
        message->is_array() && !message->empty() ? take_batch(*message)
                                                 : take(*message, [this](const Json& response) { send(response); });
      } catch (const RpcError& error) {
        send(failure(error));
      }
    }
    if (!has_more) close();
  }

  void send(const Json& message) {
    if (!message.is_null()) pipes_.send(message);
  }

  void close() {
    if (std::exchange(is_open_, false) && run_ != nullptr && !is_cancelled_) run_->interrupt(SIGINT);
  }

  void take_batch(const Json& requests) {
    const auto gathered = std::make_shared<std::pair<std::size_t, Json>>(requests.size(), Json());
    for (const Json& request : requests) {
      take(request, [this, gathered](Json response) {
        if (!response.is_null()) gathered->second.push_back(std::move(response));
        if (--gathered->first == 0) send(gathered->second);
      });
    }
  }

  // `deliver` gets null for a notification.
  void take(const Json& request, const Respond& deliver) {
    const bool is_valid = request.is_object() && request.value("jsonrpc", Json()) == "2.0" &&
                          request.value("method", Json()).is_string() && !request.value("id", Json()).is_structured() &&
                          !request.value("id", Json()).is_boolean();
    const Json id = request.is_object() ? request.value("id", Json()) : Json();
    const Respond respond = [=, is_answered = !is_valid || request.contains("id")](Json response) {
      response["id"] = id.is_structured() ? Json() : id;
      deliver(is_answered ? std::move(response) : Json());
    };
    try {
      if (!is_valid)
        throw RpcError(Code::invalid_request, R"(a request is an object with "jsonrpc": "2.0" and a method)");
      const Json params = request.value("params", Json());
      if (!params.is_object() && !params.empty()) throw RpcError(Code::invalid_params, "params must be an object");
      call(request.at("method"), params.empty() ? Json::object() : params, respond);
    } catch (const RpcError& error) {
      respond(failure(error));
    }
  }

  void call(const std::string& method, const Json& params, const Respond& respond) {
    if (method == "list") return list(params, respond);
    if (method == "run") return run(params, respond);
    if (method == "create") return void(tasks_.emplace_back(to_create(params), nullptr, respond));
    if (method == "registry" || method == "shutdown") allow_only(params, {});
    if (method == "registry") return void(tasks_.emplace_back(describe_registry, nullptr, respond));
    if (method == "cancel") {
      allow_only(params, {"run"});
      const bool cancels = run_ != nullptr && params.value("run", Json(runs_)) == runs_;
      is_cancelled_ |= cancels;
      if (cancels) run_->interrupt(SIGINT);
      return respond(success({{"cancelled", cancels}}));
    }
    if (method != "shutdown")
      throw RpcError(Code::unknown_method,
                     fmt::format("'{}' is not one of list, run, cancel, create, registry and shutdown", method));
    respond(success(nullptr));
    close();
  }

  // Only a whole listing can show that a test is gone.
  void list(const Json& params, const Respond& respond) {
    tasks_.emplace_back(to_list(words_, params), nullptr, [=, this, is_whole = params.empty()](Json response) {
      if (response.contains("result")) {
        Json& listing = response["result"];
        const Json changes = is_whole ? known_tests_.update(listing) : Json();
        if (!changes.is_null()) send(notification("tests-changed", changes));
        listing.erase("builds");
        listing.erase("stamps");
      }
      respond(std::move(response));
    });
  }

  void refresh() {
    is_refreshing_ = true;
    list(Json::object(), [this](const Json& response) {
      is_refreshing_ = false;
      known_tests_.has_failed = response.contains("error");
      if (known_tests_.has_failed) send(notification("listing-failed", {{"message", response["error"]["message"]}}));
    });
  }

  void run(const Json& params, const Respond& respond) {
    if (run_ != nullptr) throw RpcError(Code::busy, fmt::format("run {} is still going", runs_));
    run_ = &tasks_.emplace_back(
        to_run(words_, params), [this](Json event) { send_event(std::move(event)); },
        [this](const Json& response) { end_run(response); });
    respond(success({{"run", ++runs_}}));
  }

  // The last event waits for the run's process, so that the client may start another at once.
  void send_event(Json event) {
    event["run"] = runs_;
    if (event["event"] == "run-finished") return void(last_event_ = std::move(event));
    send(notification("event", std::move(event)));
  }

  void end_run(const Json& response) {
    run_ = nullptr;
    is_cancelled_ = false;
    Json event = std::exchange(last_event_, {});
    if (event.is_null()) event = {{"event", "run-finished"}, {"run", runs_}, {"counts", Json::object()}};
    if (const auto error = response.find("error"); error != response.end()) {
      const int signal = error->value("data", Json::object()).value("signal", 0);
      if (signal != SIGINT) event["error"] = error->at("message");
      event["exit_status"] = signal != 0 ? 128 + signal : error->at("code") == static_cast<int>(Code::refused) ? 2 : 70;
    }
    send(notification("event", std::move(event)));
  }

  Words words_;
  RpcPipes pipes_;
  std::list<Task> tasks_;
  KnownTests known_tests_;
  const Task* run_ = nullptr;
  std::int64_t runs_ = 0;
  Json last_event_;
  bool is_open_ = true;
  bool is_cancelled_ = false;
  bool is_refreshing_ = false;
};

}  // namespace
}  // namespace cordon::service

namespace cordon {

int serve_verb(const Invocation& invocation) {
  // The tests may be named later, in each request.
  std::vector<std::string> words{"."};
  words.insert(words.end(), invocation.words.begin(), invocation.words.end());
  if (!parse_arguments({invocation.verb, invocation.summary, words, invocation.inspect}, Arguments::Verb::run))
    return 0;
  std::signal(SIGCHLD, SIG_DFL);
  std::signal(SIGPIPE, SIG_IGN);
  service::Service({invocation.words.begin(), invocation.words.end()}).serve();
  return 0;
}

}  // namespace cordon
