// Remembers where exceptions are thrown. By the time a framework reports one, its stack has been unwound.
#include <link.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <unwind.h>

#include <array>
#include <climits>
#include <cstring>

#include "preload/catch_clauses.hpp"
#include "preload/preload.hpp"
#include "preload/throw_pause.hpp"

namespace cordon::preload {
namespace {

// Taking a stack makes a throw slower. After this many with no report between them, only the place is kept.
constexpr std::uint32_t most_stacks_in_a_row = 10'000;

struct Throw {
  const void* object;
  const TypeInfo* type;
  std::size_t depth;
  Catch how_caught;
  std::uintptr_t handler;
  std::array<std::uintptr_t, 128> calls;
};

using ThrowFunction = void(void*, void*, void (*)(void*));
using BeginCatch = void*(void*);

std::atomic<ThrowFunction*> next_throw;
std::atomic<BeginCatch*> next_begin_catch;
std::atomic<const TypeInfo* (*)()> current_type;
std::atomic<decltype(_Unwind_Backtrace)*> unwind;
std::atomic<decltype(_Unwind_GetIP)*> address_in;
std::atomic<decltype(_Unwind_GetRegionStart)*> function_in;
std::atomic<decltype(_Unwind_GetLanguageSpecificData)*> catch_table_in;

std::array<Throw, 32> throws;
std::atomic<std::uint32_t> throws_made;
std::atomic<std::uint32_t> throws_at_last_report;

struct Caught {
  std::uint32_t number;  // counted from 1; zero when its throw was not seen
  bool is_news;
};
[[gnu::tls_model("initial-exec")]] thread_local Caught caught;

Throw& throw_numbered(std::uint32_t number) { return throws[number % throws.size()]; }

// A C program may load C++ code privately, and then only the caller's own libraries lead to the runtime.
template <typename Function>
Function* definition_for(const void* caller, std::atomic<Function*>& cache, const char* name) {
  if (Function* const function = next_definition(cache, name)) return function;
  Dl_info module{};
  dladdr(caller, &module);
  for (const char* const library : {module.dli_fname, "libstdc++.so.6", "libc++abi.so.1"}) {
    void* const handle = dlopen(library, RTLD_LAZY | RTLD_NOLOAD);
    if (handle == nullptr) continue;
    void* const function = dlsym(handle, name);
    dlclose(handle);
    if (function != nullptr) return reinterpret_cast<Function*>(function);
  }
  return nullptr;
}

// What a framework throws to end a case, or to pass on an exception that it has caught.
bool is_frameworks_own(const TypeInfo* type) {
  for (const char* const name : {"N5boost19execution_exceptionE", "N5boost17execution_abortedE",
                                 "N5Catch20TestFailureExceptionE", "N7doctest6detail20TestFailureExceptionE"}) {
    if (type != nullptr && strcmp(type->name, name) == 0) return true;
  }
  return false;
}

_Unwind_Reason_Code add_call(_Unwind_Context* context, void* place) {
  Throw& record = *static_cast<Throw*>(place);
  const std::uintptr_t address = address_in.load()(context);
  const std::size_t depth = record.depth;
  if (address == 0 || depth >= record.calls.size()) return _URC_END_OF_STACK;
  // The frames before the thrower's are the preload's own.
  if (depth > 0 || address == record.calls[0]) {
    record.calls[depth] = address;
    record.depth = depth + 1;
    if (record.how_caught == Catch::none) {
      record.how_caught =
          catch_in(catch_table_in.load()(context), address - 1 - function_in.load()(context), record.type);
      record.handler = address;
    }
  }
  return _URC_NO_REASON;
}

void note_throw(const void* object, const TypeInfo* type, const void* thrower) {
  const std::uint32_t number = ++throws_made;
  Throw& record = throw_numbered(number);
  record.object = object;
  record.type = type;
  record.depth = 0;
  record.how_caught = Catch::none;
  record.calls[0] = reinterpret_cast<std::uintptr_t>(thrower);
  if (number - throws_at_last_report <= most_stacks_in_a_row &&
      next_definition(address_in, "_Unwind_GetIP") != nullptr &&
      next_definition(function_in, "_Unwind_GetRegionStart") != nullptr &&
      next_definition(catch_table_in, "_Unwind_GetLanguageSpecificData") != nullptr &&
      next_definition(unwind, "_Unwind_Backtrace") != nullptr) {
    unwind.load()(add_call, &record);
  }
  if (record.depth == 0) record.depth = 1;
  if (record.how_caught == Catch::anything && !is_frameworks_own(type)) pause_at_throw(number, record.handler);
}

// A thrown object follows its header. One that is rethrown through an exception_ptr has a header elsewhere.
void note_catch(const _Unwind_Exception* header, const void* caught_as) {
  const TypeInfo* const type = next_definition(current_type, "__cxa_current_exception_type")();
  if (is_frameworks_own(type)) return;
  // Boost.Test throws this one after a signal, far from where the signal arrived.
  const bool stands_for_signal = type != nullptr && strcmp(type->name, "N5boost6detail23system_signal_exceptionE") == 0;
  const std::uint32_t newest = stands_for_signal ? 0 : throws_made.load();
  for (std::uint32_t number = newest; number != 0 && newest - number < throws.size(); --number) {
    const Throw& record = throw_numbered(number);
    if (record.type != type || (record.object != header + 1 && record.object != caught_as)) continue;
    caught = {number, true};
    return;
  }
  if (throw_numbered(caught.number).type != type) caught = {0, true};
}

class Bytes {
 public:
  // What does not fit is left out, and so is all after it.
  void add(const void* bytes, std::size_t size) {
    is_full_ |= size > bytes_.size() - size_;
    for (std::size_t index = 0; index < size && !is_full_; ++index)
      bytes_[size_++] = static_cast<const char*>(bytes)[index];
  }
  void add_text(const char* text) { add(text, strlen(text) + 1); }
  void send() const { append(journal::Record::Kind::thrown, bytes_.data(), size_); }

 private:
  std::array<char, 16384> bytes_;
  std::size_t size_ = 0;
  bool is_full_ = false;
};

struct Module {
  std::uintptr_t bias;
  const char* path;  // empty for the program itself; null when no module holds the address
};

// dladdr would search every symbol of the module too.
Module module_at(std::uintptr_t address) {
  struct Search {
    std::uintptr_t address;
    Module found;
  } search{address, {}};
  const auto holds_it = [](dl_phdr_info* candidate, std::size_t /*size*/, void* context) {
    auto& [sought, found] = *static_cast<Search*>(context);
    for (const ElfW(Phdr)* part = candidate->dlpi_phdr; part < candidate->dlpi_phdr + candidate->dlpi_phnum; ++part) {
      if (part->p_type != PT_LOAD || sought - candidate->dlpi_addr - part->p_vaddr >= part->p_memsz) continue;
      found = {candidate->dlpi_addr, candidate->dlpi_name};
      return 1;
    }
    return 0;
  };
  dl_iterate_phdr(holds_it, &search);
  return search.found;
}

[[gnu::noinline]] void send_throw(std::uint32_t number) {
  const Throw& record = throw_numbered(number);
  std::array<char, PATH_MAX> program;
  const long length = syscall(SYS_readlinkat, 0, "/proc/self/exe", program.data(), program.size() - 1);
  program[length > 0 ? static_cast<std::size_t>(length) : 0] = '\0';
  Bytes bytes;
  bytes.add(&number, sizeof number);
  bytes.add_text(record.type->name);
  for (std::size_t index = 0; index < record.depth && index < record.calls.size(); ++index) {
    // A return address may already belong to the next line.
    const std::uintptr_t call = record.calls[index] - 1;
    const Module module = module_at(call);
    const std::uint64_t offset = call - module.bias;
    bytes.add(&offset, sizeof offset);
    bytes.add_text(module.path == nullptr ? "" : *module.path != '\0' ? module.path : program.data());
  }
  bytes.send();
}

}  // namespace

void report_caught_exception() {
  throws_at_last_report = throws_made.load();
  allow_more_pauses();
  if (!caught.is_news) return;
  caught.is_news = false;
  if (caught.number == 0 || throws_made - caught.number >= throws.size()) return append(journal::Record::Kind::thrown);
  send_throw(caught.number);
}

// NOLINTNEXTLINE(readability-identifier-naming)
CORDON_INTERPOSE void __cxa_throw(void* object, void* type, void (*destructor)(void*)) {
  const void* const thrower = __builtin_return_address(0);
  ThrowFunction* const next = definition_for(thrower, next_throw, "__cxa_throw");
  if (shared != nullptr && next == next_throw) note_throw(object, static_cast<const TypeInfo*>(type), thrower);
  next(object, type, destructor);
  __builtin_unreachable();
}

// NOLINTNEXTLINE(readability-identifier-naming)
CORDON_INTERPOSE void* __cxa_begin_catch(void* header) noexcept {
  BeginCatch* const next = definition_for(__builtin_return_address(0), next_begin_catch, "__cxa_begin_catch");
  void* const caught_as = next(header);
  if (shared != nullptr && next == next_begin_catch)
    note_catch(static_cast<const _Unwind_Exception*>(header), caught_as);
  return caught_as;
}

}  // namespace cordon::preload
