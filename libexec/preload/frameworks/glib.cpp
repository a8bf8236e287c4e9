// GLib's log does not tell a fixture's set-up and teardown from its test, so these hooks do.
#include "preload/frameworks/glib.hpp"

#include <endian.h>

#include "preload/hooks.hpp"
#include "preload/preload.hpp"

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

}  // namespace
}  // namespace cordon::glib

namespace cordon::hooks {

// The adapter can do without stages.
bool hook_glib() {
  glib::add_vtable.place("g_test_add_vtable", glib::add_case);
  return true;
}

}  // namespace cordon::hooks
