#include "core_notes.hpp"

#include <elf.h>
#include <fmt/format.h>
#include <sys/procfs.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <sstream>

#include "../elf_file.hpp"
#include "isolation/process_tree.hpp"
#include "isolation/program_image.hpp"
#include "protocol/frames.hpp"

namespace cordon {
namespace {

// Our own note holds a path and a build for each module. Each ends in a zero byte. Debuggers look at a note's type
// before its owner, so the type is one that no system uses.
constexpr std::string_view own_note_owner = "CORDON";
constexpr std::uint32_t modules_note = 0x434f5244;

template <typename Plain>
std::string_view raw_bytes(const Plain& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

void add_note(std::string& notes, std::uint32_t type, std::string_view content, std::string_view owner = "CORE") {
  const auto pad = [&] { notes.resize((notes.size() + 3) / 4 * 4); };
  notes += raw_bytes(
      Elf64_Nhdr{static_cast<std::uint32_t>(owner.size() + 1), static_cast<std::uint32_t>(content.size()), type});
  notes.append(owner) += '\0';
  pad();
  notes += content;
  pad();
}

template <typename Set>
bool read_register_set(pid_t thread, std::uintptr_t type, Set& set) {
  iovec into{&set, sizeof set};
  return ptrace(PTRACE_GETREGSET, thread, type, &into) == 0;
}

void add_thread(std::string& notes, pid_t thread, int signal) {
  elf_prstatus status{};
  status.pr_info.si_signo = status.pr_cursig = static_cast<short>(signal);
  status.pr_pid = thread;
  elf_fpregset_t vectors{};
  if (!read_register_set(thread, NT_PRSTATUS, status.pr_reg)) return;
  status.pr_fpvalid = static_cast<int>(read_register_set(thread, NT_FPREGSET, vectors));
  add_note(notes, NT_PRSTATUS, raw_bytes(status));
  if (status.pr_fpvalid != 0) add_note(notes, NT_FPREGSET, raw_bytes(vectors));
  siginfo_t fault{};
  if (ptrace(PTRACE_GETSIGINFO, thread, nullptr, &fault) == 0 && fault.si_signo == signal)
    add_note(notes, NT_SIGINFO, raw_bytes(fault));
}

std::string mapped_files(std::span<const Mapping> mappings) {
  const auto page_size = static_cast<std::uint64_t>(getpagesize());
  std::uint64_t count = 0;
  std::string places;
  std::string paths;
  for (const Mapping& mapping : mappings) {
    if (!mapping.has_file() || mapping.deleted) continue;
    ++count;
    places += raw_bytes(std::array{mapping.begin, mapping.end, mapping.file_offset / page_size});
    paths += mapping.path + '\0';
  }
  return std::string(raw_bytes(std::array{count, page_size})) + places + paths;
}

std::string module_builds(pid_t thread, std::span<const Mapping> mappings) {
  const std::string link = fmt::format("/proc/{}/exe", thread);
  std::error_code gone;
  const std::string program = std::filesystem::read_symlink(link, gone);
  std::string text = program + '\0' + ProgramImage(link).build() + '\0';
  for (const Mapping& mapping : mappings) {
    if (!mapping.is_code || !mapping.has_file() || mapping.deleted || mapping.path == program ||
        is_installed({.module = mapping.path}))
      continue;
    text += mapping.path + '\0' + ProgramImage(mapping.path).build() + '\0';
  }
  return text;
}

}  // namespace

std::string core_notes(pid_t process, std::span<const pid_t> threads, int signal, std::span<const Mapping> mappings) {
  std::string notes;
  for (const pid_t thread : threads) add_thread(notes, thread, signal);
  elf_prpsinfo about{};
  about.pr_pid = process;
  command_of(threads.front()).copy(about.pr_psargs, sizeof about.pr_psargs - 1);
  add_note(notes, NT_PRPSINFO, raw_bytes(about));
  add_note(notes, NT_AUXV, read_file(fmt::format("/proc/{}/auxv", threads.front())).value_or(""));
  add_note(notes, NT_FILE, mapped_files(mappings));
  add_note(notes, modules_note, module_builds(threads.front(), mappings), own_note_owner);
  return notes;
}

std::vector<CoreModule> modules_of_core(const std::filesystem::path& core) {
  const std::optional<ElfFile> file = ElfFile::open(core);
  GElf_Phdr segment{};
  if (!file || gelf_getphdr(file->get(), 0, &segment) == nullptr || segment.p_type != PT_NOTE) return {};
  Elf_Data* const notes =
      elf_getdata_rawchunk(file->get(), static_cast<std::int64_t>(segment.p_offset), segment.p_filesz, ELF_T_NHDR);
  std::vector<CoreModule> modules;
  GElf_Nhdr note{};
  for (std::size_t next = 0, owner = 0, content = 0;
       notes != nullptr && (next = gelf_getnote(notes, next, &note, &owner, &content)) > 0;) {
    if (note.n_type != modules_note) continue;
    std::istringstream texts(std::string(static_cast<const char*>(notes->d_buf) + content, note.n_descsz));
    for (CoreModule module; std::getline(texts, module.path, '\0') && std::getline(texts, module.build, '\0');)
      modules.push_back(module);
  }
  return modules;
}

}  // namespace cordon
