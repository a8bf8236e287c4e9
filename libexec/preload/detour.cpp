#include "preload/detour.hpp"

#include <dlfcn.h>
#include <elf.h>
#include <fcntl.h>
#include <link.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdint>

namespace cordon::hooks {
namespace {

#if defined(__x86_64__)
struct [[gnu::packed]] JumpCode {
  std::array<std::uint8_t, 6> code{0xff, 0x25};  // jmp *0(%rip)
  void* target;
};
#elif defined(__aarch64__)
struct [[gnu::packed]] JumpCode {
  std::array<std::uint32_t, 2> code{0x58000050, 0xd61f0200};  // ldr x16, .+8; br x16
  void* target;
};
#endif

std::span<const Elf64_Shdr> sections_of(std::span<const std::byte> file) {
  if (file.size() < sizeof(Elf64_Ehdr)) return {};
  const auto& header = *reinterpret_cast<const Elf64_Ehdr*>(file.data());
  if (header.e_shoff + header.e_shnum * sizeof(Elf64_Shdr) > file.size()) return {};
  return {reinterpret_cast<const Elf64_Shdr*>(file.data() + header.e_shoff), header.e_shnum};
}

// No strcmp: the program may have mocked it.
bool is_same(const char* left, const char* right) {
  for (; *left == *right; ++left, ++right) {
    if (*left == '\0') return true;
  }
  return false;
}

std::span<std::byte> find_in_program(const char* name) {
  static std::span<const std::byte> file;
  if (file.empty()) file = map_file("/proc/self/exe");
  const std::span<const Elf64_Shdr> sections = sections_of(file);
  for (const Elf64_Shdr& section : sections) {
    if (section.sh_type != SHT_SYMTAB && section.sh_type != SHT_DYNSYM) continue;
    const auto* const names = reinterpret_cast<const char*>(file.data() + sections[section.sh_link].sh_offset);
    const auto* const first = reinterpret_cast<const Elf64_Sym*>(file.data() + section.sh_offset);
    // Backwards, since the global symbols come last.
    for (const Elf64_Sym* symbol = first + section.sh_size / sizeof *first; symbol-- != first;) {
      if (symbol->st_shndx == SHN_UNDEF || !is_same(names + symbol->st_name, name)) continue;
      return {reinterpret_cast<std::byte*>(_r_debug.r_map->l_addr + symbol->st_value), symbol->st_size};
    }
  }
  return {};
}

std::span<std::byte> find_in_libraries(const char* name) {
  void* const address = dlsym(RTLD_NEXT, name);
  Dl_info library{};
  void* symbol = nullptr;
  if (address == nullptr) dlerror();  // or the program would find the error
  if (address == nullptr || dladdr1(address, &library, &symbol, RTLD_DL_SYMENT) == 0 || symbol == nullptr) return {};
  return {static_cast<std::byte*>(address), static_cast<const Elf64_Sym*>(symbol)->st_size};
}

}  // namespace

std::span<std::byte> map_file(const char* path) {
  const long file = syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
  if (file < 0) return {};
  const long size = syscall(SYS_lseek, file, 0L, SEEK_END);
  const long memory = syscall(SYS_mmap, nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE, file, 0L);
  syscall(SYS_close, file);
  if (memory == -1) return {};
  return {reinterpret_cast<std::byte*>(memory), static_cast<std::size_t>(size)};
}

std::span<std::byte> find_symbol(const char* name) {
  const std::span<std::byte> own = find_in_program(name);
  return own.data() != nullptr ? own : find_in_libraries(name);
}

bool overwrite(void* place, const void* bytes, std::size_t size, bool is_code) {
  const int saved_errno = errno;
  auto* const begin = static_cast<char*>(place);
  const std::size_t offset = reinterpret_cast<std::uintptr_t>(place) % getauxval(AT_PAGESZ);
  const auto protect = [&](int access) { return syscall(SYS_mprotect, begin - offset, offset + size, access) == 0; };
  // Constant data stays writable, since it may share its page with variables.
  const bool is_allowed = size > 0 && protect(PROT_READ | PROT_WRITE | (is_code ? PROT_EXEC : 0));
  for (std::size_t index = 0; is_allowed && index < size; ++index)
    begin[index] = static_cast<const char*>(bytes)[index];
  if (is_allowed && is_code) {
    protect(PROT_READ | PROT_EXEC);
    __builtin___clear_cache(begin, begin + size);
  }
  errno = saved_errno;
  return is_allowed;
}

bool Patch::place(const char* name, void* target) {
  const std::span<std::byte> function = find_symbol(name);
  const JumpCode jump{.target = target};
  if (function.size() < sizeof jump) return false;
  std::copy_n(function.data(), sizeof jump, original_.data());
  std::copy_n(reinterpret_cast<const std::byte*>(&jump), sizeof jump, jump_.data());
  if (!overwrite(function.data(), &jump, sizeof jump, true)) return false;
  function_ = function.data();
  size_ = sizeof jump;
  return true;
}

}  // namespace cordon::hooks
