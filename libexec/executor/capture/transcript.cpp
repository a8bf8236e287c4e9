#include "executor/capture/transcript.hpp"

namespace cordon {

std::size_t Transcript::catch_up() {
  return channels_.pump([this](const Arrival& arrival) { take(arrival); });
}

void Transcript::take(const Arrival& arrival) {
  if (copy_) copy_(arrival);
  recorder_.set_time(arrival.monotonic_time == Duration::zero() ? link_.now() : link_.time_of(arrival.monotonic_time));
  switch (arrival.kind) {
    case Arrival::Kind::out:
    case Arrival::Kind::err: {
      const Stream stream = arrival.kind == Arrival::Kind::out ? Stream::out : Stream::err;
      recorder_.note_output(stream, arrival.bytes);
      reader_.on_output(stream, arrival.bytes);
      sanitizer_findings_.scan(stream, arrival.bytes, recorder_.latest_case());
      break;
    }
    case Arrival::Kind::report:
      recorder_.set_usage(arrival.usage);
      // Once `exit` has begun, a handler may complete an unfinished report, so ignore it.
      if (!progress_at_exit_) reader_.on_report(arrival.bytes);
      break;
    case Arrival::Kind::thrown: recorder_.note_throw(arrival.bytes); break;
    case Arrival::Kind::file_copy: reader_.on_file(arrival.file, arrival.bytes); break;
    case Arrival::Kind::exit_entered: progress_at_exit_ = progress(); break;
    case Arrival::Kind::sanitizer_stop:
      sanitizer_ = is_exiting() ? SanitizerStop::at_exit : SanitizerStop::while_running;
      break;
    case Arrival::Kind::garbage: garbled_ = true; break;
  }
}

Progress Transcript::progress() const {
  return progress_at_exit_ ? *progress_at_exit_ : reader_.progress(channels_.report().size() > 0);
}

}  // namespace cordon
