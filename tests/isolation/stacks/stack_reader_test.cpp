#include "isolation/stacks/stack_reader.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>

#include "isolation/stacks/address_space.hpp"
#include "isolation/stacks/elf_file.hpp"
#include "isolation/stacks/symbol_table.hpp"
#include "support/catch.hpp"
#include "traced_subject.hpp"

namespace cordon {
namespace {

namespace fs = std::filesystem;
using Frames = std::vector<Frame>;

const std::vector<std::string> debug_builds{DEBUG_BUILDS};

class ScratchFolder {
 public:
  ScratchFolder() { fs::create_directory(path); }
  ~ScratchFolder() { fs::remove_all(path); }

  const fs::path path = fs::canonical(fs::temp_directory_path()) / fmt::format("cordon stacks {}", getpid());
};

std::string place(const Frame& frame) { return fmt::format("{}:{}", frame.file, frame.line); }

// The place of the line that ends in "// at: LABEL".
std::string marked(const std::string& label, const std::string& source = "crashes.cpp") {
  const fs::path path = fs::canonical(SUBJECT_SOURCES) / source;
  std::ifstream lines(path);
  int number = 1;
  for (std::string line; std::getline(lines, line) && !line.ends_with("// at: " + label);) ++number;
  return fmt::format("{}:{}", path.string(), number);
}

std::string listing(const Frames& frames) {
  std::string text;
  for (const Frame& frame : frames) text += fmt::format("{} {} {}\n", frame.function, place(frame), frame.module);
  return text;
}

std::size_t index_of(const Frames& frames, const std::string& function) {
  const auto found = std::find_if(frames.begin(), frames.end(), [&](const Frame& f) { return f.function == function; });
  return static_cast<std::size_t>(found - frames.begin());
}

bool has(const Frames& frames, const std::string& function) { return index_of(frames, function) < frames.size(); }

ThreadFrames read_one(StackReader& reader, pid_t thread, std::optional<Position> fault = {}) {
  return reader.read(std::vector{StoppedThread{thread, fault}}).at(0);
}

Frames frames_at_signal(StackReader& reader, const fs::path& program, std::vector<std::string> arguments) {
  TracedSubject subject(program, std::move(arguments));
  return read_one(reader, subject.run_to_signal()).frames;
}

Frames frames_at_signal(const std::string& build, std::vector<std::string> arguments) {
  StackReader reader;
  return frames_at_signal(reader, built_subject(build), std::move(arguments));
}

TEST_CASE("a fault has names, lines and inlined frames in every kind of debug build") {
  const std::string build = GENERATE(from_range(debug_builds));
  const Frames frames = frames_at_signal(build, {"fault"});
  INFO(build << '\n' << listing(frames));

  struct Expected {
    std::string label;
    std::string name_begins;
    std::string name_holds;
    bool inlined = false;
  };
  const std::vector<Expected> expected{{"open", "shop::Till::open()", "", true},
                                       {"count_coins", "shop::(anonymous namespace)::count_coins", "", true},
                                       {"pay", "shop::pay(int)", "", false},
                                       {"charge", "shop::order()::Clerk::serve", "::operator()", true},
                                       {"serve", "shop::order()::Clerk::serve()", "", false},
                                       {"call_clerk", "shop::order()::", "::operator()", false},
                                       {"order", "shop::order()", "", false},
                                       {"run", "run(char const*)", "", false},
                                       {"main", "main", "", false}};
  REQUIRE(frames.size() > expected.size());
  for (std::size_t i = 0; i < expected.size(); ++i) {
    CAPTURE(i);
    CHECK(place(frames[i]) == marked(expected[i].label));
    CHECK(frames[i].function.starts_with(expected[i].name_begins));
    CHECK(frames[i].function.find(expected[i].name_holds) != std::string::npos);
    CHECK(frames[i].inlined == expected[i].inlined);
    CHECK(frames[i].module == built_subject(build).string());
  }
  CHECK(frames.back().function == "_start");
}

TEST_CASE("symbols alone give names, and stripped code gives the same offsets") {
  const Frames named = frames_at_signal("symbols-only", {"fault"});
  CHECK(named.at(0).function == "shop::pay(int)");
  CHECK(named.at(0).file.empty());

  const Frames stripped = frames_at_signal("stripped", {"fault"});
  REQUIRE(stripped.size() == named.size());
  for (std::size_t i = 0; i <= index_of(named, "main"); ++i) {
    CHECK(stripped.at(i) == Frame{.module = built_subject("stripped"), .offset = named.at(i).offset});
  }
}

TEST_CASE("a library loaded at run time is read, and its stripped functions borrow no name") {
  const Frames frames = frames_at_signal("O2", {"plugin", built_subject("plugin.so")});
  CHECK(frames.at(0).function == "hidden_fault()");
  CHECK(place(frames.at(0)) == marked("hidden_fault", "plugin.cpp"));
  CHECK(place(frames.at(1)) == marked("enter_plugin", "plugin.cpp"));
  CHECK(place(frames.at(2)) == marked("call_back"));

  const Frames stripped = frames_at_signal("O2", {"plugin", built_subject("stripped-plugin.so")});
  CHECK(stripped.at(0) == Frame{.module = built_subject("stripped-plugin.so"), .offset = frames.at(0).offset});
  CHECK(stripped.at(1).function == "enter_plugin");
}

TEST_CASE("a fault in the vDSO is followed to its caller") {
  const Frames frames = frames_at_signal("O2", {"vdso"});
  INFO(listing(frames));
  CHECK(frames.at(0).module == "[vdso]");
  CHECK(has(frames, "run(char const*)"));
}

TEST_CASE("exit, _exit and abort go by their public names") {
  const std::string build = GENERATE("O2", "static");
  StackReader reader;
  TracedSubject subject(built_subject(build), {"exit"});
  const Frames frames = read_one(reader, subject.run_to_exit()).frames;
  INFO(listing(frames));
  CHECK(frames.at(0).function == "_exit");
  CHECK(place(frames.at(index_of(frames, "exit") + 1)) == marked("exit"));

  const Frames aborted = frames_at_signal(build, {"abort"});
  CHECK(aborted.at(index_of(aborted, "abort") + 1).function == "run(char const*)");
}

TEST_CASE("a call to nowhere keeps its caller") {
  const std::string build = GENERATE("O0", "O2");
  const std::string scenario = GENERATE("null-call", "wild-call");
  const Frames frames = frames_at_signal(build, {scenario});
  INFO(listing(frames));
  CHECK(frames.at(0).function.empty());
  CHECK(place(frames.at(1)) == marked("call_back"));
  CHECK(frames.at(2).function == "run(char const*)");
}

TEST_CASE("inside a handler, the stack starts at the fault") {
  const std::string build = GENERATE("O2", "static");
  const std::string scenario = GENERATE("fault", "null-call", "wild-call");
  const std::string handler = GENERATE("handler", "alternate-stack");
  CAPTURE(build, scenario, handler);
  StackReader reader;
  TracedSubject subject(built_subject(build), {scenario, handler});
  const pid_t thread = subject.run_to_signal();
  const auto fault = position_of(thread);
  const ThreadFrames at_fault = read_one(reader, thread, fault);
  CHECK_FALSE(at_fault.in_fault_handler);

  subject.run_to_exit();
  const ThreadFrames in_handler = read_one(reader, thread, fault);
  CHECK(in_handler.in_fault_handler);
  CHECK(in_handler.frames == at_fault.frames);

  const Frames whole = read_one(reader, thread).frames;
  CHECK(whole.at(0).function == "trap_in_handler(int)");
  CHECK(has(whole, "main"));
}

TEST_CASE("a fault that the program recovered from is not shown") {
  StackReader reader;
  TracedSubject subject(built_subject("O2"), {"recover"});
  const auto fault = position_of(subject.run_to_signal());
  const ThreadFrames later = read_one(reader, subject.run_to_signal(), fault);
  CHECK_FALSE(later.in_fault_handler);
  CHECK(has(later.frames, "abort"));
  CHECK_FALSE(has(later.frames, "shop::order()"));
}

TEST_CASE("an overflow folds, and still shows where it began") {
  const Frames frames = frames_at_signal("O2", {"overflow"});
  INFO(listing(frames));
  CHECK(frames.size() < 12);
  CHECK(has(frames, "main"));
  const auto folded = std::find_if(frames.begin(), frames.end(), [](const Frame& frame) { return frame.cycle != 0; });
  REQUIRE(folded != frames.end());
  CHECK(folded->cycle == 2);
  CHECK(folded->repeats > 100'000);
}

TEST_CASE("irregular recursion keeps both ends and counts the rest") {
  const Frames frames = frames_at_signal("O0", {"wander"});
  CHECK(frames.size() < 300);
  std::size_t depth = index_of(frames, "run(char const*)");
  for (const Frame& frame : frames) depth += frame.omitted_after + frame.cycle * frame.repeats - frame.cycle;
  CHECK(depth == 5001);
}

TEST_CASE("a thread is read after its leader has ended") {
  StackReader reader;
  TracedSubject subject(built_subject("O2"), {"outlive-leader"});
  const pid_t worker = subject.run_to_signal();
  const auto results = reader.read(std::vector{StoppedThread{subject.id()}, StoppedThread{worker}});
  CHECK(results.at(0).frames.empty());
  CHECK(place(results.at(1).frames.at(0)) == marked("open"));
  CHECK(has(results.at(1).frames, "crash_after(void*)"));
  CHECK_FALSE(position_of(subject.id()));
}

TEST_CASE("one reader serves many programs without mixing them up or keeping descriptors") {
  const auto open_descriptors = [] { return std::distance(fs::directory_iterator("/proc/self/fd"), {}); };
  const auto before = open_descriptors();
  StackReader reader;
  for (int round = 0; round < 3; ++round) {
    for (const std::string& build : debug_builds) {
      CAPTURE(round, build);
      CHECK(frames_at_signal(reader, built_subject(build), {"fault"}) == frames_at_signal(build, {"fault"}));
    }
  }
  CHECK(open_descriptors() == before);
}

TEST_CASE("a program that is overwritten or deleted is read as it ran") {
  const ScratchFolder scratch;
  const fs::path program = scratch.path / "program";
  StackReader reader;
  for (const char* build : {"O0", "symbols-only", "O2"}) {
    fs::copy_file(built_subject(build), program, fs::copy_options::overwrite_existing);
    const Frame innermost = frames_at_signal(reader, program, {"fault"}).at(0);
    CHECK(place(innermost) == place(frames_at_signal(build, {"fault"}).at(0)));
  }

  TracedSubject subject(program, {"fault"});
  const pid_t thread = subject.run_to_signal();
  fs::remove(program);
  StackReader fresh;
  const Frame innermost = read_one(fresh, thread).frames.at(0);
  CHECK(place(innermost) == marked("open"));
  CHECK(innermost.module == program.string());
}

TEST_CASE("a debug file from another build is passed over") {
  const std::string build = GENERATE("linked-sha1", "linked-none");
  const ScratchFolder scratch;
  fs::copy_file(built_subject(build), scratch.path / build);
  fs::copy_file(built_subject("O0"), scratch.path / (build + ".debug"));
  StackReader reader;
  CHECK(frames_at_signal(reader, scratch.path / build, {"fault"}).at(0).function.empty());
}

TEST_CASE("a debug file is found by build ID") {
  const ScratchFolder root;
  const auto program = ElfFile::open(built_subject("linked-sha1"));
  REQUIRE(program);
  CHECK_FALSE(find_debug_file(*program, root.path / "moved", root.path));

  std::string id;
  for (const char byte : program->build_id()) id += fmt::format("{:02x}", static_cast<unsigned char>(byte));
  const fs::path folder = root.path / ".build-id" / id.substr(0, 2);
  fs::create_directories(folder);
  fs::copy_file(built_subject("linked-sha1.debug"), folder / (id.substr(2) + ".debug"));
  CHECK(find_debug_file(*program, root.path / "moved", root.path));
}

TEST_CASE("symbols read as the source spells them") {
  CHECK(readable_name("exit@@GLIBC_2.2.5") == "exit");
  CHECK(readable_name("_ZN4shop3payEi.isra.0.cold") == "shop::pay(int)");
  CHECK(readable_name("f") == "f");
  CHECK(readable_name("_Znonsense") == "_Znonsense");
}

TEST_CASE("the cache drops the debug information of unused modules once it is over its limit") {
  const std::uint64_t limit = GENERATE(std::uint64_t{1} << 10, std::uint64_t{1} << 40);
  ModuleCache cache(limit);
  std::shared_ptr<Module> module = cache.module_at("/proc/self/exe");
  REQUIRE(module);
  module->frames_at(0);
  const bool is_over_limit = limit == 1024;
  REQUIRE((module->loaded_size() > limit) == is_over_limit);
  const std::weak_ptr<Module> cached = module;
  cache.drop_unused();
  CHECK(cached.use_count() == 2);
  module.reset();
  cache.drop_unused();
  CHECK(cached.expired() == is_over_limit);
}

}  // namespace
}  // namespace cordon
