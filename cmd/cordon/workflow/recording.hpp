// The history's part in a run. Whatever is wrong with the store becomes a notice, and the tests go on.
#pragma once

#include <memory>

#include "history/recorder.hpp"
#include "workflow/preparation.hpp"

namespace cordon {

// Opens the store in Preparation::state_folder, and hands what it knows to the filters and the schedule.
void load_history(const Arguments& arguments, Preparation& preparation);

// A fingerprint of the entries' names, arguments, folders, expectations and states, which `cordon resume` compares.
// It is stored, so its fields must never change: runs interrupted under an earlier release could not be resumed. That
// is why `watch` and `serve` have their own in rebuild_detector.cpp, which also covers timeouts, fixtures and built
// files.
std::string resume_fingerprint(std::span<const Entry> entries);

// Null when there is no store to write to.
std::unique_ptr<Recorder> make_recorder(const Arguments& arguments, Preparation& preparation);

// Stores the end of the run, and adds to the result what only the history knows.
void finish_recording(Recorder& recorder, const Preparation& preparation, const ReportOptions& reports,
                      RunResult& result);

}  // namespace cordon
