#include "generate/extract/drafts.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/append.hpp"
#include "generate/code/case_writer.hpp"
#include "generate/extract/assertions.hpp"
#include "generate/extract/earlier_calls.hpp"
#include "isolation/text.hpp"
#include "protocol/frames.hpp"

namespace cordon {
namespace {

constexpr std::size_t most_earlier_calls = 200;

bool names_output(const std::string& parameter) {
  const std::string name = lower_case(parameter);
  return starts_with_any(name, {"out", "dst", "dest", "result", "buf"}) || name.ends_with("_out");
}

// What stands in memory that a function only writes is an accident, and often no valid value.
void clear(Value& target) {
  if (auto* const text = std::get_if<Value::Text>(&target.content);
      text != nullptr && text->length && text->element == target.type) {
    text->bytes.assign(text->bytes.size(), '\0');
  } else if (target.type->kind == Type::Kind::array) {
    auto* const sequence = std::get_if<Value::Sequence>(&target.content);
    for (Value& item : sequence != nullptr ? std::span(sequence->items) : std::span<Value>()) clear(item);
  } else if (target.type->kind == Type::Kind::pointer) {
    target.content = Value::Pointer{};
  } else if (target.type->is_aggregate) {
    target.content = Value::Record{};
  } else if (std::holds_alternative<__int128_t>(target.content)) {
    target.content = __int128_t{0};
  } else if (std::holds_alternative<long double>(target.content)) {
    target.content = 0.0L;
  }
}

bool is_buffer_without_length(const Value& argument) {
  const auto* const pointer = std::get_if<Value::Pointer>(&argument.content);
  const auto* const text = pointer != nullptr && !pointer->target.empty()
                               ? std::get_if<Value::Text>(&pointer->target.front().content)
                               : nullptr;
  return text != nullptr && !text->length && argument.type->kind == Type::Kind::pointer;
}

// Then no other constructor can have made the object, even if the compiler has left no call to see.
bool has_only_default_constructor(const Type& type) {
  return type.constructors && !type.is_aggregate && !type.is_partial &&
         std::ranges::all_of(type.constructors(), [](const auto& parameters) { return parameters.empty(); });
}

// Nothing if no later call takes that address. Else the name of the first parameter that does, which may be empty.
std::optional<std::string> first_use_of(Address address, std::span<const RecordedCall* const> later) {
  for (const RecordedCall* const call : later) {
    for (std::size_t index = 0; index < call->arguments.size(); ++index) {
      const auto* const pointer = std::get_if<Value::Pointer>(&call->arguments[index].content);
      if (pointer != nullptr && address != 0 && pointer->address == address)
        return call->function->parameters[index].name;
    }
    if (addresses_taken_by(*call).contains(address)) return "";
  }
  return std::nullopt;
}

struct Way {
  const EarlierCalls* earlier = nullptr;  // null: every object is rebuilt from its value
  bool clears_outputs = true;
  bool follows_pointers = true;
};

class DraftWriter {
 public:
  DraftWriter(const Compiler& compiler, const Secrets& secrets, Way way)
      : writer_(compiler.language(), secrets, compiler.is_sanitized()), way_(way) {}

  Draft write(const RecordedCall& last) && {
    const std::span<const RecordedCall* const> calls =
        way_.earlier != nullptr ? way_.earlier->calls : std::span<const RecordedCall* const>();
    if (calls.size() > most_earlier_calls)
      throw CannotRebuild(
          fmt::format("its objects come from {} earlier calls, and the limit is {}", calls.size(), most_earlier_calls));
    std::vector<const RecordedCall*> all(calls.begin(), calls.end());
    all.push_back(&last);
    for (std::size_t index = 0; index < calls.size(); ++index)
      repeat(*calls[index], first_use_of(calls[index]->result_address, std::span(all).subspan(index + 1)));

    const std::string code = code_of(last, false);
    if (last.has_returned) {
      assert_results(last, code);
    } else {
      writer_.add(code + ';');
    }
    draft_.test.statements = writer_.statements();
    return std::move(draft_);
  }

 private:
  std::string code_of(const RecordedCall& call, bool is_earlier) {
    const CallableFunction& function = *call.function;
    draft_.called.insert(&function);
    if (function.is_variadic) throw CannotRebuild("the arguments after its named ones cannot be read");
    if (function.kind == Function::Kind::destructor) throw CannotRebuild("it is a destructor");
    if (function.kind == Function::Kind::method && call.object == 0)
      throw CannotRebuild("this is null, or was optimised out");
    if (function.kind == Function::Kind::method && writer_.object_at(call.object) == nullptr) {
      if (way_.earlier != nullptr && call.is_logged() && has_only_default_constructor(*function.owner)) {
        writer_.add(writer_.call({.kind = Function::Kind::constructor, .owner = function.owner}, call.object, {}) +
                    ';');
      } else if (call.object_value) {
        writer_.declare_object(*call.object_value, call.object);
      }
    }
    std::vector<Value> arguments = call.arguments;
    for (std::size_t index = 0; index < arguments.size(); ++index) {
      const std::string& name = function.parameters[index].name;
      auto* const pointer = std::get_if<Value::Pointer>(&arguments[index].content);
      if (pointer == nullptr || !is_writable_through(*arguments[index].type) ||
          writer_.object_at(pointer->address) != nullptr)
        continue;
      if (names_output(name) && is_buffer_without_length(arguments[index]))
        throw CannotRebuild(name + " points to a buffer whose size is not known");
      const bool is_filled = is_earlier && (is_initialiser(function) || handle_left_in(call, index) != 0);
      const bool is_output = way_.clears_outputs && call.has_returned && names_output(name);
      if ((is_filled || is_output) && !pointer->target.empty()) clear(pointer->target.front());
    }
    return writer_.call(function, call.object, arguments);
  }

  void repeat(const RecordedCall& call, const std::optional<std::string>& use) {
    const std::string code = code_of(call, true);
    if (use && !addresses_taken_by(call).contains(call.result_address)) {
      writer_.keep_result(*call.function, code, call.result_address, *use);
      objects_.insert(call.result_address);
    } else if (const CaseWriter::Object* const same = use ? writer_.object_at(call.result_address) : nullptr;
               same != nullptr && same->is_pointer && call.function->result->kind == Type::Kind::pointer &&
               call.function->owner == nullptr) {
      // As with realloc, the test may get another address than the program did.
      writer_.add(fmt::format("{} = {};", same->name, code));
    } else {
      writer_.add(code + ';');
    }
    for (std::size_t index = 0; index < call.arguments.size(); ++index) {
      const Address handle = handle_left_in(call, index);
      const auto* const holder =
          handle != 0 ? writer_.object_at(std::get<Value::Pointer>(call.arguments[index].content).address) : nullptr;
      if (holder == nullptr) continue;
      writer_.name_object(handle, {holder->name, true});
      objects_.insert(handle);
    }
    objects_.insert(call.object);
    objects_.merge(objects_changed_by(call));
    // The program may reuse the memory of the other arguments, or change it.
    writer_.forget_all_but(objects_);
  }

  void assert_results(const RecordedCall& call, const std::string& code) {
    std::vector<Assertion>& all = draft_.test.assertions;
    all = assertions_on(code, call.result, writer_, way_.follows_pointers);
    if (all.empty()) writer_.add(code + ';');
    if (all.size() > 1 || (all.size() == 1 && all.front().actual != code))
      all = assertions_on(writer_.keep_result(*call.function, code, 0, "result"), call.result, writer_,
                          way_.follows_pointers);

    for (std::size_t index = 0; index < call.arguments.size(); ++index) {
      const auto* const after = std::get_if<Value::Pointer>(&call.arguments_after[index].content);
      const CaseWriter::Object* const object =
          after != nullptr && !after->target.empty() ? writer_.object_at(after->address) : nullptr;
      if (object == nullptr || (objects_.contains(after->address) && !way_.follows_pointers)) continue;
      const auto on = [&](const Value& argument) {
        const std::vector<Value>& target = std::get<Value::Pointer>(argument.content).target;
        std::vector<Assertion> found =
            assertions_on(object->name, object->is_pointer || target.empty() ? argument : target.front(), writer_,
                          way_.follows_pointers || object->is_pointer);
        std::erase_if(found, [&](const Assertion& one) {
          return one.kind == Assertion::Kind::is_not_null && one.actual == object->name && object->is_pointer;
        });
        return found;
      };
      const std::vector<Assertion> now = on(call.arguments_after[index]);
      if (now != on(call.arguments[index]) || names_output(call.function->parameters[index].name)) append(all, now);
    }
    if (all.empty()) throw CannotRebuild("it gives no result that a test could compare");
  }

  CaseWriter writer_;
  Way way_;
  Draft draft_;
  std::set<Address> objects_;  // those that live from call to call
};

}  // namespace

Drafts drafts_of(const RecordedCall& call, const Compiler& compiler, const Secrets& secrets) {
  const EarlierCalls behind = calls_behind(call);
  const EarlierCalls all = all_calls_before(call);
  std::array sources{&behind, static_cast<const EarlierCalls*>(nullptr), &all};
  if (!behind.makes_object) std::swap(sources[0], sources[1]);
  Drafts drafts{call.function};
  for (const EarlierCalls* const earlier : sources) {
    for (const Way way : {Way{earlier, true, true}, Way{earlier, false, true}, Way{earlier, false, false}}) {
      try {
        Draft draft = DraftWriter(compiler, secrets, way).write(call);
        if (std::ranges::count(drafts.ways, draft.test, &Draft::test) == 0) drafts.ways.push_back(std::move(draft));
      } catch (const CannotRebuild& obstacle) {
        if (drafts.obstacle.empty() || (earlier == &behind && behind.calls.size() > most_earlier_calls))
          drafts.obstacle = obstacle.what();
      }
    }
  }
  return drafts;
}

}  // namespace cordon
