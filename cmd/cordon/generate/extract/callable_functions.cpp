#include "generate/extract/callable_functions.hpp"

#include <dwarf.h>
#include <fmt/format.h>

#include "base/usage_error.hpp"
#include "protocol/frames.hpp"

namespace cordon {
namespace {

// Without template arguments, and without the sign of an operator.
std::string_view first_word_of(std::string_view name) {
  if (name.starts_with('~')) name.remove_prefix(1);
  return {name.begin(), std::ranges::find_if_not(name, is_word_byte)};
}

bool is_runtime_or_framework(const std::string& path) {
  const Frame frame{.module = path};
  return scaffolding_frames(std::span(&frame, 1)).front();
}

// A declaration that compiles only if the headers declare the function, or its class.
std::string use_of(const Function& function, Language language, std::size_t number) {
  if (language == Language::c) return fmt::format("void* use{} = (void*)&{};", number, function.name);
  if (function.owner != nullptr)
    return fmt::format("static_assert(sizeof({}) > 0);", type_code(*function.owner, language));
  if (first_word_of(function.base_name) == "operator") return {};
  if (!function.is_static_method)
    return fmt::format("namespace use{} {{ using ::{}; }}", number, plain_name(function.name));
  const std::size_t scope_end = function.name.rfind("::" + std::string(first_word_of(function.base_name)));
  return fmt::format("static_assert(sizeof({}) > 0);", function.name.substr(0, scope_end));
}

}  // namespace

CallableFunctions::CallableFunctions(const FactoryRequest& request, std::span<const Frame> frames)
    : request_(request), frames_(frames) {
  const std::vector<bool> is_own = own_frames(frames);
  for (std::size_t index = 0; index < frames.size() && !compiler_; ++index) {
    const Frame& frame = frames[index];
    Table* const table = is_own[index] ? &table_of(frame.module, modules_.module_at(frame.module)) : nullptr;
    if (const auto function = table != nullptr && table->functions ? table->functions->at(frame.offset) : std::nullopt)
      choose_compiler(*function, frame.module);
  }
}

CallableFunctions::Table& CallableFunctions::table_of(const std::string& path, const std::shared_ptr<Module>& module) {
  const auto [entry, is_new] = tables_.try_emplace(path);
  if (is_new) entry->second.module = module;
  if (is_new && module && !is_runtime_or_framework(path) && module->debug_info() != nullptr) {
    entry->second.functions.emplace(*module->debug_info());
    has_seen_debug_info_ = true;
    // Clang only declares a class that a library does not construct, so its definition is in the caller.
    for (auto& [other_path, other] : tables_) {
      if (!other.functions) continue;
      other.module->variable_table()->types().search_also(*module->debug_info());
      module->variable_table()->types().search_also(*other.module->debug_info());
    }
  }
  return entry->second;
}

void CallableFunctions::choose_compiler(const Function& function, const std::string& module) {
  const Language language = request_.framework == TestFramework::cmocka ? Language::c : Language::cpp;
  if (language == Language::c && !function.is_c)
    throw UsageError(fmt::format("--framework: cmocka is for C, and {} is C++", function.name));
  headers_.emplace(request_.headers, compiler_.emplace(request_.compiler, language, module, function.unit),
                   function.is_c);
}

bool CallableFunctions::is_breakpoint(const Function& function) const {
  const std::string& wanted = request_.extraction->breakpoint;
  const std::string name = "::" + plain_name(function.name);
  return !wanted.empty() && name.ends_with(wanted.starts_with("::") ? wanted : "::" + wanted);
}

std::optional<std::size_t> CallableFunctions::rank_of(const Function& function, const std::string& module) const {
  if (is_breakpoint(function)) return 0;
  Dwarf_Die die = function.die;
  for (std::size_t index = 0; index < frames_.size(); ++index) {
    const Frame& frame = frames_[index];
    if (!frame.inlined && frame.module == module && dwarf_haspc(&die, frame.offset) == 1) return index;
  }
  return std::nullopt;
}

AddressSpace CallableFunctions::look_at(pid_t thread) {
  AddressSpace space = modules_.address_space_of(thread);
  const auto program = std::ranges::find_if(space.code, &CodeMapping::is_program);
  const std::string& wanted = request_.extraction->breakpoint;
  for (const CodeMapping& code : space.code) {
    if (!code.module || !code.has_file() || program == space.code.end()) continue;
    std::set<std::string>& libraries = libraries_[program->path];
    if (!code.is_program && !is_runtime_or_framework(code.path)) libraries.insert(code.path);
    const bool is_new = !tables_.contains(code.path);
    Table& table = table_of(code.path, code.module);
    if (compiler_ || !is_new || !table.functions) continue;
    const auto is_named = [&](std::string_view name) {
      return find_word(wanted, first_word_of(name)) != std::string::npos;
    };
    const std::vector<Function> namesakes = table.functions->named(is_named);
    const auto found = std::ranges::find_if(namesakes, [&](const Function& one) { return is_breakpoint(one); });
    if (found != namesakes.end()) choose_compiler(*found, code.path);
  }
  return space;
}

// A virtual method of a hidden class may be called through its base class.
std::vector<Function> CallableFunctions::declared_in_headers(FunctionTable& table) {
  std::vector<Function> functions = table.named([&](std::string_view name) {
    return name != "main" && (first_word_of(name) == "operator" || headers_->mention(first_word_of(name)));
  });
  const auto is_virtual = [](const Function& one) { return number_of(one.die, DW_AT_virtuality).value_or(0) != 0; };
  std::erase_if(functions, [&](const Function& one) {
    if (is_virtual(one)) return false;
    // A header may define a static function.
    const bool is_member = one.owner != nullptr || one.is_static_method;
    return (is_member && !one.is_public) || (one.owner != nullptr && !headers_->mention(one.owner->base_name));
  });
  std::vector<std::string> uses;
  uses.reserve(functions.size());
  for (const Function& one : functions)
    uses.push_back(is_virtual(one) ? "" : use_of(one, compiler_->language(), uses.size()));
  const auto errors =
      uses.empty() ? std::map<std::size_t, std::string>() : compiler_->errors_in(headers_->includes(), uses);
  std::vector<Function> declared;
  for (std::size_t index = 0; index < functions.size(); ++index) {
    if (!errors.contains(index)) declared.push_back(std::move(functions[index]));
  }
  return declared;
}

const std::deque<CallableFunction>& CallableFunctions::in(const CodeMapping& code) {
  static const std::deque<CallableFunction> none;
  const auto found = tables_.find(code.path);
  if (!compiler_ || found == tables_.end() || !found->second.functions) return none;
  Table& table = found->second;
  if (table.callable) return *table.callable;
  table.callable.emplace();
  for (Function& function : declared_in_headers(*table.functions)) {
    const std::optional<std::size_t> rank = rank_of(function, code.path);
    if (rank) ranks_.insert(*rank);
    table.callable->push_back({std::move(function), code.path, rank});
  }
  return *table.callable;
}

std::vector<SourceUnit> CallableFunctions::units_beside(const CallableFunction& function) {
  Table& table = tables_.at(function.module);
  std::vector<SourceUnit> units;
  for (const Dwarf_Die unit : table.module->debug_info()->units()) {
    const char* const folder = text_of(unit, DW_AT_comp_dir);
    units.push_back({source_of_unit(unit), folder != nullptr ? folder : ""});
  }
  for (const Function& main : table.functions->named([](std::string_view name) { return name == "main"; }))
    std::erase_if(units, [&](const SourceUnit& unit) { return unit.source == main.unit; });
  return units;
}

const std::set<std::string>* CallableFunctions::libraries_of(const std::string& program) const {
  const auto found = libraries_.find(program);
  return found != libraries_.end() ? &found->second : nullptr;
}

}  // namespace cordon
