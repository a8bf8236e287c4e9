// Attaches to the executor's journal, and wraps the program's `main`.
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "preload/preload.hpp"

namespace cordon::preload {
namespace {

using Main = int(int, char**, char**);
using StartMain = int(Main*, int, char**, void (*)(), void (*)(), void (*)(), void*);

Main* program_main = nullptr;
char** forked_arguments = nullptr;  // kept where a leak checker finds it

[[gnu::constructor]] void attach() {
  const char* const variable = getenv(journal::descriptor_variable);
  if (variable == nullptr) return;
  const long descriptor = strtol(variable, nullptr, 10);
  const long memory =
      syscall(SYS_mmap, nullptr, sizeof(journal::Journal), PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0L);
  if (memory == -1) return;
  syscall(SYS_close, descriptor);
  auto* const found = reinterpret_cast<journal::Journal*>(memory);
  apply_environment(found->restore_at_load.bytes.data(), found->restore_at_load.size);
  // This may be a child that a library's constructor started before the test's process had hidden the preload.
  if (syscall(SYS_getppid, 0) != found->settings.executor) return;
  shared = found;
  claim_journal();
  note_inherited_peak();
  prepare_report_tap();
  install_exit_hooks();
  prepare_bindings();
  place_landmarks();
  shared->state.attached = 1;
}

int take_forked_arguments() {
  const char* const bytes = shared->arguments.bytes.data();
  const std::size_t size = shared->arguments.size;
  const auto count = static_cast<std::size_t>(std::count(bytes, bytes + size, '\0'));
  forked_arguments = static_cast<char**>(calloc(1, (count + 1) * sizeof(char*) + size));
  char* text = static_cast<char*>(memcpy(forked_arguments + count + 1, bytes, size));
  for (std::size_t index = 0; index < count; ++index, text += strlen(text) + 1) forked_arguments[index] = text;
  return static_cast<int>(count);
}

int enter_main(int count, char** arguments, char** /*environment*/) {
  keep_gtest_stream_target();
  apply_environment(shared->restore_at_main.bytes.data(), shared->restore_at_main.size);
  install_hooks();
  if (shared->settings.fork_point == journal::ForkPoint::before_main && owns_journal() && serve_forks()) {
    count = take_forked_arguments();
    arguments = forked_arguments;
  }
  prepare_gtest_listing();
  read_hook_selection();
  shared->state.main_entered = 1;
  give_up_without_landmarks();
  const int status = program_main(count, arguments, environ);
  if (owns_journal()) shared->state.main_returned = 1;
  prepare_framework_exit();
  return status;
}

}  // namespace

void apply_environment(const char* changes, std::size_t size) {
  for (const char* change = changes; change < changes + size; change += strlen(change) + 1) {
    const char* const equals = strchr(change, '=');
    if (equals == nullptr) {
      unsetenv(change);
    } else {
      char* const name = strndup(change, static_cast<std::size_t>(equals - change));
      setenv(name, equals + 1, 1);
      free(name);
    }
  }
}

// NOLINTNEXTLINE(readability-identifier-naming)
CORDON_INTERPOSE int __libc_start_main(Main* main, int count, char** arguments, void (*init)(), void (*fini)(),
                                       void (*loader_fini)(), void* stack_end) {
  static std::atomic<StartMain*> next;
  program_main = main;
  if (shared == nullptr) select_case_from_environment();
  return next_definition(next, "__libc_start_main")(shared != nullptr ? enter_main : main, count, arguments, init, fini,
                                                    loader_fini, stack_end);
}

}  // namespace cordon::preload
