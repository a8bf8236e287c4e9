// The system calls through which a test can reach an input, and the seccomp filter that reports them.
#pragma once

#include <array>
#include <cstdint>
#include <string>

namespace cordon {

struct WatchedCall {
  enum class Kind : std::uint8_t {
    // On a path.
    look,
    inspect,  // also tells when the file was last written
    enter,
    open,       // its flags follow the path
    open_how,   // a pointer to its flags does
    overwrite,  // as creat
    alter,      // changes a file in place
    create,
    remove,
    rename,
    link,
    execute,
    // Others.
    list,
    socket,
    bind,
    connect,
    reach_process,
    share_object,  // of System V, unless its key is private
    set_filter,
    unseen,  // afterwards, files are used in ways that cannot be followed
  };

  long number = 0;
  Kind kind = Kind::unseen;
  std::uint8_t place = 0;   // which argument is the path, the address or the process
  bool has_folder = false;  // the argument before each path is a descriptor
};

// A call that a thread waits to make.
struct PendingCall {
  int thread = 0;
  WatchedCall what;
  std::array<std::uint64_t, 6> arguments{};
};

// A call that is not in the table is `unseen`. A call for another kind of processor, such as 32-bit x86, is of the kind
// `set_filter`: the filter holds up all of those.
WatchedCall watched_call(std::uint32_t architecture, long number);

// The filter's instructions. Throws std::system_error.
std::string notifying_filter();

}  // namespace cordon
