// Reads asciicast files: a JSON header, then one [time, code, data] on each line.
#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <nlohmann/json.hpp>

#include "sizes.hpp"

namespace cordon::terminal {
namespace {

using Json = nlohmann::json;
using Seconds = std::chrono::duration<double>;

// Far beyond any test, and far from overflowing a Duration.
constexpr Seconds longest_recording = std::chrono::hours(24 * 365);

std::string_view without_padding(std::string_view line) {
  if (line.starts_with("\xef\xbb\xbf")) line.remove_prefix(3);
  return line.substr(std::min(line.size(), line.find_first_not_of(" \t\r")));
}

// Zero unless it is a whole number that could be a side of the screen.
int side_of(const Json& object, const char* key) {
  const auto found = object.find(key);
  return found != object.end() && found->is_number_unsigned() && *found <= 0xffff ? found->get<int>() : 0;
}

class Reader {
 public:
  explicit Reader(std::string file) : file_(std::move(file)) {}

  Recording read() && {
    std::ifstream stream(file_);
    for (std::string whole_line; std::getline(stream, whole_line);) {
      ++line_;
      const std::string_view line = without_padding(whole_line);
      if (line.empty() || line.starts_with('#')) continue;
      const Json json = Json::parse(line, nullptr, false);
      has_header_ ? read_event(json) : read_header(json);
    }
    if (!stream.eof()) throw Error(fmt::format("cannot read {}: {}", file_, std::strerror(errno)));
    if (!has_header_) throw Error(fmt::format("{} is empty; expected an asciicast recording", file_));
    if (recording_.events.empty()) {
      throw Error(fmt::format("{} holds no input to replay; record it with asciinema rec --stdin", file_));
    }
    return std::move(recording_);
  }

 private:
  [[noreturn]] void refuse(std::string_view why) const { throw Error(fmt::format("{}:{}: {}", file_, line_, why)); }

  [[nodiscard]] Size checked(Size size) const {
    if (!is_possible(size)) refuse(fmt::format("the size is missing or impossible; {}", possible_sizes));
    return size;
  }

  void read_header(const Json& header) {
    const Json version = header.is_object() ? header.value("version", Json()) : Json();
    if (version != 2 && version != 3) refuse("expected the header of an asciicast recording, version 2 or 3");
    has_header_ = true;
    times_are_gaps_ = version == 3;
    const Json term = header.value("term", Json());
    recording_.size = checked(version == 3 ? Size{side_of(term, "cols"), side_of(term, "rows")}
                                           : Size{side_of(header, "width"), side_of(header, "height")});
    const Json limit = header.value("idle_time_limit", Json());
    if (limit.is_null()) return;
    if (!limit.is_number() || limit <= 0) refuse("idle_time_limit must be a positive number");
    longest_gap_ = Seconds(limit.get<double>());
  }

  void read_event(const Json& event) {
    if (!event.is_array() || event.size() != 3 || !event[0].is_number() || !event[1].is_string()) {
      refuse("expected an event such as [0.5, \"i\", \"q\"]");
    }
    pass_time(Seconds(event[0].get<double>()));
    if (event[1] != "i" && event[1] != "r") return;
    if (!event[2].is_string()) refuse("the event's data must be a string");
    const std::string_view data = event[2].get_ref<const std::string&>();
    Recording::Event& kept = recording_.events.emplace_back();
    kept.time = std::chrono::round<Duration>(elapsed_);
    if (event[1] == "i") {
      kept.bytes = data;
      return;
    }
    kept.resize = checked(size_from(data));
  }

  void pass_time(Seconds written) {
    if (written < Seconds::zero()) refuse("the time is negative");
    // Input and output are stamped by different threads, so a time may lie a little before the last.
    const Seconds gap = times_are_gaps_ ? written : std::max(written - latest_, Seconds::zero());
    latest_ += gap;
    elapsed_ += std::min(gap, longest_gap_);
    if (elapsed_ > longest_recording) refuse("the time is more than a year from the start");
  }

  std::string file_;
  int line_ = 0;
  bool has_header_ = false;
  bool times_are_gaps_ = false;
  Seconds longest_gap_ = Seconds::max();
  Seconds latest_{};
  Seconds elapsed_{};  // with long gaps shortened
  Recording recording_;
};

}  // namespace

Recording Recording::load(const std::string& file) { return Reader(file).read(); }

}  // namespace cordon::terminal
