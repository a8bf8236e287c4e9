// Words a job as a request to an executor. No I/O.
#pragma once

#include "results/result_store.hpp"
#include "schedule/scheduler.hpp"

namespace cordon {

List request_to_list(Program program, const Entry& entry, const RunOptions& options);
Run request_to_run(const GrantedJob& granted, const Entry& entry, const EntryResults& page, const RunOptions& options);

// How long an executor may stay silent over such a request. Zero: for ever.
Duration patience_for(const Program& program, const Supervision& supervision);

}  // namespace cordon
