#include "executors/reply_collector.hpp"

#include "protocol/codec.hpp"
#include "protocol/overloaded.hpp"

namespace cordon {

void collect_report(JobReply& reply, Report report) {
  ProcessFacts& facts = reply.facts;
  const auto at = [&](std::uint32_t index) -> CaseFacts& {
    if (index >= facts.cases.size()) throw ProtocolError("news of a case that was not asked for");
    return facts.cases[index];
  };
  std::visit(
      Overloaded{
          [&](CasesListed& part) { std::move(part.cases.begin(), part.cases.end(), std::back_inserter(reply.listed)); },
          [&](Recognised& result) { reply.recognised = std::move(result); },
          [&](Launched&) {
            if (reply.launched) facts = {std::vector<CaseFacts>(reply.asked)};
            reply.launched = true;
            reply.ended = false;
          },
          [&](CaseFound& found) {
            facts.self_listing = true;
            facts.cases.push_back({std::move(found.name)});
          },
          [&](StageFailed& failed) { facts.failed_stages.push_back(std::move(failed.end)); },
          [&](CaseStarted& start) {
            at(start.index).started = true;
            at(start.index).outcome.reset();
            facts.latest = start.index;
          },
          [&](CaseFailed& failed) { at(failed.index).failures.push_back(std::move(failed.failure)); },
          [&](CaseEnded& end) {
            CaseFacts& one = at(end.index);
            one.outcome = end.outcome;
            one.duration = end.duration;
            one.usage = end.usage;
            if (!one.skipped_itself) one.skip_reason = std::move(end.reason);
          },
          [&](CaseSkipped& skip) {
            at(skip.index).skipped_itself = true;
            at(skip.index).skip_reason = std::move(skip.reason);
          },
          [&](ResultReported& news) { at(news.index).reported.push_back(std::move(news.result)); },
          [&](StageEnded& news) { at(news.index).stages.push_back(news.result); },
          [&](PropertyRecorded& news) {
            std::vector<Property>& properties = at(news.index).properties;
            std::erase_if(properties, [&](const Property& old) { return old.name == news.property.name; });
            properties.push_back(std::move(news.property));
          },
          [&](Printed& output) {
            CaseFacts& one = at(output.index);
            if (!output.live) (output.stream == Stream::out ? one.out : one.err).emplace_back(output.bytes);
          },
          [&](ProcessEnded& end) {
            facts.end = std::move(end);
            reply.ended = true;
          },
          [](auto&) { throw ProtocolError("a message out of turn"); },
      },
      report);
}

void cut_off(JobReply& reply, Ending ending, std::string why) {
  if (!reply.ended || !reply.listed.empty())
    reply.facts.end = {.ending = ending, .progress = Progress::before_done, .detail = std::move(why)};
  reply.launched = reply.ended = true;
}

}  // namespace cordon
