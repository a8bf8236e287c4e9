#include "isolation/sandbox/landlock.hpp"

#include <fcntl.h>
#include <linux/landlock.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>

namespace cordon::landlock {
namespace {

constexpr std::uint64_t refer = 1U << 13;
constexpr std::uint64_t truncate = 1U << 14;
constexpr std::uint64_t resolve_unix = 1U << 16;
constexpr std::uint64_t rights_on_files = LANDLOCK_ACCESS_FS_WRITE_FILE | truncate | resolve_unix;
constexpr std::uint64_t scope_abstract_sockets = 1U << 0;
constexpr std::uint64_t scope_signals = 1U << 1;

struct Attributes {
  std::uint64_t files;
  std::uint64_t network;
  std::uint64_t scopes;
};

Descriptor create(Attributes attributes) {
  return Descriptor(static_cast<int>(checked("creating Landlock rules", [&] {
    return syscall(SYS_landlock_create_ruleset, &attributes, sizeof attributes, 0);
  })));
}

std::uint64_t since(long needed, std::uint64_t rights) { return version() >= needed ? rights : 0; }

}  // namespace

long version() {
  static const long known = syscall(SYS_landlock_create_ruleset, nullptr, 0, LANDLOCK_CREATE_RULESET_VERSION);
  return std::max(known, 0L);
}

std::uint64_t right_to_write() {
  return since(1, LANDLOCK_ACCESS_FS_WRITE_FILE | LANDLOCK_ACCESS_FS_REMOVE_DIR | LANDLOCK_ACCESS_FS_REMOVE_FILE |
                      LANDLOCK_ACCESS_FS_MAKE_CHAR | LANDLOCK_ACCESS_FS_MAKE_DIR | LANDLOCK_ACCESS_FS_MAKE_REG |
                      LANDLOCK_ACCESS_FS_MAKE_SOCK | LANDLOCK_ACCESS_FS_MAKE_FIFO | LANDLOCK_ACCESS_FS_MAKE_BLOCK |
                      LANDLOCK_ACCESS_FS_MAKE_SYM) |
         since(3, truncate);
}

std::uint64_t right_to_move() { return since(2, refer); }

std::uint64_t right_to_connect() { return since(sockets_since, resolve_unix); }

Rules::Rules(std::uint64_t handled) : handled_(handled), rules_(handled == 0 ? Descriptor() : create({handled})) {}

void Rules::allow(const std::filesystem::path& path, std::uint64_t rights) {
  const Descriptor place(open(path.c_str(), O_PATH | O_CLOEXEC));
  if (!place) return;
  const landlock_path_beneath_attr rule{rights & handled_ & (is_directory(path) ? handled_ : rights_on_files),
                                        place.get()};
  if (rule.allowed_access == 0) return;
  checked("opening " + path.string() + " with Landlock",
          [&] { return syscall(SYS_landlock_add_rule, rules_.get(), LANDLOCK_RULE_PATH_BENEATH, &rule, 0); });
}

bool Rules::enforce() const { return !rules_ || syscall(SYS_landlock_restrict_self, rules_.get(), 0) == 0; }

void confine_signals(bool and_abstract_sockets) {
  if (version() < scopes_since) return;
  // Once a later set handles files, one that is silent on moves between folders refuses them all.
  const Descriptor rules =
      create({.files = refer, .scopes = scope_signals | (and_abstract_sockets ? scope_abstract_sockets : 0)});
  const Descriptor root(open("/", O_PATH | O_CLOEXEC));
  const landlock_path_beneath_attr anywhere{refer, root.get()};
  syscall(SYS_landlock_add_rule, rules.get(), LANDLOCK_RULE_PATH_BENEATH, &anywhere, 0);
  prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  checked("confining signals with Landlock", [&] { return syscall(SYS_landlock_restrict_self, rules.get(), 0); });
}

}  // namespace cordon::landlock
