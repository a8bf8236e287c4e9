#include "executor/capture/channels.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <cstring>
#include <memory>

namespace cordon {
namespace {

constexpr std::size_t pipe_size = std::size_t{256} << 10;

}  // namespace

MemoryFile::MemoryFile(const char* name, ActiveSandbox* active_sandbox) {
  if (active_sandbox == nullptr) {
    file_ = make_memory_file(fmt::format("cordon-{}", name).c_str());
    path_ = fmt::format("/proc/{}/fd/{}", getpid(), file_.get());
  } else {
    path_ = active_sandbox->add_file(name);
    file_ = Descriptor(checked("opening " + path_, [&] { return open(path_.c_str(), O_RDWR | O_CLOEXEC); }));
  }
}

std::size_t MemoryFile::size() const { return static_cast<std::size_t>(lseek(file_.get(), 0, SEEK_END)); }

std::string MemoryFile::read_from(std::size_t offset) const {
  std::string bytes(std::max(size(), offset) - offset, '\0');
  const ssize_t count = bytes.empty() ? 0 : pread(file_.get(), bytes.data(), bytes.size(), static_cast<off_t>(offset));
  bytes.resize(static_cast<std::size_t>(std::max<ssize_t>(count, 0)));
  return bytes;
}

void MemoryFile::replace(std::string_view bytes) {
  if (size() > 0) checked("emptying a file in memory", [&] { return ftruncate(file_.get(), 0); });
  if (bytes.empty()) return;
  checked("writing a file in memory", [&] { return pwrite(file_.get(), bytes.data(), bytes.size(), 0); });
}

Channels::Channels(ActiveSandbox* active_sandbox)
    : pipes_{make_pipe(), make_pipe()},
      journal_file_(moved_high(make_memory_file(journal_name))),
      report_("report", active_sandbox),
      input_("input", active_sandbox) {
  for (const Pipe& pipe : pipes_) {
    fcntl(pipe.read_end.get(), F_SETFL, O_NONBLOCK);
    fcntl(pipe.read_end.get(), F_SETPIPE_SZ, pipe_size);  // only speed depends on it
  }
  checked("sizing the journal", [&] { return ftruncate(journal_file_.get(), sizeof(journal::Journal)); });
  void* const memory =
      mmap(nullptr, sizeof(journal::Journal), PROT_READ | PROT_WRITE, MAP_SHARED, journal_file_.get(), 0);
  if (memory == MAP_FAILED) throw_system_error("mapping the journal");
  journal_ = static_cast<journal::Journal*>(memory);
}

Channels::~Channels() { munmap(journal_, sizeof(journal::Journal)); }

void Channels::reset(bool follow_report) {
  for (std::size_t stream = 0; stream < pipes_.size(); ++stream) {
    fcntl(pipes_.at(stream).write_end.get(), F_SETFL, 0);  // the last test may have made it non-blocking
    journal_->pipes.at(stream).sequence = 0;
    journal_->pipes.at(stream).consumed = consumed_.at(stream) = 0;
  }
  std::construct_at(&journal_->state);
  ring_position_ = 0;
  report_.replace({});
  follow_report_ = follow_report;
  report_position_ = 0;
}

void Channels::signal_change(std::atomic<std::uint32_t>& word, std::uint32_t value) {
  word = value;
  syscall(SYS_futex, &word, FUTEX_WAKE, INT_MAX);
}

void Channels::read_pipe(std::size_t stream, std::size_t most) {
  static std::array<char, pipe_size> block;
  journal::PipeCount& count = journal_->pipes.at(stream);
  ++count.sequence;
  const ssize_t size = read(pipes_.at(stream).read_end.get(), block.data(), std::min(most, block.size()));
  if (size > 0) count.consumed = consumed_.at(stream) += static_cast<std::size_t>(size);
  ++count.sequence;
  if (size > 0) undelivered_.at(stream).append(block.data(), static_cast<std::size_t>(size));
}

void Channels::deliver_output(std::size_t stream, std::uint64_t up_to, const OnArrival& deliver) {
  if (up_to > consumed_.at(stream)) read_pipe(stream, up_to - consumed_.at(stream));
  std::string& bytes = undelivered_.at(stream);
  const std::uint64_t delivered = consumed_.at(stream) - bytes.size();
  if (up_to <= delivered || bytes.empty()) return;
  const std::string_view due = std::string_view(bytes).substr(0, up_to - delivered);
  deliver({stream == 0 ? Arrival::Kind::out : Arrival::Kind::err, due});
  bytes.erase(0, due.size());
}

void Channels::copy_from_ring(void* to, std::size_t size) {
  const std::size_t start = ring_position_ % journal::ring_size;
  const std::size_t before_wrap = std::min(size, journal::ring_size - start);
  std::memcpy(to, &journal_->ring.at(start), before_wrap);
  std::memcpy(static_cast<char*>(to) + before_wrap, journal_->ring.data(), size - before_wrap);
  ring_position_ += size;
}

// The test can write anywhere in the journal, so nothing in it is trusted.
void Channels::deliver_records(const OnArrival& deliver) {
  using Record = journal::Record;
  const std::uint64_t written = journal_->state.written;
  std::string bytes;
  while (ring_position_ != written) {
    Record record{};
    const bool in_ring = written - ring_position_ <= journal::ring_size && written - ring_position_ >= sizeof record;
    if (in_ring) copy_from_ring(&record, sizeof record);
    if (!in_ring || record.size > written - ring_position_ || record.kind > Record::Kind::sanitizer_stop) {
      ring_position_ = written;
      deliver({Arrival::Kind::garbage});
      break;
    }
    bytes.resize(record.size);
    copy_from_ring(bytes.data(), bytes.size());
    for (std::size_t stream = 0; stream < 2; ++stream) deliver_output(stream, record.printed.at(stream), deliver);
    using enum Arrival::Kind;
    // In the order of Record::Kind.
    constexpr std::array kinds{report, thrown, file_copy, exit_entered, sanitizer_stop};
    deliver({kinds.at(static_cast<std::size_t>(record.kind)), bytes, Duration(record.monotonic_nanoseconds),
             from_journal(record.usage), record.file});
  }
  journal_->state.read = ring_position_;
}

std::size_t Channels::pump(const OnArrival& deliver) {
  const auto total = [&] { return consumed_[0] + consumed_[1] + ring_position_ + report_position_; };
  const std::uint64_t before = total();
  // The pipes first: a record is in the journal before any output that follows it is in a pipe.
  for (std::size_t stream = 0; stream < 2; ++stream) read_pipe(stream, pipe_size);
  deliver_records(deliver);
  if (follow_report_) {
    const std::string bytes = report_.read_from(report_position_);
    report_position_ += bytes.size();
    if (!bytes.empty()) deliver({Arrival::Kind::report, bytes});
  }
  for (std::size_t stream = 0; stream < 2; ++stream) deliver_output(stream, consumed_.at(stream), deliver);
  return total() - before;
}

}  // namespace cordon
