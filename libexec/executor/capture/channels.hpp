// Everything that a test's process writes to: two pipes, the journal and a report file. A slot reuses them, since
// all processes of one case have ended before the next starts.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "isolation/descriptor.hpp"
#include "isolation/sandbox/active_sandbox.hpp"
#include "preload/journal.hpp"
#include "protocol/facts.hpp"

namespace cordon {

inline Usage from_journal(const journal::Usage& usage) { return {usage.peak_memory, Duration(usage.cpu_nanoseconds)}; }

struct Arrival {
  enum class Kind : std::uint8_t { out, err, report, thrown, file_copy, exit_entered, sanitizer_stop, garbage };
  Kind kind;
  std::string_view bytes;
  Duration monotonic_time{};  // zero: about now
  Usage usage;                // of the process so far, if the record has it
  std::uint8_t file = 0;      // for `file_copy`: which file
};
using OnArrival = std::function<void(const Arrival&)>;

// A file that other processes open by path: in memory, or else the one that a sandbox has made.
class MemoryFile {
 public:
  MemoryFile(const char* name, ActiveSandbox* active_sandbox);

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] std::size_t size() const;
  [[nodiscard]] std::string read_from(std::size_t offset) const;
  void replace(std::string_view bytes);

 private:
  Descriptor file_;
  std::string path_;
};

class Channels {
 public:
  static constexpr const char* journal_name = "cordon-journal";

  explicit Channels(ActiveSandbox* active_sandbox);
  Channels(const Channels&) = delete;
  Channels& operator=(const Channels&) = delete;
  ~Channels();

  [[nodiscard]] journal::Journal& journal() { return *journal_; }
  [[nodiscard]] int journal_descriptor() const { return journal_file_.get(); }
  [[nodiscard]] const Pipe& pipe(Stream stream) const { return pipes_.at(static_cast<std::size_t>(stream)); }
  [[nodiscard]] MemoryFile& report() { return report_; }
  [[nodiscard]] MemoryFile& input() { return input_; }

  // Call it before each process starts or forks. With `follow_report`, `pump` also delivers the report file.
  void reset(bool follow_report);
  // Delivers what has been written, in its original order as far as the records tell. Returns how many bytes.
  std::size_t pump(const OnArrival& deliver);
  // Sets a word of the journal, and wakes the process that waits for it to change.
  static void signal_change(std::atomic<std::uint32_t>& word, std::uint32_t value);

 private:
  void read_pipe(std::size_t stream, std::size_t most);
  void deliver_output(std::size_t stream, std::uint64_t up_to, const OnArrival& deliver);
  void deliver_records(const OnArrival& deliver);
  void copy_from_ring(void* to, std::size_t size);

  std::array<Pipe, 2> pipes_;
  std::array<std::string, 2> undelivered_;
  std::array<std::uint64_t, 2> consumed_{};
  Descriptor journal_file_;
  journal::Journal* journal_;
  std::uint64_t ring_position_ = 0;
  MemoryFile report_;
  MemoryFile input_;
  bool follow_report_ = false;
  std::size_t report_position_ = 0;
};

}  // namespace cordon
