// All that an executor has said about one process.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/spooled_text.hpp"
#include "protocol/messages.hpp"

namespace cordon {

struct CaseFacts {
  std::string found_name;  // when the program named it while running
  bool started = false;
  std::optional<Outcome> outcome;  // once it has ended
  Duration duration{};
  std::string skip_reason;
  std::vector<Failure> failures;
  std::vector<SpooledText> out;  // in the parts in which it came
  std::vector<SpooledText> err;
  bool skipped_itself = false;  // by a call, behind its framework's back
  std::vector<ReportedResult> reported;
  std::vector<StageResult> stages;
  std::vector<Property> properties;
  Usage usage;
  bool is_tolerated = false;  // it is in quarantine, or expected to fail
};

struct ProcessFacts {
  std::vector<CaseFacts> cases;
  std::optional<std::uint32_t> latest;  // the case that started last
  ProcessEnded end;
  bool is_part = false;       // of a CTest entry's cases, so that its exit status is not the one that ctest would see
  bool is_rest = false;       // of a process whose other cases had a part in the entry's output and exit status
  bool self_listing = false;  // case 0 stands for the program, and counts only if something is laid to it
  std::vector<ProcessEnded> failed_stages;  // of the set-up and teardown commands

  // By the run's end, or the loss of the executor.
  [[nodiscard]] bool was_cut_short() const {
    return end.ending == Ending::cancelled || end.ending == Ending::executor_lost;
  }
};

// An executor's reply to one request, to list cases or to run them.
struct JobReply {
  explicit JobReply(std::size_t cases) : asked(cases) { facts.cases.resize(cases); }

  std::size_t asked;  // how many cases the request named
  ProcessFacts facts;
  bool launched = false;
  bool ended = false;
  std::vector<ListedCase> listed;
  std::optional<Recognised> recognised;
};

}  // namespace cordon
