#include "isolation/sandbox/landlock.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>

#include "protocol/kernel.hpp"

namespace cordon::landlock {
namespace {

// The values of <linux/landlock.h>, which old systems lack.
constexpr std::uint32_t ask_for_version = 1U << 0;
constexpr int path_beneath_rule = 1;
constexpr std::uint64_t write_file = 1U << 1;
constexpr std::uint64_t remove_and_make = 0x1ffU << 4;  // folders, files, devices, sockets, FIFOs and links
constexpr std::uint64_t refer = 1U << 13;
constexpr std::uint64_t truncate = 1U << 14;
constexpr std::uint64_t resolve_unix = 1U << 16;
constexpr std::uint64_t rights_on_files = write_file | truncate | resolve_unix;
constexpr std::uint64_t scope_abstract_sockets = 1U << 0;
constexpr std::uint64_t scope_signals = 1U << 1;

struct Attributes {
  std::uint64_t files;
  std::uint64_t network;
  std::uint64_t scopes;
};

struct [[gnu::packed]] PathBeneath {
  std::uint64_t allowed_access;
  std::int32_t parent;
};

Descriptor create(Attributes attributes) {
  return Descriptor(static_cast<int>(checked("creating Landlock rules", [&] {
    return syscall(kernel::landlock_create_ruleset, &attributes, sizeof attributes, 0);
  })));
}

std::uint64_t since(long needed, std::uint64_t rights) { return version() >= needed ? rights : 0; }

}  // namespace

long version() {
  static const long known = syscall(kernel::landlock_create_ruleset, nullptr, 0, ask_for_version);
  return std::max(known, 0L);
}

std::uint64_t right_to_write() { return since(1, write_file | remove_and_make) | since(3, truncate); }

std::uint64_t right_to_move() { return since(2, refer); }

std::uint64_t right_to_connect() { return since(sockets_since, resolve_unix); }

Rules::Rules(std::uint64_t handled) : handled_(handled), rules_(handled == 0 ? Descriptor() : create({handled})) {}

void Rules::allow(const std::filesystem::path& path, std::uint64_t rights) {
  const Descriptor place(open(path.c_str(), O_PATH | O_CLOEXEC));
  if (!place) return;
  const PathBeneath rule{rights & handled_ & (is_directory(path) ? handled_ : rights_on_files), place.get()};
  if (rule.allowed_access == 0) return;
  checked("opening " + path.string() + " with Landlock",
          [&] { return syscall(kernel::landlock_add_rule, rules_.get(), path_beneath_rule, &rule, 0); });
}

bool Rules::enforce() const { return !rules_ || syscall(kernel::landlock_restrict_self, rules_.get(), 0) == 0; }

void confine_signals(bool and_abstract_sockets) {
  if (version() < scopes_since) return;
  // Once a later rule set handles files, a set that does not mention moves between folders refuses them all.
  const Descriptor rules =
      create({.files = refer, .scopes = scope_signals | (and_abstract_sockets ? scope_abstract_sockets : 0)});
  const Descriptor root(open("/", O_PATH | O_CLOEXEC));
  const PathBeneath anywhere{refer, root.get()};
  syscall(kernel::landlock_add_rule, rules.get(), path_beneath_rule, &anywhere, 0);
  prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  checked("confining signals with Landlock", [&] { return syscall(kernel::landlock_restrict_self, rules.get(), 0); });
}

}  // namespace cordon::landlock
