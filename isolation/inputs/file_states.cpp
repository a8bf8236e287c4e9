#include "isolation/inputs/file_states.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>
#include <xxhash.h>

#include <array>
#include <climits>
#include <filesystem>
#include <memory>
#include <set>

#include "isolation/descriptor.hpp"

namespace cordon {
namespace {

using namespace std::chrono_literals;

std::string hash_text(XXH128_hash_t hash) { return fmt::format("{:016x}{:016x}", hash.high64, hash.low64); }

std::string hash_of_file(const std::string& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  const std::unique_ptr<XXH3_state_t, decltype(&XXH3_freeState)> hash(XXH3_createState(), XXH3_freeState);
  XXH3_128bits_reset(hash.get());
  std::array<char, 65536> block;
  for (;;) {
    const ssize_t size = retry_interrupted([&] { return read(file.get(), block.data(), block.size()); });
    if (size <= 0) return size == 0 ? hash_text(XXH3_128bits_digest(hash.get())) : "unreadable";
    XXH3_128bits_update(hash.get(), block.data(), static_cast<std::size_t>(size));
  }
}

// The first two are known without a system call.
std::filesystem::file_type kind_of(const std::filesystem::directory_entry& entry) {
  std::error_code gone;
  if (entry.is_symlink(gone)) return std::filesystem::file_type::symlink;
  return entry.is_regular_file(gone) ? std::filesystem::file_type::regular : entry.status(gone).type();
}

std::string hash_of_listing(const std::string& path) {
  std::set<std::string> entries;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(path, error); entry != decltype(entry)(); entry.increment(error)) {
    entries.insert(fmt::format("{} {}", static_cast<int>(kind_of(*entry)), entry->path().filename().native()));
  }
  return error ? "unreadable" : long_hash(fmt::to_string(fmt::join(entries, "/")));
}

// Whether its next change is sure to show in its facts. A file system gives two changes within one tick of its clock
// the same time.
bool is_settled(const std::string& path, const FileFacts& facts) {
  const std::chrono::nanoseconds tick = facts.changed % 1s == 0s ? 2s : 20ms;
  return !is_kernel_file(path) && facts.changed + tick < std::chrono::system_clock::now().time_since_epoch();
}

}  // namespace

FileFacts FileFacts::of(const std::string& path) {
  struct stat found {};
  if (lstat(path.c_str(), &found) != 0) return {errno};
  if (!S_ISREG(found.st_mode) && !S_ISLNK(found.st_mode)) return {0, found.st_mode};
  const auto changed = std::chrono::seconds(found.st_ctim.tv_sec) + std::chrono::nanoseconds(found.st_ctim.tv_nsec);
  return {0, found.st_mode, found.st_ino, found.st_size, changed};
}

bool is_kernel_file(std::string_view path) { return path.starts_with("/proc/") || path.starts_with("/sys/"); }

std::string link_target(const std::string& path) {
  std::array<char, PATH_MAX> target;
  const ssize_t size = readlink(path.c_str(), target.data(), target.size());
  return size > 0 ? std::string(target.data(), static_cast<std::size_t>(size)) : "";
}

std::uint64_t short_hash(std::string_view bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }

std::string long_hash(std::string_view bytes) { return hash_text(XXH3_128bits(bytes.data(), bytes.size())); }

std::string FileStates::of(Use use, const std::string& path, const FileFacts& facts) {
  const bool is_missing = facts.error == ENOENT;
  if (use == Use::written && (is_missing || (S_ISREG(facts.mode) && access(path.c_str(), W_OK) == 0)))
    return "writable";
  if (facts.error != 0) return is_missing ? std::string(missing_state) : fmt::format("error {}", facts.error);
  if (S_ISLNK(facts.mode)) return "link " + link_target(path);
  if (use == Use::listed && S_ISDIR(facts.mode)) return hash_of_listing(path);
  const bool has_contents = use == Use::read && S_ISREG(facts.mode);
  return fmt::format("{:o} {}", facts.mode, has_contents ? contents_of(path, facts) : std::to_string(facts.size));
}

std::string FileStates::contents_of(const std::string& path, const FileFacts& facts) {
  if (!is_settled(path, facts)) return hash_of_file(path);
  auto& [known, hash] = contents_[path];
  if (std::exchange(known, facts) != facts) hash = hash_of_file(path);
  return hash;
}

}  // namespace cordon
