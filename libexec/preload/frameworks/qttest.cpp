// Stands at QTest::qExec, since a `main` may call it for several objects, or without its arguments. Qt's report does
// not show when a data row or a stage starts, so the calls of the object's slots are followed too.
#include "preload/frameworks/qttest.hpp"

#include <cstdio>

#include "preload/frameworks/added_arguments.hpp"

namespace cordon::qttest {
namespace {

using Metacall = void(void* object, int kind, int index, void** arguments);

// The start of a QMetaObject, in Qt 5 and 6.
struct MetaObject {
  const MetaObject* base;
  const void* strings;
  const void* data;
  Metacall* metacall;
};

// One class of the test object.
struct Level {
  const MetaObject* meta;
  Metacall* original;
};

hooks::Detour<int(void*, int, char**)> exec;
const char* (*class_name)(const MetaObject*);
int (*index_of_method)(const MetaObject*, const char*);
int (*method_offset)(const MetaObject*);
const char* (*current_function)();

unsigned calls = 0;
const void* test_object = nullptr;
std::array<Level, 4> levels;

template <typename... Values>
void add_to_report(const char* format, Values... values) {
  std::array<char, 64> tag{};
  const int size = snprintf(tag.data(), tag.size(), format, values...);
  preload::append(journal::Record::Kind::report, tag.data(), static_cast<std::size_t>(size));
}

void note_slot(int method) {
  std::array<char, 512> test{};
  snprintf(test.data(), test.size(), "%s()", current_function());
  for (const auto& [signature, slot] :
       {std::pair<const char*, const char*>{"init()", "init"}, {test.data(), "test"}, {"cleanup()", "cleanup"}}) {
    if (index_of_method(levels.front().meta, signature) == method) add_to_report("<Enter slot=\"%s\"/>", slot);
  }
}

template <std::size_t level>
void call_slot(void* object, int kind, int index, void** arguments) {
  constexpr int invoke_method = 0;
  if (object == test_object && kind == invoke_method && current_function() != nullptr)
    note_slot(method_offset(levels[level].meta) + index);
  levels[level].original(object, kind, index, arguments);
}

void set_metacall(const MetaObject* meta, Metacall* metacall) {
  hooks::overwrite(const_cast<Metacall**>(&meta->metacall), &metacall, sizeof metacall, false);
}

// Returns how many classes it has changed. The last base, QObject, has no tests.
std::size_t follow_slots(const MetaObject* meta) {
  constexpr std::array<Metacall*, levels.size()> followers{call_slot<0>, call_slot<1>, call_slot<2>, call_slot<3>};
  std::size_t count = 0;
  for (; count < levels.size() && meta->base != nullptr && meta->metacall != nullptr; meta = meta->base, ++count) {
    levels[count] = {meta, meta->metacall};
    set_metacall(meta, followers[count]);
  }
  return count;
}

// The first word to add to this call. Null if the call is to be passed over.
char* words_for(unsigned call) {
  const std::span<char> input = hooks::input_words();
  for (char* word = input.data(); word < input.data() + input.size(); ++word) {
    if (strcmp(word, any_call) == 0 || strtoul(word, nullptr, 10) == call) return hooks::next_word(word);
    while (*word != '\0') word = hooks::next_word(word);
  }
  return nullptr;
}

int run_object(void* object, int count, char** arguments) {
  const unsigned call = calls++;
  // For a debugger, the number of the call stands for the case.
  if (preload::shared == nullptr)
    return hooks::offer_case("") == hooks::no_case ? 0 : exec.call_original(object, count, arguments);
  if (!preload::owns_journal()) {
    if (!hooks::is_listing()) return exec.call_original(object, count, arguments);
    preload::shared->state.has_cases_in_child = 1;
    return 0;
  }
  char* const added = words_for(call);
  if (added == nullptr) return 0;

  // metaObject() is the first virtual function of a QObject.
  const MetaObject* const meta = (**static_cast<const MetaObject* (***)(void*)>(object))(object);
  if (hooks::is_listing()) printf("%s%s\n", listing_heading, class_name(meta));
  add_to_report("<Call number=\"%u\"/>", call);
  test_object = object;
  const std::size_t followed = hooks::is_listing() ? 0 : follow_slots(meta);
  const hooks::AddedArguments all(count, arguments, added);
  const int failures = exec.call_original(object, all.count, all.words);
  for (const Level& level : std::span(levels).first(followed)) set_metacall(level.meta, level.original);
  return failures;
}

template <typename Function>
bool find(Function*& function, const char* name) {
  function = hooks::address_of<Function>(name);
  return function != nullptr;
}

}  // namespace
}  // namespace cordon::qttest

namespace cordon::hooks {

bool hook_qttest() {
  using namespace qttest;
  return find(class_name, "_ZNK11QMetaObject9classNameEv") &&
         find(index_of_method, "_ZNK11QMetaObject13indexOfMethodEPKc") &&
         find(method_offset, "_ZNK11QMetaObject12methodOffsetEv") &&
         find(current_function, "_ZN5QTest19currentTestFunctionEv") &&
         exec.place("_ZN5QTest5qExecEP7QObjectiPPc", run_object);
}

}  // namespace cordon::hooks
