// Writes the statements of one case: the variables that rebuild values, and the calls that take them.
#pragma once

#include <map>
#include <set>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "generate/code/literals.hpp"
#include "isolation/secrets.hpp"
#include "isolation/stacks/values/function_table.hpp"

namespace cordon {

// Its text names the value and the reason, as in "order.next was optimised out".
struct CannotRebuild : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// A pointer or a reference is a Value::Pointer. Its target is one value, a Text or a Sequence; none is needed if its
// address is that of an object which has a name here. A standard class that holds one value is a Record with one
// unnamed field.
class CaseWriter {
 public:
  // With `has_exact_buffers`, a buffer of characters has no zero after its end, where a sanitizer would see a read.
  CaseWriter(Language language, const Secrets& secrets, bool has_exact_buffers = false)
      : language_(language), secrets_(secrets), has_exact_buffers_(has_exact_buffers) {}

  struct Object {
    std::string name;
    bool is_pointer = false;
  };

  // The expression of a call, after declaring the variables that it needs. `object` is the address of `this`. For a
  // constructor, it is the declaration of the object at that address. Throws CannotRebuild.
  std::string call(const Function& function, std::uint64_t object, std::span<const Value> arguments);
  // The same for a method of an object that has no name yet, but can be rebuilt.
  void declare_object(const Value& object, std::uint64_t address);
  // Declares a variable for a call's result, and returns its name. If `address` is not zero, that is where the result
  // is or points, and later arguments with this address use the variable.
  std::string keep_result(const Function& function, const std::string& call, std::uint64_t address,
                          std::string hint = {});
  // Later arguments and calls with this address use that variable or expression.
  void name_object(std::uint64_t address, Object object) { objects_[address] = std::move(object); }
  // For a variable that the caller declares.
  std::string fresh_name(const std::string& hint);
  // Later arguments at any other address are then rebuilt from their own values.
  void forget_all_but(const std::set<std::uint64_t>& addresses) {
    std::erase_if(objects_, [&](const auto& entry) { return !addresses.contains(entry.first); });
    buffer_ends_.clear();
  }
  void add(std::string statement) { statements_.push_back(std::move(statement)); }

  // Null if nothing here is at that address.
  [[nodiscard]] const Object* object_at(std::uint64_t address) const;
  [[nodiscard]] const std::vector<std::string>& statements() const { return statements_; }
  [[nodiscard]] Language language() const { return language_; }
  // The literal of a text, with its secrets masked.
  [[nodiscard]] std::string text_code(const Value::Text& text) const;

 private:
  // Where a value stands: its path for messages, and a name for a variable.
  struct Place {
    std::string path;
    std::string hint;

    [[nodiscard]] Place member(const std::string& name) const { return {path + '.' + name, name}; }
    [[noreturn]] void refuse(std::string_view why) const { throw CannotRebuild(path + ' ' + std::string(why)); }
  };

  std::string argument(const Value& value, const Place& place, bool is_exact);
  std::string variable(const Value& value, const Place& place, bool is_const);
  std::string expression(const Value& value, const Place& place, bool is_exact = false);
  std::string typed_expression(const Value& value, const Place& place);
  std::string pointer(const Value& value, const Place& place);
  std::string buffer(const Value& value, const Value& target, const Place& place);
  std::string text(const Value& value, const Place& place);
  std::string record(const Value& value, const Place& place);
  std::string held(const Value& value, const Place& place);
  std::string items(const Value::Sequence& sequence, const Place& place);

  Language language_;
  const Secrets& secrets_;
  bool has_exact_buffers_;
  std::vector<std::string> statements_;
  std::set<std::string> names_{"state"};
  std::map<std::uint64_t, Object> objects_;
  std::map<std::uint64_t, std::string> buffer_ends_;
};

}  // namespace cordon
