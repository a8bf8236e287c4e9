// Turns a job into a request to an executor. No I/O.
#pragma once

#include "model/options.hpp"
#include "results/entry_results.hpp"
#include "schedule/scheduler.hpp"

namespace cordon {

List request_to_list(Program program, const Entry& entry, const RunOptions& options);
Run request_to_run(const GrantedJob& granted, const Entry& entry, const EntryResults& results,
                   const RunOptions& options);

// How long an executor may stay silent over such a request. Zero: for ever.
Duration reply_timeout_for(const Program& program, const Supervision& supervision);

}  // namespace cordon
