// The server of a multi-process test: it doubles two numbers, and then waits to be killed.
#include <unistd.h>

#include <cordon/client.hpp>
#include <string>

int main() {
  namespace client = cordon::client;
  client::identify("doubler");
  client::set_test_point_count(2);
  for (int served = 0; served < 2; ++served) {
    client::put("answer", std::to_string(2 * std::stoi(client::get("question"))));
    client::pass_test_point();
  }
  client::will_terminate(60);
  client::put("victim", std::to_string(getpid()));
  pause();
}
