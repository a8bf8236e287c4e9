// The namespaces of a sandbox, apart from what is mounted in them. Each function throws std::system_error.
#pragma once

#include <sys/types.h>

namespace cordon {

// As fork, but the child is process 1 of new user, mount, process and IPC namespaces, and of a network namespace if
// asked. It keeps its ids, and has every capability over what is new.
pid_t fork_into_namespaces(bool own_network);

// Call these in that child, once it has its own /proc.
void start_loopback();
void scatter_process_ids();

bool holds_system_v_objects();

}  // namespace cordon
