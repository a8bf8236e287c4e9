// Keeps a slow reader, such as a paused pager, from holding up the run.
#pragma once

#include <memory>
#include <string_view>

#include "model/events.hpp"

namespace cordon {

// While this observer exists, what a pipe, socket or terminal cannot take at once waits in a temporary file. Its
// destructor waits for the readers, unless a signal ended the run and they have stopped reading.
// It must be the last observer: at the end of the run, it throws std::system_error if writing to `console` has failed.
std::unique_ptr<Observer> make_backlog(int console);

// Writes the bytes, or adds them to the backlog. Returns errno, or 0.
int write_or_defer(int descriptor, std::string_view bytes);

}  // namespace cordon
