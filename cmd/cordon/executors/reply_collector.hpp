// Collects an executor's reports into its reply to one request.
#pragma once

#include <string>

#include "model/process_facts.hpp"

namespace cordon {

// Throws ProtocolError for a report that makes no sense here.
void collect_report(JobReply& reply, Report report);
// For an executor that has gone. What it said of the process before that stands.
void cut_off(JobReply& reply, Ending ending, std::string why);

}  // namespace cordon
