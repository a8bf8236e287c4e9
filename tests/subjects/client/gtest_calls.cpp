// GoogleTest cases that use the client library, rightly and wrongly.
#include <gtest/gtest.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cordon/check.hpp>
#include <cordon/client.hpp>
#include <cstring>
#include <thread>
#include <vector>

#include "faults.hpp"

namespace client = cordon::client;
using namespace std::chrono_literals;

template <typename Body>
pid_t in_child(Body body) {
  const pid_t child = fork();
  if (child != 0) return child;
  body();
  _exit(0);
}

// To the socket that cordon has made for this test.
int send_raw(std::string_view bytes) {
  sockaddr_un address{AF_UNIX};
  std::strcpy(address.sun_path, std::getenv("CORDON_SOCKET"));
  const int line = socket(AF_UNIX, SOCK_STREAM, 0);
  EXPECT_EQ(connect(line, reinterpret_cast<sockaddr*>(&address), sizeof address), 0);
  send(line, bytes.data(), bytes.size(), MSG_NOSIGNAL);
  return line;
}

TEST(Good, PassesLargeValues) {
  std::string value(1'000'000, '\0');
  value.back() = 'x';
  const pid_t echo = in_child([] {
    client::put("back", client::get("out"));
    client::done();
  });
  client::put("out", value);
  EXPECT_TRUE(client::get("back") == value);
  waitpid(echo, nullptr, 0);
  client::done();
}

TEST(Good, CallsFromThreads) {
  client::set_test_point_count(8);
  std::vector<std::thread> threads;
  for (int index = 0; index < 8; ++index) {
    threads.emplace_back([index] {
      client::put(std::to_string(index + 1), client::get(std::to_string(index)));
      client::pass_test_point();
    });
  }
  client::put("0", "baton");
  EXPECT_EQ(client::get("8"), "baton");
  for (std::thread& thread : threads) thread.join();
  client::done();
}

TEST(Good, TearsDown) {
  const pid_t server = in_child([] {
    client::done();
    client::put("ready", "");
    pause();
  });
  client::get("ready");
  client::teardown();
  int status = 0;
  waitpid(server, &status, 0);
  EXPECT_TRUE(WIFSIGNALED(status));
}

TEST(Good, ClosesItsDescriptors) {
  waitpid(in_child([] {
            client::identify("daemon");
            closefrom(3);
            client::done();
          }),
          nullptr, 0);
}

TEST(Queue, Leaves) { client::put("key", "stale"); }

TEST(Queue, Finds) {
  client::put("key", "fresh");
  EXPECT_EQ(client::get("key"), "fresh");
}

TEST(Promise, IsKept) {
  client::will_terminate(60s);
  abort();
}

TEST(Promise, IsKeptAfterFailure) {
  ADD_FAILURE() << "too early";
  client::will_terminate(60s);
  abort();
}

TEST(Bad, FailsInChild) {
  waitpid(in_child([] {
            client::fail("the child disagrees");
            client::done();
          }),
          nullptr, 0);
}

TEST(Bad, MissesPoint) {
  client::set_test_point_count(2);
  client::pass_test_point();
}

TEST(Bad, ReportsResults) {
  client::report_result("first", 250ms, false);
  client::report_result("second", 1s, true, "it broke");
}

TEST(Bad, PeerCrashes) {
  in_child([] {
    std::thread worker([] {
      client::identify("server");
      store_at_zero();
    });
    worker.join();
  });
  client::get("never");
}

TEST(Bad, ObservedChildCrashes) {
  int gate[2];
  ASSERT_EQ(pipe(gate), 0);
  const pid_t child = in_child([&] {
    char go = 0;
    if (read(gate[0], &go, 1) == 1) store_at_zero();
  });
  client::observe_child(child);
  ASSERT_EQ(write(gate[1], "g", 1), 1);
  waitpid(child, nullptr, 0);
  client::report_child_crash(child, "the program crashed");
}

TEST(Bad, PutsTooMuch) { client::put("key", std::string(2'000'000, 'x')); }

void await_answer(int line) {
  char byte = 0;
  shutdown(line, SHUT_WR);
  recv(line, &byte, 1, 0);
}

TEST(Wire, Garbage) { await_answer(send_raw("hello\n")); }

TEST(Wire, Oversized) { await_answer(send_raw({"cdn\x01\x08\x00\x10\x00", 8})); }

TEST(Wire, Malformed) { await_answer(send_raw({"cdn\x01\x08\x00\x00\x00\xff\xff\xff\xff\xff\xff\xff\xff", 16})); }

TEST(Wire, CutShort) { await_answer(send_raw({"cdn\x01\x40\x00\x00\x00rest", 12})); }

TEST(Wire, Silent) {
  send_raw("");
  client::done();
}

TEST(Hasty, Garbage) { send_raw("hello\n"); }

TEST(Hasty, CutShort) { send_raw("cdn"); }

TEST(Check, Fails) { CORDON_CHECK_EQ(1, 2); }

TEST(Check, Skips) { CORDON_SKIP("not today"); }
