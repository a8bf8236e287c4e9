// An ELF file mapped into memory, and the search for its separate debug file.
#pragma once

#include <gelf.h>

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "isolation/descriptor.hpp"

namespace cordon {

// Holds no descriptor. Addresses are the file's own, before the loader moves them.
class ElfFile {
 public:
  static std::optional<ElfFile> open(const std::filesystem::path& path);
  static std::optional<ElfFile> open(const Descriptor& file);

  [[nodiscard]] Elf* get() const { return elf_.get(); }
  // Another reference, which its taker must pass to elf_end.
  [[nodiscard]] Elf* share() const;

  // Where the first segment begins, rounded down to its alignment.
  [[nodiscard]] std::uint64_t first_address() const;
  // The address of a file offset in a mapping of code.
  [[nodiscard]] std::optional<std::uint64_t> code_address(std::uint64_t offset, std::uint64_t size) const;
  [[nodiscard]] bool is_code(std::uint64_t address) const;
  [[nodiscard]] std::string_view build_id() const;

 private:
  explicit ElfFile(Elf* elf);

  std::unique_ptr<Elf, decltype(&elf_end)> elf_;
  std::vector<GElf_Phdr> segments_;
};

// Looks on the local disk only, by build ID and by debug link. A file from another build is passed over.
std::optional<ElfFile> find_debug_file(const ElfFile& file, const std::filesystem::path& path,
                                       const std::filesystem::path& debug_root = "/usr/lib/debug");

}  // namespace cordon
