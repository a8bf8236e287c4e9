// Gives g_test_init the flags that `main` has kept from it, and adds the stages of fixtures to GLib's log.
#include "preload/frameworks/glib.hpp"

#include <endian.h>

#include <cstdarg>

#include "preload/frameworks/added_arguments.hpp"

namespace cordon::glib {
namespace {

using Step = void(void* fixture, const void* data);

// Takes the place of a case's data.
struct Fixture {
  const void* data;
  Step* setup;
  Step* test;
  Step* teardown;
};

hooks::Detour<void(int*, char***, ...)> init;
hooks::Detour<void(const char*, std::size_t, const void*, Step*, Step*, Step*)> add_vtable;
// Not on the heap, where a leak checker would find them. Any further cases go without stages.
std::array<Fixture, std::size_t{1} << 14> fixtures;
std::size_t fixtures_used = 0;

template <LogType stage, Step* Fixture::*step>
void run_step(void* state, const void* data) {
  const auto& fixture = *static_cast<const Fixture*>(data);
  if (fixture.*step == nullptr) return;
  const LogHeader record{htobe32(sizeof record), htobe32(static_cast<std::uint32_t>(stage))};
  preload::append(journal::Record::Kind::report, &record, sizeof record);
  // A fixture of no size is the data itself.
  (fixture.*step)(state == data ? const_cast<void*>(fixture.data) : state, fixture.data);
}

void add_case(const char* path, std::size_t size, const void* data, Step* setup, Step* test, Step* teardown) {
  if ((setup == nullptr && teardown == nullptr) || test == nullptr || fixtures_used == fixtures.size())
    return add_vtable.call_original(path, size, data, setup, test, teardown);
  const Fixture& fixture = fixtures[fixtures_used++] = {data, setup, test, teardown};
  add_vtable.call_original(path, size, &fixture, run_step<LogType::enter_setup, &Fixture::setup>,
                           run_step<LogType::enter_test, &Fixture::test>,
                           run_step<LogType::enter_teardown, &Fixture::teardown>);
}

void init_with_flags(int* count, char*** arguments, ...) {
  std::array<const char*, 4> options{};
  va_list list;
  va_start(list, arguments);
  for (const char*& option : options) {
    if ((option = va_arg(list, const char*)) == nullptr) break;
  }
  va_end(list);
  const auto call = [&](int* its_count, char*** words) {
    init.call_original(its_count, words, options[0], options[1], options[2], options[3], static_cast<char*>(nullptr));
  };
  const auto is_cordons = [](const char* word) { return word != nullptr && strstr(word, log_flag) == word; };
  if (count == nullptr || arguments == nullptr || std::any_of(*arguments, *arguments + *count, is_cordons))
    return call(count, arguments);
  hooks::AddedArguments all(*count, *arguments, hooks::input_words().data());
  call(&all.count, &all.words);
  // GLib has removed its flags.
  std::copy_n(all.words, std::min(*count, all.count + 1), *arguments);
  *count = std::min(*count, all.count);
}

}  // namespace
}  // namespace cordon::glib

namespace cordon::hooks {

// The adapter can do without either.
bool hook_glib() {
  glib::init.place("g_test_init", glib::init_with_flags);
  glib::add_vtable.place("g_test_add_vtable", glib::add_case);
  return true;
}

}  // namespace cordon::hooks
