#include "elf_file.hpp"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>
#include <boost/crc.hpp>

namespace cordon {
namespace {

std::uint32_t checksum(const ElfFile& file) {
  std::size_t size = 0;
  const char* bytes = elf_rawfile(file.get(), &size);
  boost::crc_32_type crc;
  crc.process_bytes(bytes, size);
  return crc.checksum();
}

std::filesystem::path build_id_path(std::string_view id) {
  std::string digits;
  for (const char byte : id) digits += fmt::format("{:02x}", static_cast<unsigned char>(byte));
  return fmt::format(".build-id/{}/{}.debug", digits.substr(0, 2), digits.substr(2));
}

}  // namespace

std::optional<ElfFile> ElfFile::open(const std::filesystem::path& path) {
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  return file ? open(file) : std::nullopt;
}

std::optional<ElfFile> ElfFile::open(const Descriptor& file) {
  elf_version(EV_CURRENT);
  ElfFile opened(elf_begin(file.get(), ELF_C_READ_MMAP, nullptr));
  if (elf_kind(opened.get()) != ELF_K_ELF || elf_cntl(opened.get(), ELF_C_FDREAD) != 0) return std::nullopt;
  return opened;
}

ElfFile::ElfFile(Elf* elf) : elf_(elf, elf_end) {
  GElf_Phdr segment{};
  for (int index = 0; gelf_getphdr(elf, index, &segment) != nullptr; ++index) {
    if (segment.p_type == PT_LOAD) segments_.push_back(segment);
  }
}

Elf* ElfFile::share() const { return elf_begin(-1, ELF_C_READ_MMAP, get()); }

std::uint64_t ElfFile::first_address() const {
  return segments_.empty() ? 0 : segments_.front().p_vaddr & -segments_.front().p_align;
}

std::optional<std::uint64_t> ElfFile::code_address(std::uint64_t offset, std::uint64_t size) const {
  // lld lets segments share a page of the file, so the offset alone does not tell them apart.
  for (const GElf_Phdr& segment : segments_) {
    const bool overlaps = offset < segment.p_offset + segment.p_filesz && segment.p_offset < offset + size;
    if (overlaps && (segment.p_flags & PF_X) != 0) return segment.p_vaddr - segment.p_offset + offset;
  }
  return std::nullopt;
}

bool ElfFile::is_code(std::uint64_t address) const {
  return std::ranges::any_of(segments_, [&](const GElf_Phdr& segment) {
    return (segment.p_flags & PF_X) != 0 && address >= segment.p_vaddr && address - segment.p_vaddr < segment.p_memsz;
  });
}

std::string_view ElfFile::build_id() const {
  const void* bytes = nullptr;
  const ssize_t size = dwelf_elf_gnu_build_id(get(), &bytes);
  if (size <= 0) return {};
  return {static_cast<const char*>(bytes), static_cast<std::size_t>(size)};
}

// libdwfl's own search is no use here: it would wait for a debuginfod server without a limit.
std::optional<ElfFile> find_debug_file(const ElfFile& file, const std::filesystem::path& path,
                                       const std::filesystem::path& debug_root) {
  const std::string_view id = file.build_id();
  std::vector<std::filesystem::path> candidates;
  if (!id.empty()) candidates.push_back(debug_root / build_id_path(id));
  GElf_Word linked_checksum = 0;
  if (const char* link = dwelf_elf_gnu_debuglink(file.get(), &linked_checksum)) {
    const auto folder = path.parent_path();
    for (const auto& place : {folder, folder / ".debug", debug_root / folder.relative_path()}) {
      if (place / link != path) candidates.push_back(place / link);
    }
  }
  for (const auto& candidate : candidates) {
    auto found = ElfFile::open(candidate);
    if (found && (id.empty() ? checksum(*found) == linked_checksum : found->build_id() == id)) return found;
  }
  return std::nullopt;
}

}  // namespace cordon
