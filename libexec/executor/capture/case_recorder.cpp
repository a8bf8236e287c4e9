#include "executor/capture/case_recorder.hpp"

#include <cxxabi.h>

#include <cstdlib>
#include <cstring>
#include <memory>
#include <utility>

namespace cordon {
namespace {

constexpr std::size_t failure_text_limit = std::size_t{256} << 10;
constexpr std::size_t property_limit = std::size_t{256} << 10;

std::string capped(std::string_view text) {
  CappedText kept(failure_text_limit / 4);
  kept.append(text);
  return kept.take();
}

// Takes a text and its zero byte from the front. Nothing when there is no such byte.
std::optional<std::string> take_text(std::string_view& record) {
  const std::size_t end = record.find('\0');
  if (end == std::string_view::npos) return std::nullopt;
  return std::string(std::exchange(record, record.substr(end + 1)).substr(0, end));
}

std::string readable_type(std::string_view mangled) {
  // GCC marks the types that are private to one file.
  const std::string name(mangled.substr(mangled.starts_with('*') ? 1 : 0));
  const std::unique_ptr<char, void (*)(void*)> readable(abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr),
                                                        std::free);
  return readable ? readable.get() : name;
}

}  // namespace

CaseRecorder::CaseRecorder(Slot& slot, const Supervision& supervision, std::size_t cases)
    : link_(slot.link),
      stack_reader_(slot.stack_reader),
      supervision_(supervision),
      cases_(cases),
      cases_asked_(cases),
      held_{{{CappedText(supervision.output_limit)}, {CappedText(supervision.output_limit)}}},
      time_(link_.now()),
      last_step_(time_) {
  if (!supervision.patterns.empty() || !supervision.after_match.patterns.empty()) {
    search_.emplace(supervision, slot.scratch);
  }
  if (supervision.keep_files) kept_.emplace(slot.scratch);
}

void CaseRecorder::note_output(Stream stream, std::string_view bytes) {
  if (supervision_.live && !bytes.empty()) link_.send(Printed{0, stream, true, std::string(bytes)});
  if (kept_) kept_->append(stream, bytes);
  if (!search_) return;
  search_->append(bytes);
  if (!matched_at_ && search_->has_matched_for_timeout()) matched_at_ = time_;
}

std::uint32_t CaseRecorder::add_case(std::string name) {
  cases_.push_back({.started = last_step_});
  link_.send(CaseFound{std::move(name)});
  return static_cast<std::uint32_t>(cases_.size() - 1);
}

void CaseRecorder::start_case(std::uint32_t index) {
  cases_.at(index).started = last_step_ = time_;
  cases_.at(index).cpu_before = usage_.cpu_time;
  latest_case_ = index;
  if (index < cases_asked_) current_case_ = index;
  link_.send(CaseStarted{index});
}

void CaseRecorder::fail(std::uint32_t index, Failure failure) {
  std::size_t& bytes = cases_.at(index).failure_bytes;
  if (bytes > failure_text_limit) return;
  failure.text = capped(failure.text);
  bytes += failure.text.size() + 1;
  if (bytes > failure_text_limit) failure.text += "\n[cordon: any further failures are omitted]";
  link_.send(CaseFailed{index, std::move(failure)});
}

void CaseRecorder::end_case(std::uint32_t index, Outcome outcome, std::string skip_reason) {
  CaseState& state = cases_.at(index);
  if (state.started != Duration::zero()) {
    state.duration += time_ - std::exchange(state.started, {});
    state.usage = {usage_.peak_memory, state.usage.cpu_time + usage_.cpu_time - state.cpu_before};
    last_step_ = time_;
  }
  link_.send(CaseEnded{index, outcome, state.duration, capped(skip_reason), state.usage});
}

void CaseRecorder::end_stage(std::uint32_t index, StageResult result) { link_.send(StageEnded{index, result}); }

void CaseRecorder::record_property(std::uint32_t index, Property&& property) {
  std::size_t& bytes = cases_.at(index).property_bytes;
  if (bytes > property_limit) return;
  bytes += sizeof property + property.name.size() + property.value.size();
  if (bytes > property_limit) property = {"cordon", "further properties are omitted"};
  link_.send(PropertyRecorded{index, std::move(property)});
}

void CaseRecorder::note_saved_throw(std::uint32_t number, std::shared_ptr<SavedStack> stack) {
  constexpr std::size_t most_saved_throws = 4;
  if (stack) saved_throws_[number] = std::move(stack);
  if (saved_throws_.size() > most_saved_throws) saved_throws_.erase(saved_throws_.begin());
}

Throw CaseRecorder::last_throw() {
  std::string_view record = last_throw_;
  std::uint32_t number = 0;
  if (record.size() < sizeof number) return {};
  std::memcpy(&number, record.data(), sizeof number);
  record.remove_prefix(sizeof number);
  const auto type = take_text(record);
  if (!type) return {};
  std::vector<CodePlace> calls;
  for (std::uint64_t offset = 0; record.size() > sizeof offset;) {
    std::memcpy(&offset, record.data(), sizeof offset);
    record.remove_prefix(sizeof offset);
    auto module = take_text(record);
    if (!module) break;
    calls.push_back({std::move(*module), offset});
  }
  std::vector<Frame> frames = stack_reader_.describe(calls);
  if (const auto saved = saved_throws_.find(number); saved != saved_throws_.end())
    copy_values(stack_reader_.read(*saved->second), frames);
  return {readable_type(*type), std::move(frames)};
}

void CaseRecorder::output(std::uint32_t index, Stream stream, std::string_view bytes) {
  if (bytes.empty()) return;
  HeldOutput& held = held_.at(static_cast<std::size_t>(stream));
  if (held.index != index) send_held(stream);
  held.index = index;
  held.text.append(bytes);
}

void CaseRecorder::send_held(Stream stream) {
  HeldOutput& held = held_.at(static_cast<std::size_t>(stream));
  if (std::string text = held.text.take(); !text.empty())
    link_.send(Printed{held.index, stream, false, std::move(text)});
}

void CaseRecorder::finish() {
  send_held(Stream::out);
  send_held(Stream::err);
}

}  // namespace cordon
