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

extern "C" {
[[gnu::used]] std::array<cordon::hooks::Chooser*, 8> cordon_choosers;
[[gnu::visibility("hidden")]] void cordon_chosen_calls();
}

namespace cordon::hooks {
namespace {

constexpr std::size_t chosen_call_size = 16;

#if defined(__x86_64__)
struct [[gnu::packed]] JumpCode {
  std::array<std::uint8_t, 6> code{0xff, 0x25};  // jmp *0(%rip)
  void* target;
};
constexpr std::array<std::uint32_t, 2> load_second_argument{0xf1358b48, 0x90ffffff};  // mov -15(%rip), %rsi; nop

asm(R"(
  .pushsection .text
  .balign 16
cordon_chosen_calls:
  .irp entry, 0, 1, 2, 3, 4, 5, 6, 7
  .balign 16
  mov $\entry, %r11d
  jmp 1f
  .endr
1:
  .irp register, rax, r9, r8, rcx, rdx, rsi, rdi
  push %\register
  .endr
  mov %rsp, %rdi
  mov %r11, %rsi
  lea cordon_choosers(%rip), %rax
  call *(%rax, %r11, 8)
  mov %rax, %r11
  .irp register, rdi, rsi, rdx, rcx, r8, r9, rax
  pop %\register
  .endr
  jmp *%r11
  .popsection
)");
#elif defined(__aarch64__)
struct [[gnu::packed]] JumpCode {
  std::array<std::uint32_t, 2> code{0x58000050, 0xd61f0200};  // ldr x16, .+8; br x16
  void* target;
};
constexpr std::array<std::uint32_t, 2> load_second_argument{0x58ffffc1, 0xd503201f};  // ldr x1, .-8; nop

asm(R"(
  .pushsection .text
  .balign 16
cordon_chosen_calls:
  .irp entry, 0, 1, 2, 3, 4, 5, 6, 7
  .balign 16
  hint 34  // bti c
  mov x17, \entry
  b 1f
  .endr
1:
  stp x0, x1, [sp, -80]!
  stp x2, x3, [sp, 16]
  stp x4, x5, [sp, 32]
  stp x6, x7, [sp, 48]
  stp x8, x30, [sp, 64]
  mov x0, sp
  mov x1, x17
  adrp x16, cordon_choosers
  add x16, x16, :lo12:cordon_choosers
  ldr x16, [x16, x17, lsl 3]
  blr x16
  mov x16, x0
  ldp x8, x30, [sp, 64]
  ldp x6, x7, [sp, 48]
  ldp x4, x5, [sp, 32]
  ldp x2, x3, [sp, 16]
  ldp x0, x1, [sp], 80
  br x16
  .popsection
)");
#endif

Jump jump_to(void* target) {
  const JumpCode code{.target = target};
  Jump jump{};
  std::copy_n(reinterpret_cast<const std::byte*>(&code), sizeof code, jump.data());
  return jump;
}

std::span<const std::byte> program_file() {
  static std::span<const std::byte> file;
  if (file.empty()) file = map_file("/proc/self/exe");
  return file;
}

template <typename Entry>
std::span<const Entry> entries_of(const Elf64_Shdr& section) {
  return {reinterpret_cast<const Entry*>(program_file().data() + section.sh_offset), section.sh_size / sizeof(Entry)};
}

std::byte* in_program(std::uint64_t address) { return reinterpret_cast<std::byte*>(_r_debug.r_map->l_addr + address); }

std::span<const Elf64_Shdr> program_sections() {
  const std::span<const std::byte> file = program_file();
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
  const std::span<const Elf64_Shdr> sections = program_sections();
  for (const Elf64_Shdr& section : sections) {
    if (section.sh_type != SHT_SYMTAB && section.sh_type != SHT_DYNSYM) continue;
    const char* const names = entries_of<char>(sections[section.sh_link]).data();
    const std::span<const Elf64_Sym> symbols = entries_of<Elf64_Sym>(section);
    // Backwards, since the global symbols come last.
    const auto found = std::find_if(symbols.rbegin(), symbols.rend(), [&](const Elf64_Sym& symbol) {
      return symbol.st_shndx != SHN_UNDEF && is_same(names + symbol.st_name, name);
    });
    if (found != symbols.rend()) return {in_program(found->st_value), found->st_size};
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

// Some linkers put constants into the segment of the code.
bool is_among_code(void* place) {
  const auto search = [](dl_phdr_info* module, std::size_t /*size*/, void* wanted) -> int {
    return std::any_of(module->dlpi_phdr, module->dlpi_phdr + module->dlpi_phnum, [&](const Elf64_Phdr& segment) {
      const std::uintptr_t offset = reinterpret_cast<std::uintptr_t>(wanted) - module->dlpi_addr - segment.p_vaddr;
      return segment.p_type == PT_LOAD && (segment.p_flags & PF_X) != 0 && offset < segment.p_memsz;
    });
  };
  return dl_iterate_phdr(search, place) != 0;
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
  is_code = is_code || is_among_code(place);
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

void* chosen_call(std::size_t entry, Chooser* choose) {
  cordon_choosers[entry] = choose;
  return reinterpret_cast<std::byte*>(cordon_chosen_calls) + entry * chosen_call_size;
}

void* replace_import(const char* name, void* replacement) {
  const std::span<const Elf64_Shdr> sections = program_sections();
  for (const Elf64_Shdr& section : sections) {
    if (section.sh_type != SHT_RELA || sections[section.sh_link].sh_type != SHT_DYNSYM) continue;
    const std::span<const Elf64_Sym> symbols = entries_of<Elf64_Sym>(sections[section.sh_link]);
    const char* const names = entries_of<char>(sections[sections[section.sh_link].sh_link]).data();
    for (const Elf64_Rela& slot : entries_of<Elf64_Rela>(section)) {
      if (!is_same(names + symbols[ELF64_R_SYM(slot.r_info)].st_name, name)) continue;
      overwrite(in_program(slot.r_offset), &replacement, sizeof replacement, false);
    }
  }
  return dlsym(RTLD_DEFAULT, name);
}

Closure::Closure(void* function, void* context)
    : second_argument(context), entry(load_second_argument), jump(jump_to(function)) {}

bool Patch::place(std::span<std::byte> function, void* target) {
  jump_ = jump_to(target);
  if (function.size() < sizeof(JumpCode)) return false;
  std::copy_n(function.data(), sizeof(JumpCode), original_.data());
  if (!overwrite(function.data(), jump_.data(), sizeof(JumpCode), true)) return false;
  function_ = function.data();
  size_ = sizeof(JumpCode);
  return true;
}

}  // namespace cordon::hooks
