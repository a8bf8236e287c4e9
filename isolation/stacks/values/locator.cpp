#include "locator.hpp"

#include <dwarf.h>

#include <algorithm>

#include "function_table.hpp"

namespace cordon {
namespace {

// An argument may be one that the caller was given, and so on.
constexpr int most_callers_asked = 8;

void add_call_sites(Dwarf_Die scope, std::vector<Dwarf_Die>& sites, int depth = 0) {
  for (const Dwarf_Die child : children_of(scope)) {
    const int tag = tag_of(child);
    if (tag == DW_TAG_call_site || tag == DW_TAG_GNU_call_site) sites.push_back(child);
    if ((tag == DW_TAG_lexical_block || tag == DW_TAG_inlined_subroutine) && depth < deepest_nesting)
      add_call_sites(child, sites, depth + 1);
  }
}

std::vector<Dwarf_Die> call_sites_of(Dwarf_Die function) {
  std::vector<Dwarf_Die> sites;
  add_call_sites(function, sites);
  return sites;
}

std::uint64_t return_address_of(Dwarf_Die site) {
  Dwarf_Attribute attribute{};
  Dwarf_Addr address = 0;
  const unsigned name = tag_of(site) == DW_TAG_call_site ? unsigned{DW_AT_call_return_pc} : unsigned{DW_AT_low_pc};
  return dwarf_formaddr(dwarf_attr(&site, name, &attribute), &address) == 0 ? address : 0;
}

bool is_tail_call(Dwarf_Die site) {
  return has_attribute(site, DW_AT_call_tail_call) || has_attribute(site, DW_AT_GNU_tail_call);
}

// Those that no call can have changed.
Registers kept_registers(const FrameState& state) {
  if (!state.is_caller) return state.registers;
  return {state.registers.general, state.registers.instruction, state.registers.known & preserved_registers};
}

// GCC keeps a variable in a scratch register during a call only if it knows that the callee leaves it alone, and ends
// the variable's range before any other call. Clang's ranges include the call.
Registers trusted_registers(const FrameState& state, Dwarf_Die function) {
  Dwarf_Die unit{};
  const char* const producer =
      dwarf_diecu(&function, &unit, nullptr, nullptr) != nullptr ? text_of(unit, DW_AT_producer) : nullptr;
  return producer != nullptr && std::string_view(producer).starts_with("GNU ") ? state.registers
                                                                               : kept_registers(state);
}

Object constant_object(Dwarf_Die variable) {
  Dwarf_Attribute attribute{};
  Dwarf_Block block{};
  if (dwarf_formblock(dwarf_attr_integrate(&variable, DW_AT_const_value, &attribute), &block) == 0) {
    return object_of_bytes(std::as_bytes(std::span(block.data, block.length)));
  }
  const auto number = number_of(variable, DW_AT_const_value);
  return object_of_bytes(std::as_bytes(std::span(number ? &*number : nullptr, number ? 1 : 0)));
}

// A list says where it holds. A single place is claimed for the whole function, even before it is filled.
bool is_list(const Expression& location) {
  const unsigned form = location.attribute.form;
  return form == DW_FORM_sec_offset || form == DW_FORM_loclistx || form == DW_FORM_data4 || form == DW_FORM_data8;
}

bool needs_whole_frame(const Expression& location) {
  return !is_list(location) && !location.register_number() && !location.static_address();
}

}  // namespace

Locator::Locator(const AddressSpace& space, const CallChain& chain, ProcessMemory& memory)
    : space_(space), chain_(chain), memory_(memory), view_(view_of(memory)) {}

std::optional<Locator::DescribedFrame> Locator::described(std::size_t index) const {
  const auto state = chain_.states.find(index);
  const CodeMapping* const code = state != chain_.states.end() ? space_.code_at(chain_.addresses[index]) : nullptr;
  DebugInfo* const debug_info = code != nullptr && code->module ? code->module->debug_info() : nullptr;
  if (debug_info == nullptr) return std::nullopt;
  const std::uint64_t address = chain_.addresses[index] - code->bias;
  const std::optional<Dwarf_Die> function = debug_info->function_at(address);
  if (!function) return std::nullopt;
  return DescribedFrame{index, state->second, *code, address, *function};
}

FrameFacts Locator::facts_of(const DescribedFrame& frame, int callers_asked) const {
  FrameFacts facts{trusted_registers(frame.state, frame.function), view_, frame.code.bias, frame.state.caller_stack};
  // Clang's frame base is a register, which an epilogue changes.
  const auto base = Expression::of(frame.function, DW_AT_frame_base, frame.address);
  if (base && (frame.state.is_caller || !is_in_epilogue(frame.state.registers.instruction, memory_))) {
    facts.frame_base = evaluate_number(*base, facts);
  }
  facts.register_on_entry = [=, this](std::uint64_t number) { return register_on_entry(frame, number, callers_asked); };
  return facts;
}

// Optimised code loses an argument after its last use, but the caller may still know what it passed. That is the same
// value only if no tail call came in between.
std::optional<std::uint64_t> Locator::register_on_entry(const DescribedFrame& callee, std::uint64_t number,
                                                        int callers_asked) const {
  const std::optional<DescribedFrame> caller =
      callers_asked < most_callers_asked ? described(callee.index + 1) : std::nullopt;
  if (!caller || !caller->state.is_caller ||
      called_address(caller->state.registers.instruction, memory_) != entry_of(callee.function) + callee.code.bias ||
      std::ranges::any_of(call_sites_of(callee.function), is_tail_call)) {
    return std::nullopt;
  }
  const std::vector<Dwarf_Die> sites = call_sites_of(caller->function);
  const auto site = std::ranges::find(sites, caller->address + 1, return_address_of);
  for (const Dwarf_Die parameter : site != sites.end() ? children_of(*site) : std::vector<Dwarf_Die>()) {
    const auto place = Expression::of(parameter, DW_AT_location, caller->address);
    if (!place || place->register_number() != number) continue;
    for (const unsigned name : {DW_AT_call_value, DW_AT_GNU_call_site_value}) {
      const auto value = Expression::of(parameter, name, caller->address);
      if (value) return evaluate_number(*value, facts_of(*caller, callers_asked + 1));
    }
  }
  return std::nullopt;
}

// A stack overflow usually strikes in the prologue, before the arguments are stored.
bool Locator::has_whole_frame(const DescribedFrame& frame) {
  return frame.address < entry_of(frame.function) || frame.address >= start_of_body(frame.function);
}

std::vector<LocatedVariable> Locator::variables_in(std::size_t frame, std::size_t inlined) const {
  const std::optional<DescribedFrame> own = described(frame);
  if (!own) return {};
  const FrameFacts facts = facts_of(*own, 0);
  FrameFacts without_scratch = facts;
  without_scratch.registers = kept_registers(own->state);
  const bool is_whole = has_whole_frame(*own);
  std::vector<LocatedVariable> variables;
  for (const DeclaredVariable& variable : own->code.module->variable_table()->in_frame(own->address, inlined)) {
    const auto location = Expression::of(variable.die, DW_AT_location, own->address);
    if (location && !is_whole && needs_whole_frame(*location)) continue;
    Object object = location ? evaluate_location(*location, is_list(*location) ? facts : without_scratch)
                             : constant_object(variable.die);
    object.type = variable.type;
    variables.push_back({&variable, std::move(object)});
  }
  return variables;
}

}  // namespace cordon
