// The loader looks up a library's function at its first call, which each forked child would do again. So a few children
// leave their bindings to the server, which takes over those that it can confirm.
#include <link.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdlib>
#include <span>

#include "preload/detour.hpp"
#include "preload/preload.hpp"

namespace cordon::preload {
namespace {

constexpr std::size_t most_bindings = std::size_t{1} << 18;

// Shared with one child, which fills it as it exits.
std::span<void*> child_bindings;

// Calls `visit` with each slot of the program and its libraries, the slot's copy, and the name of its function.
template <typename Visit>
void visit_bindings(Visit visit) {
  auto copy = child_bindings.begin();
  for (const link_map* module = _r_debug.r_map; module != nullptr; module = module->l_next) {
    // glibc has turned these offsets into addresses.
    std::array<std::uint64_t, DT_JMPREL + 1> tags{};
    for (const Elf64_Dyn* entry = module->l_ld; entry != nullptr && entry->d_tag != DT_NULL; ++entry) {
      if (entry->d_tag <= DT_JMPREL) tags[static_cast<std::size_t>(entry->d_tag)] = entry->d_un.d_val;
    }
    if (tags[DT_JMPREL] <= module->l_addr) continue;
    const std::span slots(reinterpret_cast<const Elf64_Rela*>(tags[DT_JMPREL]), tags[DT_PLTRELSZ] / sizeof(Elf64_Rela));
    for (const Elf64_Rela& slot : slots) {
      if (copy == child_bindings.end()) return;
      const Elf64_Sym& symbol = reinterpret_cast<const Elf64_Sym*>(tags[DT_SYMTAB])[ELF64_R_SYM(slot.r_info)];
      visit(*reinterpret_cast<void**>(module->l_addr + slot.r_offset), *copy++,
            reinterpret_cast<const char*>(tags[DT_STRTAB] + symbol.st_name));
    }
  }
}

void leave_bindings(int /*status*/, void* /*argument*/) {
  if (!child_bindings.empty()) visit_bindings([](void* slot, void*& copy, const char* /*name*/) { copy = slot; });
}

}  // namespace

void prepare_bindings() {
  if (shared->settings.fork_point != journal::ForkPoint::none && !shared->settings.sanitized)
    on_exit(leave_bindings, nullptr);
}

void ask_for_bindings() {
  const long memory = syscall(SYS_mmap, nullptr, most_bindings * sizeof(void*), PROT_READ | PROT_WRITE,
                              MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1L, 0L);
  if (memory != -1) child_bindings = {reinterpret_cast<void**>(memory), most_bindings};
}

void adopt_bindings() {
  if (child_bindings.empty()) return;
  visit_bindings([](void*& slot, void* copy, const char* name) {
    // The case may have put a mock there, or a function of a library that only it has loaded.
    if (copy != nullptr && copy != slot && copy == dlsym(RTLD_DEFAULT, name))
      hooks::overwrite(&slot, &copy, sizeof copy, false);
  });
  dlerror();  // or the program would find an error
  syscall(SYS_munmap, child_bindings.data(), child_bindings.size_bytes());
  child_bindings = {};
}

}  // namespace cordon::preload
