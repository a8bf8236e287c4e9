#include "workflow/listing.hpp"

#include "base/signals.hpp"

namespace cordon {

RunOutcome list_entries(std::vector<Entry> entries, RunOptions options) {
  options.list_only = true;
  RunOutcome listing = run_entries(std::move(entries), options, {});
  if (listing.result.signal != 0) throw Interrupted(listing.result.signal);
  return listing;
}

}  // namespace cordon
