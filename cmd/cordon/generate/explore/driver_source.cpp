#include "generate/explore/driver_source.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>

namespace cordon::exploring {
namespace {

// It reads the words in the order in which batch.cpp writes them. Nothing that it makes is ever freed, since the
// library may keep a pointer to it.
class PieceWriter {
 public:
  PieceWriter(const Api& api, std::size_t index, Language language)
      : api_(api), operation_(api.operations[index]), index_(index), language_(language) {}

  std::string piece() && {
    std::vector<std::string> words;
    for (const Shape& shape : operation_.parameters) words.push_back(make(shape, words));
    for (std::size_t place = 0; place < words.size(); ++place) {
      const Shape& shape = operation_.parameters[place];
      if ((shape.kind == Shape::Kind::blank || shape.kind == Shape::Kind::new_handle) && stored_.empty())
        stored_ = words[place];
      words[place] = passed(shape, words[place]);
    }
    add("cordon_prepare_call();");
    call_and_keep(call_text(words));
    return fmt::format("{}static void {}_{}(void) {{\n{}}}\n", callbacks_, call_prefix, index_, body_);
  }

 private:
  template <typename... Words>
  void add(fmt::format_string<Words...> format, Words&&... words) {
    body_ += fmt::format(format, std::forward<Words>(words)...) + '\n';
  }
  [[nodiscard]] bool is_c() const { return language_ == Language::c; }
  [[nodiscard]] std::string spelled(const Type& type) const { return type_code(type, language_); }
  std::string variable() { return fmt::format("cordon_{}", ++variables_); }
  static std::string memory_for(const std::string& type, const std::string& count = "1", bool is_guarded = false) {
    return fmt::format("({0}*)cordon_memory(sizeof({0}) * ({1}), __alignof__({0}), {2:d})", type, count, is_guarded);
  }
  static std::string moved(const std::string& name) { return "std::move(" + name + ")"; }

  // Returns an expression that can be assigned to.
  std::string lasting(const Type& type, const std::string& initial) {
    const std::string name = variable();
    if (is_c()) {
      add("{}* {} = {};", spelled(type), name, memory_for(spelled(type)));
      if (!initial.empty()) add("*{} = {};", name, initial);
    } else {
      add("auto* {0} = ::new (cordon_memory(sizeof({1}), alignof({1}), 0)) std::remove_cv_t<{1}>({2});", name,
          spelled(type), initial);
    }
    return "(*" + name + ")";
  }

  std::string scalar(const Shape& shape, const std::string& source) {
    const std::string cast = fmt::format("({})({})", spelled(*shape.type), source);
    if (shape.declared->kind == Type::Kind::reference) return lasting(*shape.type, cast);
    std::string name = variable();
    add("{} {} = {};", spelled(*shape.type), name, cast);
    return name;
  }

  // Reads a count, and opens a loop. Returns its index.
  std::string open_loop(const std::string& count) {
    std::string index = variable();
    add("for (cordon_word {0} = 0; {0} < {1}; ++{0}) {{", index, count);
    return index;
  }
  std::string read_count() {
    std::string count = variable();
    add("const cordon_word {} = cordon_number();", count);
    return count;
  }

  // As an element, a member or an argument by value.
  [[nodiscard]] std::string given(const Shape& shape, const std::string& made) const {
    const bool is_copied = shape.kind == Shape::Kind::handle && shape.passing != Shape::Passing::moved;
    return is_c() || is_copied || shape.kind == Shape::Kind::callback ? made : moved(made);
  }

  // Returns what later members may refer to.
  std::string assign(const Shape& shape, const std::string& target, const std::vector<std::string>& siblings = {}) {
    if (shape.kind == Shape::Kind::record) {
      std::vector<std::string> members;
      for (const Shape& part : shape.parts)
        members.push_back(assign(part, part.name.empty() ? target : target + '.' + part.name, members));
    } else if (shape.kind == Shape::Kind::array) {
      assign(shape.parts[0], fmt::format("{}[{}]", target, open_loop(std::to_string(shape.type->count))));
      add("}}");
    } else if (shape.type->kind == Type::Kind::array) {
      const std::string bytes = variable();
      add("const char* {0} = cordon_bytes(0);\n__builtin_memcpy({1}, {0}, cordon_length + 1);", bytes, target);
    } else {
      const std::string made = make(shape, siblings);
      add("{} = {};", target, given(shape, made));
    }
    return target;
  }

  // Returns the pointer to its first element.
  std::string elements(const Shape& element, const std::string& count, bool is_guarded) {
    std::string first = variable();
    const std::string type = spelled(*element.type);
    add("{}* {} = {};", type, first, memory_for(type, fmt::format("{0} > 0 ? {0} : 1", count), is_guarded));
    const std::string index = open_loop(count);
    const std::string made = make(element);
    if (is_c()) {
      add("{}[{}] = {};\n}}", first, index, made);
    } else {
      add("::new ((void*)({} + {})) std::remove_cv_t<{}>({});\n}}", first, index, type, given(element, made));
    }
    return first;
  }

  std::string make_pointer(const Shape& shape) {
    std::string pointer = scalar(shape, "0");
    add("if (cordon_number()) {{");
    const std::string source = shape.kind == Shape::Kind::bytes ? fmt::format("cordon_bytes({:d})", shape.is_guarded)
                               : shape.kind == Shape::Kind::buffer
                                   ? elements(shape.parts[0], read_count(), shape.is_guarded)
                               : shape.kind == Shape::Kind::file ? "tmpfile()"
                                                                 : fmt::format("cordon_take({})", shape.handle_type);
    add("{0} = ({1}){2};\nif (!{0}) cordon_abandon();\n}}", pointer, spelled(*shape.type), source);
    return pointer;
  }

  std::string make_handle(const Shape& shape) {
    const HandleType& handle = api_.handle_types[shape.handle_type];
    const std::string taken = fmt::format("cordon_take({})", shape.handle_type);
    if (shape.passing == Shape::Passing::by_address)
      return lasting(shape.declared->target(), fmt::format("({}*){}", spelled(*handle.type), taken));
    if (shape.type->kind == Type::Kind::pointer) return make_pointer(shape);
    if (handle.is_token) return scalar(shape, "(cordon_word)" + taken);
    const std::string pointer = variable();
    add("{0}{1}* {2} = ({1}*){3};", shape.is_const ? "const " : "", spelled(*handle.type), pointer, taken);
    return "(*" + pointer + ")";
  }

  std::string make_container(const Shape& shape) {
    const std::string count = read_count();
    if (shape.type->base_name == "span")
      return lasting(*shape.type, elements(shape.parts[0], count, false) + ", " + count);
    std::string whole = lasting(*shape.type, "");
    open_loop(shape.kind == Shape::Kind::map ? count + " / 2" : count);
    const std::string item = given(shape.parts[0], make(shape.parts[0]));
    switch (shape.kind) {
      case Shape::Kind::map:
        add("{}.emplace({}, {});", whole, item, given(shape.parts[1], make(shape.parts[1])));
        break;
      case Shape::Kind::optional: add("{}.emplace({});", whole, item); break;
      case Shape::Kind::owner: add("{}.reset(new {}({}));", whole, spelled(*shape.parts[0].type), item); break;
      default: add("{0}.insert({0}.end(), {1});", whole, item);
    }
    add("}}");
    return whole;
  }

  std::string make(const Shape& shape, const std::vector<std::string>& siblings = {}) {
    switch (shape.kind) {
      case Shape::Kind::integer: return scalar(shape, "cordon_number()");
      case Shape::Kind::real: return scalar(shape, "cordon_real()");
      case Shape::Kind::length:
        if (shape.type->kind != Type::Kind::pointer) return scalar(shape, "cordon_number()");
        return scalar(shape, siblings[shape.buffer_place] + " + cordon_number()");
      case Shape::Kind::string: return lasting(*shape.type, "cordon_bytes(0)");
      case Shape::Kind::stream: return lasting_stream();
      case Shape::Kind::bytes:
      case Shape::Kind::buffer:
      case Shape::Kind::file: return make_pointer(shape);
      case Shape::Kind::array:
      case Shape::Kind::record: return assign(shape, lasting(*shape.type, ""));
      case Shape::Kind::handle: return make_handle(shape);
      case Shape::Kind::new_handle:
      case Shape::Kind::blank: return lasting(shape.declared->target(), "");
      case Shape::Kind::callback: break;
      default: return make_container(shape);
    }
    std::string name = fmt::format("{}_{}", variable(), index_);
    if (!is_c()) return callback_code(shape, language_, name);
    callbacks_ += callback_code(shape, language_, name);
    return name;
  }

  std::string lasting_stream() {
    std::string name = variable();
    add("auto& {} = *new std::stringstream(cordon_bytes(0));", name);
    return name;
  }

  // With just the parameter's type, so that the right overload is called.
  [[nodiscard]] std::string passed(const Shape& shape, const std::string& made) const {
    const bool is_place = shape.kind == Shape::Kind::blank || shape.passing == Shape::Passing::by_address;
    if (is_place) return shape.declared->kind == Type::Kind::pointer ? "&" + made : made;
    if (shape.kind == Shape::Kind::callback || shape.name == "this") return made;
    if (shape.declared->kind != Type::Kind::reference) return given(shape, made);
    return fmt::format("static_cast<{}>({})", spelled(*shape.declared), made);
  }

  [[nodiscard]] std::string call_text(const std::vector<std::string>& words) const {
    const Function& function = operation_.function;
    if (operation_.is_literal) return words.front();
    if (operation_.is_method())
      return fmt::format("{}.{}({})", words.front(), function.base_name,
                         fmt::join(words.begin() + 1, words.end(), ", "));
    const bool constructs = function.kind == Function::Kind::constructor;
    return fmt::format("{}({})", constructs ? spelled(*function.owner) : function.name, fmt::join(words, ", "));
  }

  // A C function reports a failure in one of several ways.
  [[nodiscard]] std::string success_of(const std::string& call) const {
    const Type& result = *operation_.function.result;
    switch (result.kind) {
      case Type::Kind::boolean:
      case Type::Kind::pointer: return call;
      case Type::Kind::enumeration: return "(int)" + call + " == 0";
      case Type::Kind::integer:
        return fmt::format("(long long){0} >= 0 && ({1:d} || !cordon_is_blank(&{2}, sizeof {2}))", call,
                           operation_.parameters.size() == 1, stored_);
      default: return "((void)" + call + ", 1)";
    }
  }

  void keep(const std::string& pointer) {
    const std::size_t own = operation_.product->handle_type;
    const HandleType& handle = api_.handle_types[own];
    add("if ({0}{1}) {{\ncordon_keep({2}, (const void*)(cordon_word){0});", pointer,
        handle.is_holder ? " && *" + pointer : "", own);
    for (const std::size_t other : handle.converts_to) {
      if (other != own)
        add("cordon_keep({}, static_cast<const {}*>({}{}));", other, spelled(*api_.handle_types[other].type),
            handle.is_holder ? "&**" : "", pointer);
    }
    add("}}");
  }

  void call_and_keep(const std::string& call) {
    if (!operation_.product) return add("(void){};", call);
    const Type& type = *api_.handle_types[operation_.product->handle_type].type;
    switch (operation_.product->form) {
      case Product::Form::token:
        add("{} cordon_made = {};", spelled(*operation_.function.result), call);
        return add("if ({}) cordon_keep({}, (const void*)(cordon_word)cordon_made);",
                   type.kind == Type::Kind::pointer ? "cordon_made" : "(int)cordon_made >= 0",
                   operation_.product->handle_type);
      case Product::Form::stored: add("(void){};", call); return keep(stored_);
      case Product::Form::initialised: add("if (!({})) return;", success_of(call)); return keep("&" + stored_);
      case Product::Form::pointer: add("const {}* cordon_made = {};", spelled(type), call); break;
      case Product::Form::reference:
        add("const auto& cordon_result = {};\nconst auto* cordon_made = __builtin_addressof(cordon_result);", call);
        break;
      case Product::Form::object:
        add("typedef {} cordon_type;\ncordon_type* cordon_made = {};", spelled(type), memory_for("cordon_type"));
        if (is_c()) {
          add("*cordon_made = {};", call);
        } else {
          add("::new ((void*)cordon_made) cordon_type({});", call);
          add("cordon_destroy_later(cordon_made, [](void* one) {{ static_cast<cordon_type*>(one)->~cordon_type(); "
              "}});");
        }
    }
    keep("cordon_made");
  }

  const Api& api_;
  const Operation& operation_;
  std::size_t index_;
  Language language_;
  std::string callbacks_;
  std::string body_;
  std::string stored_;  // where the call puts its product
  int variables_ = 0;
};

}  // namespace

std::string callback_code(const Shape& callback, Language language, const std::string& name) {
  const std::vector<const Type*> types = callback.parts[0].type->signature();
  const bool is_void = types[0]->kind == Type::Kind::other;
  const std::string result = type_code(*types[0], language);
  if (language == Language::cpp)
    return is_void ? "[](auto...) {}" : fmt::format("[](auto...) -> {} {{ return {{}}; }}", result);
  std::vector<std::string> parameters;
  std::string body;
  for (std::size_t place = 1; place < types.size(); ++place) {
    parameters.push_back(type_code(*types[place], language, fmt::format("argument{}", place)));
    body += fmt::format("  (void)argument{};\n", place);
  }
  if (parameters.empty()) parameters.emplace_back("void");
  return fmt::format("static {} {}({}) {{\n{}{}}}\n", result, name, fmt::join(parameters, ", "), body,
                     is_void ? "" : "  return 0;\n");
}

std::string driver_prelude(const Api& api, const std::string& includes, Language language) {
  std::set<std::string> standard{
      language == Language::cpp ? "#include <new>\n#include <type_traits>\n#include <utility>\n" : ""};
  for (const Operation& operation : api.operations) {
    for (const Shape& shape : operation.parameters) {
      if (shape.kind == Shape::Kind::stream) standard.insert("#include <sstream>\n");
      if (shape.kind == Shape::Kind::file) standard.insert("#include <stdio.h>\n");
    }
  }
  return fmt::format("{}", fmt::join(standard, "")) + includes + R"(
typedef __UINT64_TYPE__ cordon_word;
extern __SIZE_TYPE__ cordon_length;
void cordon_abandon(void);
cordon_word cordon_number(void);
double cordon_real(void);
void* cordon_memory(__SIZE_TYPE__, __SIZE_TYPE__, int);
char* cordon_bytes(int);
void* cordon_take(cordon_word);
void cordon_keep(cordon_word, const volatile void*);
void cordon_destroy_later(void*, void (*)(void*));
int cordon_is_blank(const void*, __SIZE_TYPE__);
void cordon_prepare_call(void);
)";
}

std::string call_piece(const Api& api, std::size_t operation, Language language) {
  return PieceWriter(api, operation, language).piece();
}

std::string call_table(const Api& api, Language language) {
  std::string entries;
  for (std::size_t index = 0; index < api.operations.size(); ++index)
    entries += api.operations[index].obstacle.empty() ? fmt::format("{}_{},\n", call_prefix, index) : "0,\n";
  return fmt::format(
      "static void (*const cordon_table[])(void) = {{\n{}}};\nint {}(cordon_word operation) {{\n{}\nreturn 0;\n}}\n",
      entries, call_prefix,
      language == Language::c ? "cordon_table[operation]();"
                              : "try { cordon_table[operation](); } catch (...) { return 1; }");
}

}  // namespace cordon::exploring
