// Lists a GLib program's cases, and selects some of them with its flags.
#pragma once

#include "frameworks/framework.hpp"

namespace cordon::glib {

Listing list_cases(const Subject& subject, const TryProgram& try_program);

// Places in Run::cases, in the order in which they will run.
std::vector<std::uint32_t> order_of(const Run& run);
Command command_to_run(const Subject& subject, const Run& run);
// For a person: with no flag but those that select.
std::vector<std::string> arguments_to_run(const Run& run);

// For a program whose `main` ignores GLib's flags, where no hook can pass them on. Its cases are read from the TAP that
// it prints.
inline constexpr std::string_view tap_dialect = "tap";
// Starts the dialect of a program whose names hold random numbers. That dialect is the flag which keeps them the same.
inline constexpr std::string_view seed_flag = "--seed=";

}  // namespace cordon::glib
