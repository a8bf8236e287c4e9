// Writes and reads a struct as JSON from one list of its keys. The JSON report and the history both use it.
#pragma once

#include <nlohmann/json.hpp>
#include <type_traits>

#include "model/result.hpp"

namespace cordon {

template <typename T, typename Plain>
concept MaybeConst = std::is_same_v<std::remove_const_t<T>, Plain>;

// A format derives from this, and adds `keys` for its other structs and `encode` and `decode` for its times.
// An empty value is left out, unless its key is marked `always` and the format `keeps_marked_keys`. A key whose value
// is a temporary is only written. A released key keeps its name and meaning.
struct SharedKeys {
  static constexpr bool always = true;

  static void keys(MaybeConst<Variable> auto& variable, auto key) {
    key("name", variable.name, always);
    key("kind", variable.kind, always);
    key("type", variable.type, always);
    key("value", variable.value, always);
  }
  static void keys(MaybeConst<Frame> auto& frame, auto key) {
    key("function", frame.function);
    key("file", frame.file);
    key("line", frame.line);
    key("module", frame.module);
    key("offset", frame.offset, always);
    key("inlined", frame.inlined);
    key("cycle", frame.cycle);
    key("repeats", frame.repeats);
    key("omitted_after", frame.omitted_after);
    key("values", frame.values);
  }
  static void keys(MaybeConst<Stack> auto& stack, auto key) {
    key("title", stack.title, always);
    key("in_other_process", stack.in_other_process);
    key("frames", stack.frames, always);
  }
  static void keys(MaybeConst<LeakedProcess> auto& process, auto key) {
    key("pid", process.pid, always);
    key("command", process.command, always);
  }
  static void keys(MaybeConst<Property> auto& property, auto key) {
    key("name", property.name, always);
    key("value", property.value, always);
  }
  static void keys(MaybeConst<Bucket> auto& bucket, auto key) {
    key("id", bucket.id, always);
    key("diagnosis", bucket.diagnosis, always);
    key("place", bucket.place);
    key("state", bucket.state);
    key("first_seen", bucket.first_seen);
  }
  static void keys(MaybeConst<ShardMark> auto& shard, auto key) {
    key("index", shard.index, always);
    key("count", shard.count, always);
    key("split", shard.split, always);
    key("may_be_empty", shard.may_be_empty);
  }
  static void keys(MaybeConst<SuiteBuild> auto& one, auto key) {
    key("suite", one.suite, always);
    key("build", one.build, always);
  }
};

template <typename Format>
class JsonMapping {
 public:
  using Json = typename Format::Json;

  // Null for a struct whose keys are all left out.
  template <typename T>
  static Json write(const T& value) {
    if constexpr (std::is_same_v<T, InternedText>) {
      return write(value.str());
    } else if constexpr (std::is_same_v<T, SpooledText>) {
      return write(value.read());
    } else if constexpr (requires { Format::encode(value); }) {
      return Format::encode(value);
    } else if constexpr (std::is_arithmetic_v<T> || std::is_convertible_v<T, std::string_view>) {
      return value;
    } else if constexpr (std::is_enum_v<T>) {
      return name_of(value);
    } else if constexpr (requires { value.has_value(); }) {
      return write(*value);
    } else if constexpr (std::ranges::range<T>) {
      Json list = Json::array();
      for (const auto& item : value) list.push_back(write(item));
      return list;
    } else {
      Json object;
      add_keys(object, value);
      return object;
    }
  }

  static void add_keys(Json& object, const auto& value) {
    each_key(value, [&](const char* key, const auto& member, bool is_marked = false) {
      if ((is_marked && Format::keeps_marked_keys) || !is_empty(member)) object[key] = write(member);
    });
  }

  static std::string text_of(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace); }

  // Skips keys that are missing or unknown. Throws nlohmann::json::exception. It does not take ordered_json, which
  // copies its members as it grows, and so would recurse through a deeply nested file.
  template <typename T>
  static void read(const nlohmann::json& json, T& value) {
    if constexpr (requires { Format::decode(json, value); }) {
      Format::decode(json, value);
    } else if constexpr (std::is_arithmetic_v<T> || std::is_same_v<T, std::string>) {
      json.get_to(value);
    } else if constexpr (std::is_enum_v<T>) {
      value = named<T>(json.get<std::string>());
    } else if constexpr (requires { value.has_value(); }) {
      read(json, value.emplace());
    } else if constexpr (std::is_same_v<T, InternedText> || std::is_same_v<T, SpooledText>) {
      std::string text;
      read(json, text);
      value = text;
    } else if constexpr (requires { value.edit(); }) {
      read(json, value.edit());
    } else if constexpr (std::ranges::range<T>) {
      for (const auto& item : json.get_ref<const nlohmann::json::array_t&>()) read(item, value.emplace_back());
    } else {
      // A format that keeps its marked keys never writes null, so there it is damage.
      if (json.is_null() && !Format::keeps_marked_keys) return;
      const auto& object = json.get_ref<const nlohmann::json::object_t&>();
      each_key(value, [&]<typename Member>(const char* key, Member&& member, bool /*is_marked*/ = false) {
        if constexpr (std::is_lvalue_reference_v<Member>) {
          if (const auto found = object.find(key); found != object.end()) read(found->second, member);
        }
      });
    }
  }

 private:
  // `using SharedKeys::keys` in each format would do the same, but Clang 14 hides those overloads.
  static void each_key(auto& value, auto key) {
    if constexpr (requires { Format::keys(value, key); }) {
      Format::keys(value, key);
    } else {
      SharedKeys::keys(value, key);
    }
  }

  template <typename T>
  static bool is_empty(const T& value) {
    if constexpr (std::is_enum_v<T>) {
      return name_of(value).empty();
    } else if constexpr (requires { value.has_value(); }) {
      return !value.has_value();
    } else if constexpr (requires { value.empty(); }) {
      return value.empty();
    } else if constexpr (std::equality_comparable<T>) {
      return value == T{};
    } else {
      return false;
    }
  }
};

}  // namespace cordon
