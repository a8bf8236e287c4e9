// The observer that a person reads: a progress bar on a terminal, plain lines in a pipe.
#pragma once

#include <memory>

#include "report/reports.hpp"

namespace cordon {

// Borrows the descriptor. Reads TERM, NO_COLOR and the current folder once.
std::unique_ptr<Observer> make_console(int descriptor, const ReportOptions& options);

}  // namespace cordon
