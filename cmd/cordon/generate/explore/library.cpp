#include "generate/explore/library.hpp"

#include <dwarf.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

#include <set>

#include "base/append.hpp"
#include "base/text.hpp"
#include "base/usage_error.hpp"
#include "isolation/text.hpp"
#include "protocol/frames.hpp"
#include "sources/programs.hpp"

namespace cordon::exploring {
namespace {

namespace fs = std::filesystem;

std::set<std::string> exported_symbols(const ElfFile& file) {
  std::set<std::string> names;
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(file.get(), section)) != nullptr;) {
    GElf_Shdr header{};
    if (gelf_getshdr(section, &header) == nullptr || header.sh_type != SHT_DYNSYM) continue;
    Elf_Data* const data = elf_getdata(section, nullptr);
    GElf_Sym symbol{};
    for (int index = 0; gelf_getsym(data, index, &symbol) != nullptr; ++index) {
      const char* const name = elf_strptr(file.get(), header.sh_link, symbol.st_name);
      if (name != nullptr && symbol.st_shndx != SHN_UNDEF) names.insert(name);
    }
  }
  return names;
}

std::string_view without_template_arguments(std::string_view name) {
  return name.starts_with("operator") ? "operator" : name.substr(0, name.find('<'));
}

bool lacks_container(const Type& type) {
  if (type.name.starts_with("std::")) return type.size == 0 && !type.base_name.starts_with("basic_");
  return type.is_aggregate &&
         std::ranges::any_of(type.members, [](const Type::Member& one) { return lacks_container(*one.type); });
}

bool is_built_by_clang(Function function) {
  Dwarf_Die unit{};
  const char* const producer =
      dwarf_diecu(&function.die, &unit, nullptr, nullptr) != nullptr ? text_of(unit, DW_AT_producer) : nullptr;
  return producer != nullptr && holds(producer, "clang");
}

// Code of another package, such as Boost, whose templates the library uses.
bool is_from_system_header(const Function& function, const std::vector<std::string>& header_names) {
  Dwarf_Die die = function.die;
  const char* const file = dwarf_decl_file(&die);
  if (file == nullptr || !is_installed(Frame{.file = file})) return false;
  return std::ranges::none_of(
      header_names, [&](const std::string& name) { return file_name(trimmed(name, "<>")) == file_name(file); });
}

}  // namespace

struct Library::Module {
  // Null without debug information.
  static std::unique_ptr<Module> open(const fs::path& path) {
    auto module = std::make_unique<Module>();
    module->file = ElfFile::open(path);
    if (!module->file) return nullptr;
    module->debug_info = DebugInfo::load(*module->file);
    if (!module->debug_info && (module->debug_file = find_debug_file(*module->file, path)))
      module->debug_info = DebugInfo::load(*module->debug_file);
    if (!module->debug_info) return nullptr;
    module->table.emplace(*module->debug_info);
    return module;
  }

  std::optional<ElfFile> file;
  std::optional<ElfFile> debug_file;
  std::unique_ptr<DebugInfo> debug_info;
  std::optional<FunctionTable> table;
};

std::string signature_text(const Function& function) {
  std::vector<std::string> types;
  types.reserve(function.parameters.size());
  for (const auto& [name, type, alias] : function.parameters) {
    const bool is_callback = type->kind == Type::Kind::pointer && type->target().is_function;
    types.push_back(!alias.empty() ? alias : is_callback ? name : type_code(*type, Language::cpp));
  }
  return fmt::format("{}({}{}){}", function.name, fmt::join(types, ", "), function.is_variadic ? ", ..." : "",
                     function.is_const ? " const" : "");
}

Library::Library(const fs::path& path, const FactoryRequest& request, const fs::path& folder) : path_(path) {
  module_ = open_library(request, folder);
  const std::vector<Function> all =
      module_ ? module_->table->named([](std::string_view) { return true; }) : std::vector<Function>();
  // With -g1 there are functions, but no types.
  const auto has_types = [](const Function& one) {
    return !one.parameters.empty() || has_attribute(one.die, DW_AT_type) || one.owner != nullptr;
  };
  if (std::ranges::none_of(all, has_types))
    throw UsageError(fmt::format("{} has no debug information on its functions; build it with -g", path.string()));
  is_c_ = std::ranges::all_of(all, &Function::is_c);
  const Language language = request.framework == TestFramework::cmocka ? Language::c : Language::cpp;
  compiler_.emplace(request.compiler, language, path, all.front().unit);
  // GCC's sanitizers cannot serve Clang's code.
  if (compiler_->is_sanitized() && is_any(compiler_->command({}).front(), {"cc", "c++"}) &&
      is_built_by_clang(all.front())) {
    CompilerOptions options = request.compiler;
    options.compiler = language == Language::c ? "clang" : "clang++";
    compiler_.emplace(options, language, path, all.front().unit);
  }
  headers_.emplace(request.headers, *compiler_, is_c_);
  inline_module_ = compile_headers(folder);
  collect_functions(request.headers);
  complete_parameters(folder);
  note_unused_templates(request.headers);
}

Library::~Library() = default;

std::unique_ptr<Library::Module> Library::open_library(const FactoryRequest& request, const fs::path& folder) {
  std::error_code missing;
  if (!fs::is_regular_file(path_, missing)) throw UsageError(fmt::format("there is no file {}", path_.string()));
  const std::string start = start_of_file(path_, 7);
  is_static_ = is_any(start, {"!<arch>", "!<thin>"});
  if (!is_static_ && !start.starts_with("\177ELF"))
    throw UsageError(fmt::format("{} is neither a shared library nor a static one", path_.string()));
  if (!is_static_) return Module::open(path_);
  // Debug information can be read only once it has been relocated.
  const fs::path image = folder / "archive";
  const Compiler linker({.compiler = request.compiler.compiler}, Language::c, path_, {});
  const Compiler::Outcome linked =
      linker.run({"-nostdlib", "-static", "-fno-sanitize=all", "-o", image, "-Wl,--whole-archive", fs::absolute(path_),
                  "-Wl,--no-whole-archive,--unresolved-symbols=ignore-all,--allow-multiple-definition,-e,0",
                  "-Wl,--defsym=__dso_handle=0"});
  if (!linked.is_success) throw UsageError(fmt::format("cannot read {}: {}", path_.string(), linked.first_error()));
  return Module::open(image);
}

// The library describes an inline function only if it uses that function itself.
std::unique_ptr<Library::Module> Library::compile_headers(const fs::path& folder, const std::string& more) const {
  const std::string name = more.empty() ? "inline" : "types";
  const std::array file{GeneratedFile{folder / (name + compiler_->extension()), headers_->includes() + more}};
  write_generated_files(file, false);
  const Compiler::Outcome version = compiler_->run({"--version"});
  if (!version.is_success) throw UsageError("cannot run the compiler: " + version.first_error());
  const fs::path image = folder / (name + ".so");
  std::vector<std::string> words{"-g", "-w",  "-fPIC",     "-shared", "-nostdlib", "-fno-sanitize=all",
                                 "-o", image, file[0].path};
  append(words, holds(version.output, "clang") ? std::vector<std::string>{"-femit-all-decls", "-fstandalone-debug"}
                                               : std::vector<std::string>{"-fkeep-inline-functions"});
  // Without the C runtime, nothing defines this for the headers' static objects.
  words.emplace_back("-Wl,--defsym=__dso_handle=0");
  if (compiler_->run(words).is_success) return Module::open(image);
  const auto errors = compiler_->errors_in(headers_->includes(), {});
  if (errors.empty()) return nullptr;
  const bool is_c_test = compiler_->language() == Language::c;
  throw UsageError(fmt::format("the headers do not compile as {}: {}\n{}", is_c_test ? "C" : "C++",
                               errors.begin()->second,
                               is_c_test && !is_c_   ? "cmocka's tests are in C; choose another --framework."
                               : !is_c_test && is_c_ ? "Add what they need with --flags, or try --framework cmocka."
                                                     : "Add what they need with --flags."));
}

void Library::collect_functions(const std::vector<std::string>& header_names) {
  const auto is_mentioned = [&](std::string_view name) { return headers_->mention(without_template_arguments(name)); };
  const std::set<std::string> exported = exported_symbols(*module_->file);
  std::set<std::string> seen;
  for (Module* const module : {module_.get(), inline_module_.get()}) {
    const bool is_inline = module != module_.get();
    for (Function& one : module != nullptr ? module->table->named(is_mentioned) : std::vector<Function>()) {
      const bool is_static_inline = is_inline && !has_attribute(one.die, DW_AT_external);
      if ((!one.is_public && !is_static_inline) || one.kind == Function::Kind::destructor ||
          has_attribute(one.die, DW_AT_artificial) || (one.owner != nullptr && !is_mentioned(one.owner->base_name)) ||
          starts_with_any(one.base_name, {"operator new", "operator delete"}) ||
          is_from_system_header(one, header_names))
        continue;
      const std::string signature = signature_text(one);
      const char* const mangled = text_of(one.die, DW_AT_linkage_name);
      // A template's instance is compiled again from the header.
      const bool is_linkable = is_inline || is_static_ || one.name.find('<') != std::string::npos ||
                               exported.contains(mangled != nullptr ? mangled : one.base_name);
      if (!is_linkable && !seen.contains(signature)) obstacles_[signature] = "the library does not export it";
      if (!is_linkable || !seen.insert(signature).second) continue;
      obstacles_.erase(signature);
      functions_.push_back(std::move(one));
    }
  }
  std::ranges::stable_sort(functions_, {}, &Function::name);
  for (std::size_t index = 1; index < functions_.size(); ++index) {
    if (functions_[index].name == functions_[index - 1].name)
      functions_[index].is_overloaded = functions_[index - 1].is_overloaded = true;
  }
}

// Clang only declares a container that the library does not construct. Functions that take the same types describe it.
void Library::complete_parameters(const fs::path& folder) {
  std::vector<Parameter*> parameters;
  std::string source;
  for (Function& function : functions_) {
    for (Parameter& one : function.parameters) {
      const Type& object = one.type->target && one.type->kind != Type::Kind::array ? one.type->target() : *one.type;
      if (!lacks_container(object)) continue;
      source += fmt::format("void cordon_type_{}({}) {{ (void)sizeof({}); }}\n", parameters.size(),
                            type_code(*one.type, Language::cpp, "value"), type_code(object, Language::cpp));
      parameters.push_back(&one);
    }
  }
  if (parameters.empty() || compiler_->language() == Language::c || !(type_module_ = compile_headers(folder, source)))
    return;
  constexpr std::string_view prefix = "cordon_type_";
  for (const Function& one :
       type_module_->table->named([&](std::string_view name) { return name.starts_with(prefix); }))
    parameters.at(std::stoul(one.base_name.substr(prefix.size())))->type = one.parameters.at(0).type;
}

// No debug information describes a template that is never used, so this reads the headers' text.
void Library::note_unused_templates(const std::vector<std::string>& header_names) {
  static const RE2 declared(R"((?m)^template *<[^;{()]*?>\s*(?:(?:class|struct) +(\w+)\s*[:{]|[^;{(]*?[ &*](\w+)\())");
  for (const std::string& header : header_names) {
    const std::string text = read_file(header).value_or("");
    std::string type;
    std::string function;
    for (re2::StringPiece rest(text); RE2::FindAndConsume(&rest, declared, &type, &function);) {
      const std::string name = type + function;
      if (std::ranges::none_of(functions_, [&](const Function& one) { return holds(one.name, name + '<'); }))
        obstacles_[name] = "it is a template, and the library has no instance of it";
    }
  }
}

std::vector<std::string> Library::link_words() const {
  const fs::path whole = fs::absolute(path_).lexically_normal();
  if (is_static_) return {whole, is_c_ || compiler_->language() == Language::cpp ? "-lm" : "-lstdc++"};
  return {whole, "-Wl,-rpath," + whole.parent_path().string()};
}

}  // namespace cordon::exploring
