#include "protocol/frames.hpp"

namespace cordon {
namespace {

std::string_view module_name(const Frame& frame) {
  return std::string_view(frame.module).substr(frame.module.rfind('/') + 1);
}

// The length of the bracketed text at the start.
std::size_t bracketed_length(std::string_view text) {
  const char opening = text.front();
  const char closing = opening == '(' ? ')' : static_cast<char>(opening + 2);
  std::size_t depth = 0;
  for (std::size_t index = 0; index < text.size(); ++index) {
    // Between parentheses, an angle bracket may be an operator.
    if (opening == '<' && text[index] == '(') {
      index += bracketed_length(text.substr(index)) - 1;
    } else if (text[index] == opening) {
      ++depth;
    } else if (text[index] == closing && --depth == 0) {
      return index + 1;
    }
  }
  return text.size();
}

// The length of the operator's name at the start, such as "operator<<" or "operator new[]"; zero for any other text.
std::size_t operator_length(std::string_view text) {
  constexpr std::string_view keyword = "operator";
  if (!text.starts_with(keyword) || text.size() == keyword.size() || is_word_byte(text[keyword.size()])) return 0;
  const std::string_view rest = text.substr(keyword.size());
  if (rest.starts_with(' ')) return std::min(text.find_first_of("(<"), text.size());
  for (const std::string_view symbol : {"()", "[]", "<=>", "<<=", "<<", "<=", "<"}) {
    if (rest.starts_with(symbol)) return keyword.size() + symbol.size();
  }
  return std::min(text.find_first_of("(< [", keyword.size()), text.size());
}

// Check and CppUTest are usually linked statically. Of GLib and Qt only the test runner counts, as programs use the
// rest.
bool is_older_framework(const Frame& frame, std::string_view name) {
  return starts_with_any(module_name(frame),
                         {"libcheck.so", "libQt5Test.", "libQt6Test.", "libCppUTest", "libcppunit"}) ||
         starts_with_any(
             name, {"cmocka_run_", "_cmocka_run_", "srunner_run", "srunner_iterate_", "tcase_run_", "g_test_run_suite",
                    "QTest::TestMethods::", "QTest::WatchDog::", "Utest::", "UtestShell::", "CommandLineTestRunner::",
                    "PlatformSpecificSetJmp", "helperDoTest", "helperDoRunOneTest"}) ||
         is_any(name, {"UnityMain", "UnityTestRunner", "g_test_run", "QTest::qExec", "QTest::qRun",
                       "TestRegistry::runAllTests"}) ||
         (name.starts_with("CppUnit::") && !name.starts_with("CppUnit::assertion_traits"));
}

bool is_in_preload(const Frame& frame) { return module_name(frame).starts_with("libcordon-preload"); }

// The steps between a runner and the test that it calls. Called from anywhere else, they are the program's own.
bool relays_for_runner(const Frame& frame, std::string_view name) {
  // Without debug information, a test that is inlined into moc's function has no frame of its own.
  return name == "test_case_run" || (name.empty() && module_name(frame).starts_with("libglib-2.0.")) ||
         is_in_preload(frame) || starts_with_any(name, {"QMetaMethod::invoke", "QMetaMethodInvoker::"}) ||
         (name.ends_with("::qt_static_metacall") && !frame.file.empty());
}

// Tests may themselves be declared in the framework's namespace.
bool is_framework(const Frame& frame, std::string_view name) {
  return is_older_framework(frame, name) ||
         starts_with_any(module_name(frame), {"libgtest.", "libgtest_main.", "libgmock.", "libgmock_main.", "libCatch2",
                                              "libboost_unit_test_framework.", "libcmocka.", "libcordon-client."}) ||
         (name.starts_with("testing::") && !contains_any(name, {"_Test::"})) ||
         is_any(name, {"RUN_ALL_TESTS", "UnityDefaultTestRun"}) ||
         starts_with_any(name, {"Catch::", "doctest::", "boost::unit_test::", "boost::execution_monitor::",
                                "boost::detail::function::", "boost::detail::forward::", "boost::function0::",
                                "boost::detail::do_invoke", "fuzzer::", "cordon::client::detail::"});
}

// Finds a statically linked libc. Only for frames without a source file, as a project may have its own `free`.
bool is_named_like_libc(std::string_view name) {
  const bool reserved = name.starts_with("__") || starts_with_any(name, {"_IO_", "_dl_", "_int_"});
  return (reserved && !is_entry_point(name)) ||
         starts_with_any(name, {"pthread_", "operator new", "operator delete"}) ||
         is_any(name, {"abort", "raise", "gsignal", "kill", "exit", "_exit", "syscall"}) ||
         is_any(name, {"malloc", "calloc", "realloc", "free", "aligned_alloc", "posix_memalign", "malloc_printerr",
                       "munmap_chunk"}) ||
         is_any(name, {"memcpy", "memmove", "memset", "memcmp", "strlen", "strcpy", "strncpy", "strcmp", "strncmp",
                       "strcat", "strchr", "strdup"}) ||
         is_any(name, {"printf", "fprintf", "sprintf", "snprintf", "vprintf", "vfprintf", "vsprintf", "vsnprintf",
                       "puts", "fputs"}) ||
         is_any(name, {"read", "write", "poll", "select", "pause", "sleep", "usleep", "nanosleep", "clock_nanosleep",
                       "sem_wait", "wait4"});
}

// Names and source paths matter where the runtime is inlined or linked statically.
bool is_runtime(const Frame& frame, std::string_view name) {
  return starts_with_any(module_name(frame),
                         {"libc.so", "libc-2.", "libpthread.so", "libm.so", "ld-linux", "ld-musl", "libstdc++.",
                          "libc++.", "libc++abi.", "libgcc_s.", "libunwind.", "libasan.", "liblsan.", "libtsan.",
                          "libubsan.", "libclang_rt.", "libcordon-preload", "[vdso]", "linux-vdso"}) ||
         starts_with_any(name, {"std::",       "__gnu_cxx::",    "__cxxabiv1::",
                                "__cxa_",      "__libc_",        "__GI_",
                                "__pthread_",  "__assert_",      "__run_exit_handlers",
                                "_Unwind_",    "__interceptor_", "___interceptor_",
                                "__sanitizer", "__asan",         "__lsan",
                                "__msan",      "__tsan",         "__ubsan",
                                "__nsan",      "__rtsan",        "__tysan"}) ||
         is_any(name, {"_start", "start_thread", "clone", "__clone", "clone3", "__clone3",
                       "execute_native_thread_routine"}) ||
         contains_any(frame.file, {"/include/c++/", "/libsanitizer/", "/compiler-rt/lib/", "/sysdeps/"}) ||
         (frame.file.starts_with("/usr/include/") && contains_any(frame.file, {"/bits/"})) ||
         (frame.file.empty() && is_named_like_libc(name));
}

}  // namespace

std::string plain_name(std::string_view function) {
  std::string name;
  while (!function.empty()) {
    const char byte = function.front();
    const bool starts_part = name.empty() || name.ends_with("::");
    std::size_t taken = 1;
    if (starts_part && operator_length(function) > 0) {
      taken = operator_length(function);
      name += function.substr(0, taken);
      if (function.substr(taken).starts_with(" <")) ++taken;
    } else if (function.starts_with("(anonymous namespace)::")) {
      taken = function.find(':') + 2;
    } else if (starts_part && starts_with_any(function, {"{", "$_", "'lambda"})) {
      taken = byte == '{' ? bracketed_length(function) : std::min(function.find_first_of(":("), function.size());
      name += "{lambda}";
    } else if (byte == '(' || byte == '<' || byte == '[') {
      taken = bracketed_length(function);
      // Qualifiers follow parameters, and a local name may follow those.
      if (byte == '(' && !name.empty()) taken = std::min(function.find("::", taken), function.size());
    } else if (byte == ' ') {
      if (!function.starts_with(" [")) name.clear();
    } else {
      name += byte;
    }
    function.remove_prefix(taken);
  }
  return name;
}

std::vector<bool> scaffolding_frames(std::span<const Frame> frames) {
  std::vector<std::string> names(frames.size());
  std::vector<bool> scaffolding(frames.size());
  bool caller_is_framework = false;
  for (std::size_t index = frames.size(); index-- > 0;) {
    const std::string& name = names[index] = plain_name(frames[index].function);
    caller_is_framework =
        is_framework(frames[index], name) || (caller_is_framework && relays_for_runner(frames[index], name));
    scaffolding[index] = caller_is_framework;
  }
  bool inside_framework = false;
  for (std::size_t index = 0; index < frames.size(); ++index) {
    // The preload may stand between `main` and the framework's run function.
    const bool leads_to_it = names[index] == "main" || is_in_preload(frames[index]);
    inside_framework = scaffolding[index] || (inside_framework && leads_to_it);
    scaffolding[index] = inside_framework || is_runtime(frames[index], names[index]);
  }
  return scaffolding;
}

std::vector<bool> foreign_frames(std::span<const Frame> frames) {
  std::vector<bool> foreign = scaffolding_frames(frames);
  if (std::find(foreign.begin(), foreign.end(), false) == foreign.end()) foreign.flip();
  return foreign;
}

bool is_installed(const Frame& frame) {
  return starts_with_any(frame.module, {"/usr/lib/", "/usr/lib64/", "/usr/bin/", "/lib/", "/lib64/", "/bin/"}) ||
         starts_with_any(frame.file, {"/usr/include/", "/usr/local/include/"});
}

std::vector<bool> own_frames(std::span<const Frame> frames) {
  std::vector<bool> own = scaffolding_frames(frames);
  for (std::size_t index = 0; index < frames.size(); ++index) {
    own[index] = !own[index] && !frames[index].file.empty() && !is_installed(frames[index]);
  }
  return own;
}

std::size_t find_word(std::string_view line, std::string_view word) {
  for (std::size_t place = line.find(word); place != std::string_view::npos; place = line.find(word, place + 1)) {
    const std::size_t end = place + word.size();
    if ((place == 0 || !is_word_byte(line[place - 1])) && (end == line.size() || !is_word_byte(line[end])))
      return place;
  }
  return std::string_view::npos;
}

bool is_numbered_test(std::string_view name) {
  return contains_any(name, {"C_A_T_C_H_", "CATCH2_INTERNAL_", "DOCTEST_ANON_"});
}

bool is_entry_point(std::string_view name) {
  return is_numbered_test(name) || contains_any(name, {"_Test::TestBody", "::test_method"}) ||
         name.ends_with("::TestBody") || name == "main" ||
         starts_with_any(name, {"main::", "LLVMFuzzerTestOneInput", "_GLOBAL__sub_I", "__static_initialization_and",
                                "__cxx_global_var_init"});
}

}  // namespace cordon
