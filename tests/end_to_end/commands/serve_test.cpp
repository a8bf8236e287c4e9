// cordon serve, as an editor uses it.
#include <nlohmann/json.hpp>

#include "support/runs.hpp"

namespace cordon::testing {
namespace {

using Json = nlohmann::json;

class Editor {
 public:
  Editor(const Workspace& workspace, const Words& arguments)
      : requests_(workspace, "requests"),
        replies_(workspace, "replies"),
        cordon_(Words{"sh", "-c", R"(exec "$@" <requests >replies)", "sh", cordon_path(), "serve"} + arguments,
                workspace.path()) {}

  int ask(const std::string& method, const Json& params = Json::object()) {
    requests_.send(Json{{"jsonrpc", "2.0"}, {"id", ++asked_}, {"method", method}, {"params", params}}.dump());
    return asked_;
  }

  // The first message, heard or yet to come, that has the value there.
  Json await(const std::string& place, const Json& value) {
    for (std::size_t index = 0;; ++index) {
      if (index == heard_.size()) heard_.push_back(Json::parse(replies_.receive()));
      const Json::json_pointer pointer(place);
      if (heard_[index].contains(pointer) && heard_[index].at(pointer) == value)
        return std::exchange(heard_[index], Json::object());
    }
  }

  Json call(const std::string& method, const Json& params = Json::object()) {
    return await("/id", ask(method, params));
  }
  Json event(const std::string& kind) { return await("/params/event", kind)["params"]; }
  int wait() { return cordon_.wait().status; }

 private:
  Mailbox requests_;
  Mailbox replies_;
  Child cordon_;
  int asked_ = 0;
  std::vector<Json> heard_;
};

TEST_CASE("serve lists, runs and cancels, one run at a time") {
  const Remains remains;
  const Workspace workspace;
  const Mailbox news(workspace, "news");
  const std::string odd = "a \"*\" (or) b";
  Editor editor(
      workspace,
      {scripted(workspace, {odd, "fails", "stalls"}, "[ $1 != 1 ] || exit 1; [ $1 = 0 ] || " + stall_once), "-j1"});
  const Json tests = editor.call("list")["result"]["tests"];
  REQUIRE(tests.size() == 3);
  CHECK(tests[0]["name"] == "S." + odd);
  CHECK(tests[0]["file"].get<std::string>().ends_with("gtest_scripted.cpp"));
  CHECK(tests[0]["line"] > 0);
  CHECK(tests[0]["outcomes"].empty());

  CHECK(editor.call("run", {{"tests", Json::array({tests[0], tests[1]})}})["result"]["run"] == 1);
  CHECK(editor.event("executor-started")["slot"] == 0);
  CHECK(editor.event("case-finished")["case"]["name"] == "S." + odd);
  CHECK(editor.event("executor-stopped")["run"] == 1);
  CHECK(editor.event("run-finished")["counts"] == Json{{"passed", 1}, {"failed", 1}});

  CHECK(editor.call("run", {{"filter", "stalls"}})["result"]["run"] == 2);
  news.receive();
  CHECK(editor.call("run")["error"]["code"] == -32001);
  CHECK(editor.call("list")["result"]["tests"][1]["outcomes"][0]["status"] == "failed");
  CHECK(editor.call("cancel", {{"run", 1}})["result"]["cancelled"] == false);
  CHECK(editor.call("cancel")["result"]["cancelled"] == true);
  CHECK(editor.event("run-finished")["exit_status"] == 128 + SIGINT);
  CHECK(editor.call("cancel")["result"]["cancelled"] == false);

  editor.call("run", {{"options", {"--timeout", "soon"}}});
  const Json refused = editor.event("run-finished");
  CHECK(refused["exit_status"] == 2);
  CHECK(contains(refused["error"].get<std::string>(), "--timeout"));
  CHECK(editor.call("shutdown").contains("result"));
  CHECK(editor.wait() == 0);
}

TEST_CASE("serve runs just the tests that are named, and tears down after a cancel and a shutdown") {
  const Remains remains;
  const Workspace workspace;
  const Mailbox news(workspace, "news");
  workspace.script("a.t", "echo 1..2; echo ok 1; echo not ok 2");
  workspace.script("below/a.t", "echo 1..1; echo ok 1");
  workspace.script("stalls", stall_once);
  workspace.write("cordon.toml",
                  "[[program]]\npath = 'a.t'\n[[program]]\npath = 'below/a.t'\n[[program]]\npath = 'stalls'\nteardown "
                  "= 'sh -c \"sleep 0.2; echo done >torn\"'");
  Editor editor(workspace, {"--filter=not nothing"});
  editor.call("run", {{"tests", Json::array({{{"suite", "a.t"}, {"name", "a.t"}}})}, {"options", {"-k", "a.t"}}});
  CHECK(editor.event("run-finished")["counts"] == Json{{"passed", 1}, {"failed", 1}, {"filtered", 2}});
  CHECK(editor.call("list")["result"]["tests"][0]["outcomes"].at(0)["status"] == "failed");
  editor.call("run", {{"filter", "stalls"}});
  news.receive();
  editor.call("cancel");
  editor.call("shutdown");
  editor.event("run-finished");
  CHECK(editor.wait() == 0);
  CHECK(workspace.read("torn") == "done\n");
}

TEST_CASE("a run that is cancelled while it selects its cases is no fault of serve") {
  const Workspace workspace;
  write_tree_with_fixture(workspace);
  Editor editor(workspace, {});
  const Descriptor stalled = stall_listing(workspace, [&] { editor.call("run", {{"filter", "S.a"}}); });
  editor.call("cancel");
  const Json finished = editor.event("run-finished");
  CHECK(finished["exit_status"] == 128 + SIGINT);
  CHECK_FALSE(finished.contains("error"));
}

TEST_CASE("serve tells of tests that a rebuild adds, removes or changes") {
  const Workspace workspace;
  workspace.script("edited", "true");
  write_tree(workspace, "sh(stays true LABELS quick)\nsh(goes true)\nadd_test(edited ./edited)");
  Editor editor(workspace, {});
  CHECK(editor.call("list")["result"]["tests"][0]["tags"] == Json{"quick"});
  write_tree(workspace, "sh(stays true LABELS quick)\nsh(comes true)\nadd_test(edited ./edited)");
  Json changes = editor.await("/method", "tests-changed")["params"];
  CHECK(changes["added"].at(0)["name"] == "comes");
  CHECK(changes["removed"] == Json::array({{{"suite", "goes"}, {"name", "goes"}}}));
  CHECK(changes["changed"].empty());
  workspace.script("edited", "false");
  changes = editor.await("/method", "tests-changed")["params"];
  REQUIRE(changes["changed"].size() == 1);
  CHECK(changes["changed"][0]["name"] == "edited");

  const std::string tree = workspace.read("CTestTestfile.cmake");
  workspace.write("CTestTestfile.cmake", "add_test(");
  editor.await("/method", "listing-failed");
  workspace.write("CTestTestfile.cmake", tree);
  CHECK(editor.await("/method", "tests-changed")["params"]["changed"].empty());
}

TEST_CASE("serve gives files that an editor can open, and takes a filter as it is written") {
  const Workspace workspace;
  workspace.write("src/near.cpp", "");
  workspace.write("source", "../src/near.cpp");
  std::filesystem::create_directories(workspace.path() / "build/bin");
  std::filesystem::copy_file(scripted(workspace, {"a"}), workspace.path() / "build/bin/tests");
  Editor editor(workspace, {"build/bin/tests"});
  CHECK(editor.call("list", {{"filter", ""}})["result"]["tests"].at(0)["file"] ==
        canonical(workspace.path() / "src/near.cpp").string());
  CHECK(editor.call("list", {{"filter", "a) or (b"}})["error"]["code"] == -32000);
}

TEST_CASE("serve names what is registered, and runs several factories at once") {
  const Workspace workspace;
  const Mailbox go(workspace, "go");
  workspace.script("bin/cordon-new-slow", "read word <go; echo made");
  const std::string path = getenv("PATH");
  setenv("PATH", fmt::format("{}/bin:{}", workspace.path().string(), path).c_str(), 1);
  Editor editor(workspace, {});
  setenv("PATH", path.c_str(), 1);
  const Json registry = editor.call("registry")["result"];
  for (const auto& [kind, name] : {std::pair{"frameworks", "catch2"}, {"launchers", "slurm"}, {"factories", "slow"}}) {
    CHECK(contains(registry.at(kind).dump(), fmt::format(R"("name":"{}")", name)));
  }
  const int slow = editor.ask("create", {{"factory", "slow"}, {"name", "x"}, {"location", "slow.txt"}});
  const Json made = editor.call("create", {{"name", "Parser.Empty"}});
  CHECK(contains(workspace.read(made["result"]["files"].at(0)["path"]), "Empty"));
  CHECK(editor.call("create", {{"name", "Parser.Empty"}})["error"]["code"] == -32000);
  go.send("on");
  CHECK(editor.await("/id", slow).contains("result"));
  CHECK(workspace.read("slow.txt") == "made\n");
}

TEST_CASE("serve answers each bad message with its error, and goes on") {
  const auto replies_to = [](const std::string& input) {
    const Workspace workspace;
    workspace.write("input", input);
    const Finished served = workspace.execute({"sh", "-c", "\"$0\" serve <input", cordon_path()});
    CHECK(served.status == 0);
    return served.out;
  };
  const std::string cancel = R"({"jsonrpc":"2.0","id":"x","method":"cancel"})";
  const std::string answer = R"({"id":"x","jsonrpc":"2.0","result":{"cancelled":false}})";
  for (const auto& [message, code] :
       std::map<std::string, int>{{"{]", -32700},
                                  {"\xff", -32700},
                                  {"7", -32600},
                                  {"[]", -32600},
                                  {R"({"id":1,"method":"list"})", -32600},
                                  {std::string(100'000, '[') + std::string(100'000, ']'), -32600},
                                  {std::string(17 << 20, 'x'), -32600},
                                  {R"({"jsonrpc":"2.0","id":1,"method":"dance"})", -32601},
                                  {R"({"jsonrpc":"2.0","id":1,"method":"run","params":{"test":[]}})", -32602},
                                  {R"({"jsonrpc":"2.0","id":1,"method":"run","params":{"tests":[]}})", -32602},
                                  {R"({"jsonrpc":"2.0","id":1,"method":"list","params":{"filter":7}})", -32602}}) {
    const Words lines = lines_in(replies_to(message + "\r\n\r\n" + cancel));
    INFO(message.substr(0, 80));
    REQUIRE(lines.size() == 2);
    CHECK(Json::parse(lines[0])["error"]["code"] == code);
    CHECK(lines[1] == answer);
  }
  CHECK(replies_to("\xef\xbb\xbf[" + cancel + R"(,{"jsonrpc":"2.0","method":"cancel"}])") == "[" + answer + "]\n");
  const auto framed = [](const std::string& text) {
    return fmt::format("Content-Length: {}\r\n\r\n{}", text.size(), text);
  };
  CHECK(replies_to(framed(cancel) + framed("\n" + cancel)) == framed(answer) + framed(answer));
}

}  // namespace
}  // namespace cordon::testing
