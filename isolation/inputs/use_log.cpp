#include "isolation/inputs/use_log.hpp"

namespace cordon {
namespace {

// Two lists must fit in a message.
constexpr std::size_t longest_list = std::size_t{16} << 20;
// Reading more would keep the executor from answering in time.
constexpr off_t most_bytes_read = off_t{4} << 30;
// The test waits while these are read.
constexpr off_t most_bytes_read_at_once = off_t{64} << 20;

}  // namespace

bool UseLog::meet(const std::string& path, const FileFacts& facts) {
  Path& known = paths_.try_emplace(path, Path{facts}).first->second;
  if (known.is_own || facts == known.first) return known.is_own;
  if (!known.states.contains(Use::written)) doubt_changed(path);
  return known.is_own = known.is_replaced;
}

void UseLog::note(Use use, const std::string& path, const FileFacts& facts) {
  Path& known = paths_.at(path);
  if (known.states.contains(use)) return;
  // The test would have to wait while a file is read, so that is left to the end.
  known.states[use] = use == Use::read && S_ISREG(known.first.mode)
                          ? ""
                          : states_->of(use, path, use == Use::listed ? facts : known.first);
}

void UseLog::note_inspected(const std::string& path, const FileFacts& facts) {
  note(Use::looked_up, path, facts);
  paths_.at(path).is_inspected = S_ISREG(facts.mode) && !is_kernel_file(path);
}

void UseLog::note_read_and_written(const std::string& path, const FileFacts& facts) {
  note(Use::read, path, facts);
  note(Use::written, path, facts);
  Path& known = paths_.at(path);
  std::string& state = known.states.at(Use::read);
  if (!state.empty()) return;
  if ((bytes_read_at_once_ += facts.size) > most_bytes_read_at_once)
    return doubt("it opens more than 64 MiB of files for both reading and writing");
  state = states_->of(Use::read, path, facts);
  known.was_read_at_once = true;
}

void UseLog::note_replaced(const std::string& path, const FileFacts& facts) {
  note(Use::written, path, facts);
  paths_.at(path).is_replaced = true;
}

void UseLog::note_kept_mode(const std::string& path) {
  const auto known = paths_.find(path);
  if (known != paths_.end() && known->second.first.error == 0) note(Use::looked_up, path, known->second.first);
}

void UseLog::doubt(std::string why) {
  if (doubt_.empty()) doubt_ = std::move(why);
}

RecordedInputs UseLog::finish() && {
  std::string list;
  off_t bytes_read = 0;
  for (auto& [path, known] : paths_) {
    // If it were left out, the file would stay in the way of the case that makes it.
    if (known.is_replaced && known.first.error == 0 && FileFacts::of(path).error != 0) doubt("it removes " + path);
    if (known.was_read_at_once && FileFacts::of(path) != known.first) doubt_changed(path);
    if (known.is_inspected && !known.states.contains(Use::written)) note(Use::read, path, known.first);
    for (auto& [use, state] : known.states) {
      if (state.empty()) {
        if ((bytes_read += known.first.size) > most_bytes_read) return {"", "it reads more than 4 GiB of files"};
        state = states_->of(use, path, known.first);
        if (FileFacts::of(path) != known.first) {
          state = "changed";
          doubt_changed(path);
        }
      }
      pack_input({use, path, state}, list);
    }
    if (list.size() > longest_list) return {"", "it uses too many files"};
  }
  return {std::move(list), std::move(doubt_)};
}

}  // namespace cordon
