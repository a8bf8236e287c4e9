// A release's client libraries use the C++ runtime of the program that links them, which may be as old as GCC 8's.
// These are the functions that a newer compiler calls and that runtime lacks. They stay private to each library.
#include <exception>
#include <new>
#include <stdexcept>
#include <string>

#if __GNUC__ >= 14
template void std::string::_M_replace_cold(char*, std::size_t, const char*, std::size_t, std::size_t);

void std::__throw_bad_array_new_length() { throw std::bad_array_new_length(); }

std::runtime_error::runtime_error(std::runtime_error&& other) noexcept
    : runtime_error(static_cast<const std::runtime_error&>(other)) {}

extern "C" void* __cxa_begin_catch(void* exception) noexcept;

extern "C" [[noreturn]] void __cxa_call_terminate(void* exception) noexcept {
  if (exception != nullptr) __cxa_begin_catch(exception);
  std::terminate();
}
#endif
