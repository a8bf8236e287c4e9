#include "debug_servers.hpp"

#include <dlfcn.h>

#include <chrono>
#include <cstdlib>
#include <memory>

namespace cordon {
namespace {

using ServerClock = std::chrono::steady_clock;

// The test waits, stopped, while its stacks are read.
constexpr std::chrono::seconds usual_download_time{5};

// libdebuginfod's callback gets no argument of ours, and an executor asks for one file at a time.
ServerClock::time_point download_deadline;

int is_download_late(void* /*client*/, long /*done*/, long /*total*/) {
  return static_cast<int>(ServerClock::now() > download_deadline);
}

std::chrono::seconds download_time() {
  const char* const users = std::getenv("DEBUGINFOD_MAXTIME");
  const std::chrono::seconds time(users != nullptr ? std::atoi(users) : 0);
  return time.count() > 0 ? time : usual_download_time;
}

template <typename Function>
Function* function_in(void* library, const char* name) {
  return reinterpret_cast<Function*>(dlsym(library, name));
}

}  // namespace

// The library is loaded only here, as libdw does it, since it brings libcurl and some thirty others with it.
std::optional<ElfFile> DebugServers::debug_file_of(const ElfFile& file) {
  const char* const urls = std::getenv("DEBUGINFOD_URLS");
  const std::string_view id = file.build_id();
  if (urls == nullptr || *urls == '\0' || id.empty() || was_too_slow_) return std::nullopt;
  void* const library = dlopen("libdebuginfod.so.1", RTLD_LAZY);
  if (library == nullptr) return std::nullopt;
  const std::unique_ptr<void, void (*)(void*)> client(function_in<void*()>(library, "debuginfod_begin")(),
                                                      function_in<void(void*)>(library, "debuginfod_end"));
  if (!client) return std::nullopt;
  download_deadline = ServerClock::now() + download_time();
  function_in<void(void*, int (*)(void*, long, long))>(library, "debuginfod_set_progressfn")(client.get(),
                                                                                             is_download_late);
  const Descriptor found(function_in<int(void*, const char*, int, char**)>(library, "debuginfod_find_debuginfo")(
      client.get(), id.data(), static_cast<int>(id.size()), nullptr));
  was_too_slow_ = ServerClock::now() > download_deadline;
  std::optional<ElfFile> debug_file = found ? ElfFile::open(found) : std::nullopt;
  return debug_file && debug_file->build_id() == id ? std::move(debug_file) : std::nullopt;
}

}  // namespace cordon
