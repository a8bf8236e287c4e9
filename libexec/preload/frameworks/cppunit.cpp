// The hooks for CppUnit. Whichever way `main` starts a tree of tests, they list its leaves as cases, and then stand at
// the `run` of each of its classes, the program's own too. The slots are the same from 1.12 to 1.15.
#include "preload/frameworks/cppunit.hpp"

#include <dlfcn.h>

#include <array>
#include <cstdlib>
#include <string_view>
#include <utility>

#include "preload/address_map.hpp"
#include "preload/hooks.hpp"
#include "preload/virtual_calls.hpp"

namespace cordon::hooks {
namespace cppunit {
namespace {

constexpr std::size_t test_run = 2;
constexpr std::size_t test_count_cases = 3;
constexpr std::size_t test_count_children = 4;
constexpr std::size_t test_child_at = 5;
constexpr std::size_t test_name = 6;
constexpr std::size_t result_add_listener = 3;
constexpr std::size_t result_remove_listener = 4;
constexpr std::size_t result_start_test = 8;
constexpr std::size_t result_end_test = 11;
constexpr std::size_t result_protect = 15;
constexpr std::size_t failure_source_line = 4;
constexpr std::size_t exception_what = 2;

void (*operator_delete)(const void*);

// A std::string of libstdc++, since GCC 5.
struct String {
  const char* bytes = own.data();
  std::size_t size = 0;
  std::array<char, 16> own{};
  ~String() {
    if (bytes != own.data()) operator_delete(bytes);
  }
};

struct SourceLine {
  const void* table;
  String file;
  int line;
};

struct TestFailure {
  const void* table;
  const void* test;
  const void* exception;
  bool is_error;
};

// A test in the tree that is running.
struct Node {
  std::uint32_t tree;   // counted from 1, since a later tree may reuse the addresses
  std::uint32_t index;  // `no_case`, unless it is a case that is to run
  bool is_wanted;
};

using RunFunction = void(void* test, void* result);

// Those that a `main` may call itself. A runner calls TestResult::runTest instead.
constexpr std::array run_symbols{
    "_ZN7CppUnit8TestCase3runEPNS_10TestResultE", "_ZN7CppUnit13TestComposite3runEPNS_10TestResultE",
    "_ZN7CppUnit9TestSetUp3runEPNS_10TestResultE", "_ZN7CppUnit12RepeatedTest3runEPNS_10TestResultE"};

std::array<Patch, run_symbols.size()> run_patches;
std::array<RunFunction*, run_symbols.size()> library_runs;
Patch run_test;
void (*library_run_test)(void* result, void* test);

AddressMap<Node> nodes;
AddressMap<RunFunction*> original_runs;  // by a class's table
std::uint32_t trees = 0;
bool is_in_tree = false;
void (*pretend)(void* test, void* result) = nullptr;
const void* running_test = nullptr;
std::uint32_t running_index = no_case;

const Node* node_of(const void* test) {
  const Node* const node = nodes.find(test);
  return node != nullptr && node->tree == trees ? node : nullptr;
}

std::uint32_t index_of_case(const void* test) {
  const Node* const node = node_of(test);
  return node != nullptr ? node->index : no_case;
}

void start(const void* test) {
  running_test = test;
  start_case(running_index = index_of_case(test));
}

void end() {
  running_test = nullptr;
  end_case(std::exchange(running_index, no_case));
}

void on_failure(void* /*listener*/, const TestFailure* failure) {
  std::string_view text = call_virtual<const char*>(exception_what, failure->exception);
  while (text.ends_with('\n')) text.remove_suffix(1);
  const Stage stage = has_prefix(text, "setUp() failed")      ? Stage::setup
                      : has_prefix(text, "tearDown() failed") ? Stage::teardown
                                                              : Stage::unknown;
  const auto source = call_virtual<SourceLine>(failure_source_line, failure);
  fail_case(running_test != nullptr ? running_index : index_of_case(failure->test),
            failure->is_error ? Cause::exception : Cause::assertion, stage, text,
            {source.file.bytes, static_cast<std::uint32_t>(source.line)});
  // CppUnit goes on, so an abort after this is a fault of its own.
  if (running_test != nullptr) enter_stage(Stage::unknown);
}

// A suite of the program's own may run a case out of sight, in a child process, and then tell the result about it.
bool is_only_announced = false;

void on_start_announced(void* /*listener*/, const void* test) {
  if (running_test != nullptr || index_of_case(test) == no_case) return;
  is_only_announced = true;
  start(test);
}

void on_end_announced(void* /*listener*/, const void* test) {
  if (test == running_test && std::exchange(is_only_announced, false)) end();
}

void ignore() {}

// A TestListener.
struct ListenerTable {
  std::array<void (*)(), 2> destructors{ignore, ignore};
  decltype(&on_start_announced) start_test = on_start_announced;
  decltype(&on_failure) add_failure = on_failure;
  decltype(&on_end_announced) end_test = on_end_announced;
  std::array<void (*)(), 4> suite_and_run_events{ignore, ignore, ignore, ignore};
};
constexpr ListenerTable listener_table;
const ListenerTable* const listener = &listener_table;

void pretend_pass(void* test, void* result) {
  call_virtual(result_start_test, result, test);
  call_virtual(result_end_test, result, test);
}

// CppUnit throws over a child that is not there, and reports that as an error of the test.
void pretend_failure(void* test, void* result) {
  struct Functor {
    const void* table;
    void* test;
  };
  bool (*const call)(Functor*) = [](Functor* self) {
    return call_virtual<void*>(test_child_at, self->test, -1) != nullptr;
  };
  const std::array table{call, call, call};  // its destructors are never called
  const Functor functor{table.data(), test};
  const String description;
  call_virtual<bool>(result_protect, result, &functor, test, &description);
}

void on_virtual_run(void* test, void* result);

// Returns whether anything in it is to run. A decorator has the name and the children of what it wraps.
bool offer_tree(void* test) {
  if (const Node* const known = node_of(test)) return known->is_wanted;
  if (RunFunction* const run = replace_virtual(test_run, test, on_virtual_run); run != on_virtual_run)
    original_runs[table_of(test)] = run;
  Node node{trees, no_case, false};
  const int children = call_virtual<int>(test_count_children, test);
  if (call_virtual<int>(test_count_cases, test) == 0) {
    node.is_wanted = !is_listing();
  } else if (children == 0) {
    const auto name = call_virtual<String>(test_name, test);
    node.index = offer_case({name.bytes, name.size});
    node.is_wanted = node.index != no_case;
  } else {
    for (int child = 0; child < children; ++child)
      node.is_wanted |= offer_tree(call_virtual<void*>(test_child_at, test, child));
  }
  return (nodes[test] = node).is_wanted;
}

template <typename Body>
void run_tree(void* root, void* result, Body body) {
  is_in_tree = true;
  ++trees;
  for (const Patch& patch : run_patches) patch.lift();
  run_test.lift();
  begin_run();
  offer_tree(root);
  call_virtual(result_add_listener, result, &listener);
  if (pretend != nullptr && trees == 1) pretend(root, result);
  body();
  call_virtual(result_remove_listener, result, &listener);
  end_run();
  run_test.restore();
  for (const Patch& patch : run_patches) patch.restore();
  is_in_tree = false;
}

// Skipping a whole branch also skips the TestSetUp around it.
void run_if_wanted(RunFunction* run, void* test, void* result) {
  if (!is_in_tree) return run_tree(test, result, [&] { run_if_wanted(run, test, result); });
  const Node* const node = running_test == nullptr ? node_of(test) : nullptr;
  if (node == nullptr) return run(test, result);
  if (!node->is_wanted) return;
  node->index != no_case ? start(test) : enter_stage(Stage::setup);
  run(test, result);
  if (node->index != no_case) end();
  enter_stage(Stage::teardown);
}

void on_virtual_run(void* test, void* result) { run_if_wanted(original_runs[table_of(test)], test, result); }

template <std::size_t Number>
void on_library_run(void* test, void* result) {
  run_if_wanted(library_runs[Number], test, result);
}

void on_run_test(void* result, void* test) {
  run_tree(test, result, [&] { library_run_test(result, test); });
}

}  // namespace
}  // namespace cppunit

bool hook_cppunit() {
  using namespace cppunit;
  constexpr const char* run_test_symbol = "_ZN7CppUnit10TestResult7runTestEPNS_4TestE";
  // A sanitizer's own comes before the preload.
  operator_delete = reinterpret_cast<void (*)(const void*)>(dlsym(RTLD_DEFAULT, "_ZdlPv"));
  if (dlerror() != nullptr) operator_delete = address_of<void(const void*)>("_ZdlPv");
  library_run_test = address_of<void(void*, void*)>(run_test_symbol);
  const bool has_known_strings = !find_symbol("_ZNK7CppUnit8TestCase7getNameB5cxx11Ev").empty();
  if (!has_known_strings || operator_delete == nullptr || !nodes.reserve() || !original_runs.reserve()) return false;
  if (!run_test.place(find_symbol(run_test_symbol), reinterpret_cast<void*>(on_run_test))) return false;
  constexpr std::array hooks{on_library_run<0>, on_library_run<1>, on_library_run<2>, on_library_run<3>};
  for (std::size_t number = 0; number < run_symbols.size(); ++number) {
    library_runs[number] = address_of<RunFunction>(run_symbols[number]);
    run_patches[number].place(find_symbol(run_symbols[number]), reinterpret_cast<void*>(hooks[number]));
  }
  if (getenv(pretend_pass_variable) != nullptr) pretend = pretend_pass;
  if (getenv(pretend_failure_variable) != nullptr) pretend = pretend_failure;
  return true;
}

}  // namespace cordon::hooks
