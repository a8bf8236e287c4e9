// Finds a framework's functions, in the program or in a library, and diverts their calls. The preload exports none of
// their names, so a program without hooks is not changed.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

namespace cordon::hooks {

// A private copy, which stays for good. Empty if the file cannot be read.
std::span<std::byte> map_file(const char* path);

// A function or a variable, from the program's own symbol table or else from a library. Empty if neither has it.
// It may allocate memory, so call it before `main`.
std::span<std::byte> find_symbol(const char* name);

template <typename Type>
Type* address_of(const char* name) {
  return reinterpret_cast<Type*>(find_symbol(name).data());
}

// Writes to code or to constant data. False if the system forbids that.
bool overwrite(void* place, const void* bytes, std::size_t size, bool is_code);

// Diverts the calls that the program's own file makes to a library's function. Returns the library's function.
void* replace_import(const char* name, void* replacement);
template <typename Function>
Function* replace_import(const char* name, Function* replacement) {
  return reinterpret_cast<Function*>(replace_import(name, reinterpret_cast<void*>(replacement)));
}

// Gives code that lets `choose` pick the function for each call to it, and change the registers that hold its integer
// arguments. The call then goes there as if directly, so it leaves no frame and even setjmp works. `entry` is one of
// eight, and is passed on to `choose`.
using Chooser = void*(std::uint64_t* arguments, std::size_t entry);
void* chosen_call(std::size_t entry, Chooser* choose);

using Jump = std::array<std::byte, 16>;

// Code that jumps to `function` with `context` as the second argument.
struct Closure {
  Closure(void* function, void* context);

  void* second_argument;
  std::array<std::uint32_t, 2> entry;
  Jump jump;
};

// Replaces the start of a function with a jump, which catches every call that was not inlined.
class Patch {
 public:
  // False if the function is missing or shorter than a jump.
  bool place(std::span<std::byte> function, void* target);
  void lift() const { overwrite(function_, original_.data(), size_, true); }
  // Detour::call_original needs this only after a longjmp or an exception has left it.
  void restore() const { overwrite(function_, jump_.data(), size_, true); }

 protected:
  [[nodiscard]] void* function() const { return function_; }

 private:
  std::byte* function_ = nullptr;
  Jump original_{};
  Jump jump_{};
  std::size_t size_ = 0;
};

template <typename Function>
class Detour : public Patch {
 public:
  bool place(const char* name, Function* target) {
    return Patch::place(find_symbol(name), reinterpret_cast<void*>(target));
  }

  // The jump is lifted meanwhile, so nested calls, and those of other threads, go straight to the function.
  template <typename... Arguments>
  auto call_original(Arguments... arguments) const {
    struct Restorer {
      const Patch& patch;
      ~Restorer() { patch.restore(); }
    } const restorer{*this};
    lift();
    return reinterpret_cast<Function*>(function())(arguments...);
  }
};

}  // namespace cordon::hooks
