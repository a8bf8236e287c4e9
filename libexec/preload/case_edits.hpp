// Makes and undoes the executor's edits in a child that was forked at the case.
#pragma once

#include <cstddef>

#include "preload/case_fork_messages.hpp"

namespace cordon::preload {

// Undoes the earlier edits outside the case. Then takes at most `count` of the journal's, and makes those that are due.
void take_edits(std::size_t count = SIZE_MAX);

// Both do nothing if the program has changed any of that memory meanwhile.
void make_edits(journal::Edit::Span span);
void undo_edits(journal::Edit::Span span);

}  // namespace cordon::preload
