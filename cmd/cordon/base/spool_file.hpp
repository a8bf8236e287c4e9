// A temporary file without a name, for bytes that would otherwise fill the memory.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <cstdio>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace cordon {

class SpoolFile {
 public:
  // The tests need the same disk, so the file holds at most this share of what is free when it is created.
  explicit SpoolFile(double share_of_disk) : share_of_disk_(share_of_disk) {}

  // Returns the offset of the bytes, or nothing when there is no room for them.
  std::optional<off_t> append(std::string_view bytes);
  // Throws std::system_error.
  [[nodiscard]] std::string read(off_t offset, std::size_t size) const;
  // Gives the space back. The file is closed when nothing is left in it, and offsets then start from zero again.
  void release(off_t offset, std::size_t size);

 private:
  struct Close {
    void operator()(std::FILE* file) const { std::fclose(file); }
  };

  bool create();

  double share_of_disk_;
  std::unique_ptr<std::FILE, Close> file_;
  std::uint64_t end_ = 0;
  std::uint64_t largest_end_ = 0;
  std::uint64_t held_ = 0;
  std::uint64_t most_held_ = 0;
};

}  // namespace cordon
