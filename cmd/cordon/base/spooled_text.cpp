#include "base/spooled_text.hpp"

#include "base/spool_file.hpp"

namespace cordon {

// Short texts are gathered in one block, which then moves to the file with a single write.
class SpooledText::Block {
 public:
  static Block& with_room() {
    if (filling == nullptr) filling = new Block;
    return *filling;
  }

  Block(const Block&) = delete;
  Block& operator=(const Block&) = delete;

  // Returns their offset.
  std::size_t add(std::string_view bytes) {
    bytes_ += bytes;
    bytes_in_memory += bytes.size();
    const std::size_t offset = std::exchange(size_, bytes_.size());
    if (size_ >= full_size) seal();
    return offset;
  }

  [[nodiscard]] std::string read(std::uint32_t offset, std::uint32_t size) const {
    return place_ ? file().read(*place_ + offset, size) : bytes_.substr(offset, size);
  }

  void add_user() { ++users_; }
  void remove_user() {
    if (--users_ == 0) delete this;
  }

 private:
  static constexpr std::size_t full_size = std::size_t{64} << 10;
  static constexpr std::size_t most_in_memory = std::size_t{5} << 20;
  static inline Block* filling = nullptr;
  static inline std::size_t bytes_in_memory = 0;

  static SpoolFile& file() {
    static SpoolFile spool(0.5);
    return spool;
  }

  Block() = default;
  ~Block() {
    if (filling == this) filling = nullptr;
    if (place_) file().release(*place_, size_);
    bytes_in_memory -= bytes_.size();
  }

  // If the file has no room, the bytes stay in memory.
  void seal() {
    filling = nullptr;
    if (bytes_in_memory > most_in_memory) place_ = file().append(bytes_);
    if (place_) bytes_in_memory -= std::exchange(bytes_, {}).size();
    bytes_.shrink_to_fit();
  }

  std::string bytes_;
  std::optional<off_t> place_;  // in the file, once the bytes have moved there
  std::size_t size_ = 0;
  std::size_t users_ = 0;
};

SpooledText::SpooledText(const std::string& bytes) : size_(static_cast<std::uint32_t>(bytes.size())) {
  if (bytes.empty()) return;
  block_ = &Block::with_room();
  block_->add_user();
  offset_ = static_cast<std::uint32_t>(block_->add(bytes));
}

SpooledText::SpooledText(const SpooledText& other) : block_(other.block_), offset_(other.offset_), size_(other.size_) {
  if (block_ != nullptr) block_->add_user();
}

SpooledText::~SpooledText() {
  if (block_ != nullptr) block_->remove_user();
}

SpooledText SpooledText::joined(std::span<const SpooledText> parts) {
  if (parts.size() == 1) return parts.front();
  std::string bytes;
  for (const SpooledText& part : parts) bytes += part.read();
  return bytes;
}

std::string SpooledText::read() const { return block_ != nullptr ? block_->read(offset_, size_) : std::string(); }

}  // namespace cordon
