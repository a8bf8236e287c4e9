// The words before a test's file, such as its LOG_COMPILER. Decides whether cordon can reach the cases behind them.
#pragma once

#include "protocol/messages.hpp"
#include "sources/automake/folder.hpp"

namespace cordon::automake {

// For all of these, the program already has its folder and its environment.
std::string path_in_folder(const Program& program, const std::string& file);
// Or libtool's script for one.
bool is_binary(const Program& program, const std::string& file);
// Whether the launcher seems to run the rest of its command line, as a wrapper must.
bool passes_arguments(const Program& program, const Words& launcher);

// The launcher is then the program.
void run_as_written(Words launcher, const std::string& file, Program& program);
// The file is the program wherever that is possible, so that its framework is recognised. The launcher may be empty.
void run_with_launcher(Words launcher, const std::string& file, Program& program);

}  // namespace cordon::automake
