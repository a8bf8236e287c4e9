#include "isolation/program_image.hpp"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gelf.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <span>

#include "isolation/text.hpp"

namespace cordon {
namespace {

#if defined(__x86_64__)
constexpr GElf_Half native_machine = EM_X86_64;
#elif defined(__aarch64__)
constexpr GElf_Half native_machine = EM_AARCH64;
#endif

bool contains(std::string_view bytes, std::string_view text) {
  return !bytes.empty() && memmem(bytes.data(), bytes.size(), text.data(), text.size()) != nullptr;
}

std::string_view bytes_of(Elf_Scn* section) {
  const Elf_Data* const data = elf_rawdata(section, nullptr);
  if (data == nullptr || data->d_buf == nullptr) return {};
  return {static_cast<const char*>(data->d_buf), data->d_size};
}

std::optional<GElf_Sym> find_symbol(Elf* elf, std::string_view name, bool defined) {
  for (Elf_Scn* section = nullptr; elf != nullptr && (section = elf_nextscn(elf, section)) != nullptr;) {
    GElf_Shdr header{};
    if (gelf_getshdr(section, &header) == nullptr) continue;
    if (header.sh_type != SHT_DYNSYM && (header.sh_type != SHT_SYMTAB || !defined)) continue;
    const std::string_view names = bytes_of(elf_getscn(elf, header.sh_link));
    Elf_Data* const symbols = elf_getdata(section, nullptr);
    GElf_Sym symbol{};
    for (int index = 0; gelf_getsym(symbols, index, &symbol) != nullptr; ++index) {
      if ((symbol.st_shndx != SHN_UNDEF) != defined || symbol.st_name + name.size() >= names.size()) continue;
      if (names[symbol.st_name + name.size()] == '\0' && names.substr(symbol.st_name, name.size()) == name) {
        return symbol;
      }
    }
  }
  return std::nullopt;
}

// As the kernel splits it: a program, and at most one argument.
std::vector<std::string> words_after_shebang(std::string_view line) {
  line = trimmed(line.substr(2));
  const std::size_t gap = line.find_first_of(" \t");
  std::vector<std::string> words{std::string(line.substr(0, gap))};
  if (gap != std::string_view::npos) words.emplace_back(trimmed(line.substr(gap)));
  return words;
}

// The shell may follow `env` and its options.
bool names_shell(std::string_view line) {
  static constexpr std::array shells{"ash", "bash", "bats", "dash", "ksh", "mksh", "sh", "zsh"};
  for (std::size_t begin = 0; begin < line.size();) {
    const std::size_t end = std::min(line.find_first_of("!/ \t\r", begin), line.size());
    if (std::ranges::count(shells, line.substr(begin, end - begin)) > 0) return true;
    begin = end + 1;
  }
  return false;
}

}  // namespace

ProgramImage::ProgramImage(const std::string& path) : file_(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
  struct stat status {};
  if (!file_ || fstat(file_.get(), &status) != 0 || !S_ISREG(status.st_mode)) {
    file_ = Descriptor();
    return;
  }
  gains_privileges_ =
      (status.st_mode & (S_ISUID | S_ISGID)) != 0 || fgetxattr(file_.get(), "security.capability", nullptr, 0) > 0;
  std::array<char, 4096> block{};
  const ssize_t size = pread(file_.get(), block.data(), block.size(), 0);
  const std::string_view start(block.data(), static_cast<std::size_t>(std::max<ssize_t>(size, 0)));
  if (start.starts_with(ELFMAG)) {
    elf_version(EV_CURRENT);
    elf_ = elf_begin(file_.get(), ELF_C_READ_MMAP, nullptr);
    read_headers();
  } else {
    read_script(start);
  }
}

ProgramImage::~ProgramImage() { elf_end(elf_); }

void ProgramImage::read_script(std::string_view start) {
  constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
  constexpr std::size_t bytes_that_tell_text = 256;
  const bool has_mark = start.starts_with(byte_order_mark);
  const std::string_view text = trimmed(start.substr(has_mark ? byte_order_mark.size() : 0));
  const std::string_view line = text.substr(0, text.find('\n'));
  const bool has_return = line.find('\r') != std::string_view::npos;
  if (line.starts_with("#!")) {
    kind_ = Kind::script;
    if (has_return || !start.starts_with("#!")) interpreter_ = words_after_shebang(line);
  } else if (!text.empty() && start.find('\0') >= bytes_that_tell_text) {
    // Text without a #! line runs in a shell. An empty file does not: a failed link leaves one, and it would pass.
    kind_ = Kind::bare_text;
    interpreter_ = {"/bin/sh"};
  }
  if (kind_ != Kind::bare_text && !names_shell(kind_ == Kind::script ? line : "")) return;
  // A shell takes a BOM or a CR for part of a word, and so loses `set -e`. A here-document may hold any bytes.
  const std::string_view commands = start.substr(0, std::min(start.find("<<"), start.find('\0')));
  const bool has_crlf = has_return || 2 * std::ranges::count(commands, '\r') > std::ranges::count(commands, '\n');
  if (!has_mark && !has_crlf) return;

  // So the shell is given the clean text as a command, with the script's path for $0.
  constexpr std::size_t longest_argument = 100'000;
  std::string clean(longest_argument, '\0');
  const ssize_t size = pread(file_.get(), clean.data(), clean.size(), has_mark ? off_t{byte_order_mark.size()} : 0);
  clean.resize(static_cast<std::size_t>(std::max<ssize_t>(size, 0)));
  if (clean.size() == longest_argument || clean.find('\0') != std::string::npos || contains(clean, "BASH_SOURCE") ||
      contains(line, "bats")) {
    flaw_ = has_mark ? "it starts with a byte order mark, which a shell misreads; save it as UTF-8 without one"
                     : "its lines end in carriage returns, which a shell misreads; save it with LF line ends";
    return;
  }
  for (std::size_t place = 0; has_crlf && (place = clean.find("\r\n", place)) != std::string::npos;)
    clean.erase(place, 1);
  if (kind_ == Kind::script) interpreter_ = words_after_shebang(line);
  interpreter_.insert(interpreter_.end(), {"-c", clean});
}

void ProgramImage::read_headers() {
  GElf_Ehdr file_header{};
  std::size_t section_names = 0;
  if (gelf_getehdr(elf_, &file_header) == nullptr || elf_getshdrstrndx(elf_, &section_names) != 0) return;
  is_executable_binary_ = file_header.e_type == ET_EXEC;
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf_, section)) != nullptr;) {
    GElf_Shdr header{};
    const char* const name =
        gelf_getshdr(section, &header) != nullptr ? elf_strptr(elf_, section_names, header.sh_name) : nullptr;
    if (name == nullptr) continue;
    if (std::strcmp(name, ".rodata") == 0) constants_ = bytes_of(section);
    if (std::strcmp(name, ".dynstr") == 0) dynamic_names_ = bytes_of(section);
    if (std::strcmp(name, ".strtab") == 0) symbol_names_ = bytes_of(section);
    if (header.sh_type != SHT_DYNAMIC) continue;
    GElf_Dyn entry{};
    for (int index = 0; gelf_getdyn(elf_getdata(section, nullptr), index, &entry) != nullptr; ++index) {
      is_executable_binary_ |= entry.d_tag == DT_FLAGS_1 && (entry.d_un.d_val & DF_1_PIE) != 0;
      if (entry.d_tag != DT_NEEDED && entry.d_tag != DT_RPATH && entry.d_tag != DT_RUNPATH) continue;
      if (const char* const text = elf_strptr(elf_, header.sh_link, entry.d_un.d_val)) {
        (entry.d_tag == DT_NEEDED ? libraries_.emplace_back() : library_path_) = text;
      }
    }
  }
  const bool uses_glibc = std::find(libraries_.begin(), libraries_.end(), "libc.so.6") != libraries_.end();
  if (file_header.e_machine != native_machine || gelf_getclass(elf_) != ELFCLASS64) {
    kind_ = Kind::foreign_binary;
  } else if (libraries_.empty()) {
    kind_ = Kind::static_binary;
  } else {
    kind_ = uses_glibc ? Kind::dynamic_binary : Kind::foreign_binary;
  }
}

std::string ProgramImage::build() const {
  const void* id = nullptr;
  if (const ssize_t size = elf_ != nullptr ? dwelf_elf_gnu_build_id(elf_, &id) : 0; size > 0) {
    const std::span bytes(static_cast<const unsigned char*>(id), static_cast<std::size_t>(size));
    return fmt::format("{:02x}", fmt::join(bytes, ""));
  }
  std::size_t digest = 0;
  std::array<char, 65536> block;
  for (off_t done = 0;;) {
    const ssize_t size = pread(file_.get(), block.data(), block.size(), done);
    if (size <= 0) return size < 0 ? "" : fmt::format("{:016x}", digest);
    digest = digest * 31 + std::hash<std::string_view>()({block.data(), static_cast<std::size_t>(size)});
    done += size;
  }
}

bool ProgramImage::holds_text(std::string_view text) const { return contains(constants_, text); }

bool ProgramImage::links_symbol(std::string_view part) const { return contains(dynamic_names_, part); }

bool ProgramImage::names_symbol(std::string_view part) const { return contains(symbol_names_, part); }

bool ProgramImage::imports(std::string_view symbol) const {
  return links_symbol(symbol) && find_symbol(elf_, symbol, false);
}

std::optional<std::uint64_t> ProgramImage::address_of(std::string_view symbol) const {
  const auto found = find_symbol(elf_, symbol, true);
  return found ? std::optional(found->st_value) : std::nullopt;
}

std::optional<std::uint64_t> ProgramImage::size_of(std::string_view symbol) const {
  const auto found = find_symbol(elf_, symbol, true);
  return found ? std::optional(found->st_size) : std::nullopt;
}

bool ProgramImage::checks_leaks() const {
  // GCC's -static-libasan exports no entry point.
  return links_symbol("__asan_init") || links_symbol("libasan.so") || links_symbol("__lsan_init") ||
         links_symbol("liblsan.so") || (links_symbol("__sanitizer_") && holds_text("LSAN_OPTIONS"));
}

bool ProgramImage::is_sanitized() const {
  return checks_leaks() || links_symbol("__tsan_init") || links_symbol("libtsan.so") ||
         links_symbol("__ubsan_handle") || links_symbol("libubsan.so") || links_symbol("__msan_init") ||
         links_symbol("__rtsan_init") || links_symbol("__tysan_init");
}

}  // namespace cordon
