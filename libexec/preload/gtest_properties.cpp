// GoogleTest's events leave out what RecordProperty has recorded, so this adds an event for each property. It only
// calls GoogleTest's getters, and changes nothing in the program.
#include <pthread.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <string_view>

#include "preload/detour.hpp"
#include "preload/gtest_flags.hpp"
#include "preload/gtest_property_messages.hpp"
#include "preload/preload.hpp"

namespace cordon::preload {
namespace {

struct TestProperty {
  struct Text : String {
    std::array<char, 16> short_text;
  };
  Text key;
  Text value;
};

struct UnitTestImpl {
  const void* virtual_functions;
  const void* parent;
};

// GoogleTest's own mutex has an owner besides that of pthreads, unless it was built on std::mutex.
struct UnitTest {
  const void* virtual_functions;
  pthread_mutex_t mutex;
  std::array<UnitTestImpl*, 3> implementation_among;
};

UnitTest* (*get_unit_test)() = nullptr;
const void* (*get_current_result)(UnitTestImpl*) = nullptr;
int (*count_properties)(const void* result) = nullptr;
const TestProperty* (*get_property)(const void* result, int index) = nullptr;
UnitTestImpl* gtest_implementation = nullptr;

template <typename Function>
bool look_up(Function*& function, const char* name) {
  function = hooks::address_of<Function>(name);
  return function != nullptr;
}

bool is_mapped(const void* address) {
  const int saved_errno = errno;
  const auto number = reinterpret_cast<std::uintptr_t>(address);
  unsigned char resident = 0;
  const bool found = syscall(SYS_mincore, number - number % getauxval(AT_PAGESZ), 1, &resident) == 0;
  errno = saved_errno;
  return found;
}

UnitTestImpl* find_gtest_implementation() {
  const UnitTest* const unit_test = get_unit_test();
  for (UnitTestImpl* const candidate : unit_test->implementation_among) {
    if (candidate != nullptr && is_mapped(&candidate->parent) && candidate->parent == unit_test) return candidate;
  }
  return nullptr;
}

// No memcpy: a test may mock it.
void report_property(const TestProperty& property) {
  static std::array<char, journal::record_size_limit> event;
  std::size_t size = 0;
  for (const std::string_view part : {gtest_property::event,
                                      {property.key.bytes, property.key.size + 1},
                                      {property.value.bytes, property.value.size}}) {
    for (std::size_t index = 0; index < part.size() && size < event.size(); ++index) event[size++] = part[index];
  }
  append(journal::Record::Kind::report, event.data(), size);
}

}  // namespace

void find_gtest_properties() {
  using namespace gtest_property;
  if (hooks::find_symbol(recorder).empty()) return;
  if (look_up(get_current_result, current_result) && look_up(count_properties, count) && look_up(get_property, getter))
    look_up(get_unit_test, journal::gtest_symbol::instance);
}

void follow_gtest_properties(bool has_case_ended) {
  if (get_unit_test == nullptr) return;
  // The first event comes before a fork at the case, so the children need not search.
  if (gtest_implementation == nullptr) gtest_implementation = find_gtest_implementation();
  if (!has_case_ended || gtest_implementation == nullptr) return;
  const void* const result = get_current_result(gtest_implementation);
  for (int index = 0; index < count_properties(result); ++index) report_property(*get_property(result, index));
}

}  // namespace cordon::preload
