// Tells whoever runs the test about the program on the terminal.
#pragma once

#include <sys/types.h>

#include <string>

namespace cordon::terminal {

// Called in the parent after the fork, while the child is held back before its exec.
void announce_child(pid_t pid, const std::string& name);

// The program has died of a signal that the harness neither sent nor typed. It has not been reaped yet.
[[noreturn]] void report_crash(pid_t pid, int signal, const std::string& last_screen);
// The same, noticed in a destructor: must not throw.
void note_crash(pid_t pid, int signal, const std::string& last_screen);

}  // namespace cordon::terminal
