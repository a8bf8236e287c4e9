// A place to run cordon in, as this user or as an ordinary one.
#pragma once

#include <vector>

#include "support/scenes.hpp"

namespace cordon::testing {

enum class User : std::uint8_t { current, ordinary };

// The ordinary one too, where the tests run as root.
std::vector<User> users();

// Asks util-linux, not cordon.
bool can_make_namespaces();
// Skips the test without them.
void require_namespaces();

class Site : public Workspace {
 public:
  explicit Site(User user = User::current);
  Site(const Site&) = delete;
  Site& operator=(const Site&) = delete;
  ~Site() { remove_tree(outside_); }

  // A folder that the user could write, and that is neither the working folder nor under /tmp.
  [[nodiscard]] std::string outside() const { return outside_; }
  // A copy of the subject, which the user can run.
  std::string program(const std::string& name) const;
  // As `scripted`; the commands stop at the first that fails, and `refused COMMAND` fails if that succeeds.
  std::string cases(const Words& names, const std::string& commands) const;

  // `before` starts cordon.
  [[nodiscard]] Words command(const Words& arguments, const Words& before = {}) const;
  RunOutcome run(const Words& arguments, const Words& before = {}) const;

 private:
  User user_;
  std::string outside_ = "/var/tmp/cordon-test-XXXXXX";
};

// Listens on a free loopback port, or on a Unix socket.
class Listener {
 public:
  explicit Listener(const std::string& path = "");

  [[nodiscard]] const std::string& address() const { return address_; }
  [[nodiscard]] bool was_reached() const;

 private:
  Descriptor socket_;
  std::string address_;
};

void check_all_pass(const RunOutcome& run);

}  // namespace cordon::testing
