#include "core_writer.hpp"

#include <elf.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <tuple>

#include "../machine.hpp"
#include "core_notes.hpp"
#include "isolation/descriptor.hpp"
#include "isolation/text.hpp"

namespace cordon {
namespace {

// Anything larger is a sanitizer's shadow, or space that an allocator has reserved.
constexpr Address largest_dumped_mapping = Address{64} << 30;
// Reading shared memory makes the kernel allocate it, so of a larger mapping only the pages in use are read.
constexpr Address largest_whole_shared_mapping = Address{16} << 20;
// An ELF header counts its segments in 16 bits.
constexpr std::size_t most_segments = 65'000;
constexpr std::size_t pages_per_step = 4096;
constexpr std::size_t write_size = std::size_t{1} << 20;

// The memory comes first in the file, so that it can be streamed. The notes and the table of segments follow it.
class CoreWriter {
 public:
  CoreWriter(int file, pid_t thread, std::uint64_t most_bytes)
      : file_(file),
        most_bytes_(most_bytes),
        memory_(thread),
        page_map_(open(fmt::format("/proc/{}/pagemap", thread).c_str(), O_RDONLY | O_CLOEXEC)),
        unwritten_(page_size_, '\0'),
        size_(page_size_) {}

  void add(const Mapping& mapping) {
    const Address size = mapping.end - mapping.begin;
    if (!mapping.is_readable || mapping.is_kept_out_of_cores || size > largest_dumped_mapping ||
        holds(mapping.path, "memfd:cordon-"))
      return;
    const bool is_in_file = mapping.has_file() && !mapping.deleted;
    if (is_in_file && (!mapping.has_own_pages || mapping.is_shared)) {
      // A debugger reads the rest from the file, once the first page has told it the build id.
      if (mapping.file_offset == 0 && !mapping.is_shared) add_page(mapping, mapping.begin, true);
    } else if (mapping.is_shared ? size <= largest_whole_shared_mapping
                                 : mapping.has_file() || mapping.path == "[vdso]") {
      for (Address page = mapping.begin; page < mapping.end && has_room(); page += page_size_)
        add_page(mapping, page, is_in_file);
    } else {
      add_touched_pages(mapping);
    }
  }

  std::uint64_t finish(const std::string& notes) {
    std::ranges::sort(segments_, {}, &Elf64_Phdr::p_vaddr);
    segments_.insert(segments_.begin(), {.p_type = PT_NOTE, .p_offset = size_, .p_filesz = notes.size(), .p_align = 4});
    append(notes);
    append(std::string(-size_ % alignof(Elf64_Phdr), '\0'));
    const Elf64_Ehdr header{.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
                            .e_type = ET_CORE,
                            .e_machine = elf_machine,
                            .e_version = EV_CURRENT,
                            .e_phoff = size_,
                            .e_ehsize = sizeof(Elf64_Ehdr),
                            .e_phentsize = sizeof(Elf64_Phdr),
                            .e_phnum = static_cast<Elf64_Half>(segments_.size())};
    append({reinterpret_cast<const char*>(segments_.data()), segments_.size() * sizeof(Elf64_Phdr)});
    flush();
    checked("writing a core", [&] { return pwrite(file_, &header, sizeof header, 0); });
    return size_;
  }

 private:
  [[nodiscard]] bool has_room() const { return size_ < most_bytes_ && segments_.size() < most_segments; }

  // A page has been touched if its entry says that it is in memory or in swap.
  void add_touched_pages(const Mapping& mapping) {
    if (!mapping.has_own_pages && !mapping.is_shared)
      return add_zeros(mapping, mapping.begin, mapping.end - mapping.begin);
    for (Address page = mapping.begin; page < mapping.end && has_room();) {
      std::vector<std::uint64_t> entries(std::min<Address>(pages_per_step, (mapping.end - page) / page_size_),
                                         UINT64_MAX);
      std::ignore =
          pread(page_map_.get(), entries.data(), entries.size() * 8, static_cast<off_t>(page / page_size_ * 8));
      for (const std::uint64_t entry : entries) {
        if (entry >> 62 != 0) add_page(mapping, page, false);
        if (entry >> 62 == 0 && !mapping.is_shared) add_zeros(mapping, page, page_size_);
        page += page_size_;
      }
    }
  }

  // Where a file is mapped, a debugger would read missing bytes from that file.
  void add_page(const Mapping& mapping, Address page, bool keeps_zeros) {
    const std::string bytes = has_room() ? memory_.read_range(page, page + page_size_) : "";
    if (bytes.empty()) return;
    if (!keeps_zeros && bytes.find_first_not_of('\0') == std::string::npos) return add_zeros(mapping, page, page_size_);
    if (!continues(mapping, page) || segments_.back().p_filesz != segments_.back().p_memsz)
      begin_segment(mapping, page);
    segments_.back().p_filesz = segments_.back().p_memsz += page_size_;
    append(bytes);
  }

  // What a segment has beyond its part of the file reads as zeros.
  void add_zeros(const Mapping& mapping, Address begin, Address size) {
    if (!has_room()) return;
    if (!continues(mapping, begin)) begin_segment(mapping, begin);
    segments_.back().p_memsz += size;
  }

  [[nodiscard]] bool continues(const Mapping& mapping, Address address) const {
    return address != mapping.begin && !segments_.empty() &&
           segments_.back().p_vaddr + segments_.back().p_memsz == address;
  }

  void begin_segment(const Mapping& mapping, Address address) {
    const auto flags = static_cast<Elf64_Word>(PF_R | (mapping.is_writable ? PF_W : 0) | (mapping.is_code ? PF_X : 0));
    segments_.push_back(
        {.p_type = PT_LOAD, .p_flags = flags, .p_offset = size_, .p_vaddr = address, .p_align = page_size_});
  }

  void append(std::string_view bytes) {
    unwritten_ += bytes;
    size_ += bytes.size();
    if (unwritten_.size() >= write_size) flush();
  }

  void flush() {
    if (!write_all(file_, unwritten_)) throw_system_error("writing a core");
    unwritten_.clear();
  }

  const Address page_size_ = static_cast<Address>(getpagesize());
  int file_;
  std::uint64_t most_bytes_;
  ProcessMemory memory_;
  Descriptor page_map_;
  std::string unwritten_;
  std::uint64_t size_;
  std::vector<Elf64_Phdr> segments_;
};

}  // namespace

std::uint64_t write_core(int file, pid_t process, std::span<const pid_t> threads, int signal,
                         std::uint64_t most_bytes) {
  const std::vector<Mapping> mappings = mappings_of(threads.front(), MapDetail::usage);
  std::vector<Address> stacks;
  for (const pid_t thread : threads) stacks.push_back(registers_of(thread).value_or(Registers()).stack_pointer());
  std::vector<Mapping> by_need = mappings;
  std::ranges::stable_sort(by_need, {}, [&](const Mapping& mapping) {
    return std::ranges::any_of(stacks, [&](Address stack) { return mapping.holds(stack); })
               ? 0
               : mapping.end - mapping.begin;
  });
  CoreWriter writer(file, threads.front(), most_bytes);
  for (const Mapping& mapping : by_need) writer.add(mapping);
  return writer.finish(core_notes(process, threads, signal, mappings));
}

}  // namespace cordon
