#include "expression.hpp"

#include <dwarf.h>

#include <algorithm>
#include <cstring>

namespace cordon {
namespace {

using Word = std::uint64_t;

constexpr int most_steps = 1000;
constexpr Word largest_piece = 4096;

std::optional<Word> register_in(const Dwarf_Op& operation) {
  if (operation.atom >= DW_OP_reg0 && operation.atom <= DW_OP_reg31) return operation.atom - DW_OP_reg0;
  return operation.atom == DW_OP_regx ? std::optional(operation.number) : std::nullopt;
}

bool reads_typed_register(const Dwarf_Op& operation) {
  return operation.atom == DW_OP_regval_type || operation.atom == DW_OP_GNU_regval_type;
}

// An operand that libdw gives as an attribute: an indexed address, a block or another expression.
std::optional<Dwarf_Attribute> operand_of(Dwarf_Attribute attribute, const Dwarf_Op& operation) {
  Dwarf_Attribute operand{};
  return dwarf_getlocation_attr(&attribute, &operation, &operand) == 0 ? std::optional(operand) : std::nullopt;
}

// Zero is left where the linker dropped the variable.
std::optional<Word> address_in(const Dwarf_Attribute& attribute, const Dwarf_Op& operation) {
  Dwarf_Addr address = operation.atom == DW_OP_addr ? operation.number : 0;
  if (operation.atom == DW_OP_addrx || operation.atom == DW_OP_GNU_addr_index) {
    if (auto operand = operand_of(attribute, operation)) dwarf_formaddr(&*operand, &address);
  }
  return address != 0 ? std::optional(address) : std::nullopt;
}

std::span<const std::byte> block_in(const Dwarf_Attribute& attribute, const Dwarf_Op& operation) {
  Dwarf_Block block{};
  if (auto operand = operand_of(attribute, operation); !operand || dwarf_formblock(&*operand, &block) != 0) return {};
  return std::as_bytes(std::span(block.data, block.length));
}

std::optional<Word> word_of(std::span<const std::byte> bytes) {
  Word word = 0;
  if (bytes.empty()) return std::nullopt;
  std::memcpy(&word, bytes.data(), std::min(bytes.size(), sizeof word));
  return word;
}

std::span<const std::byte> bytes_of_register(const Registers& registers, Word number) {
  if (number < general_register_count && (registers.known >> number & 1) != 0)
    return std::as_bytes(std::span(&registers.general.at(number), 1));
  if (number - first_vector_register < registers.vectors.size())
    return registers.vectors[number - first_vector_register];
  return {};
}

std::optional<Word> combined(unsigned atom, Word left, Word right) {
  const auto signed_left = static_cast<std::int64_t>(left);
  const auto signed_right = static_cast<std::int64_t>(right);
  switch (atom) {
    case DW_OP_and: return left & right;
    case DW_OP_or: return left | right;
    case DW_OP_xor: return left ^ right;
    case DW_OP_plus: return left + right;
    case DW_OP_minus: return left - right;
    case DW_OP_mul: return left * right;
    case DW_OP_div: return signed_right > 0 ? std::optional<Word>(signed_left / signed_right) : std::nullopt;
    case DW_OP_mod: return signed_right > 0 && signed_left >= 0 ? std::optional(left % right) : std::nullopt;
    case DW_OP_shl: return right < 64 ? left << right : 0;
    case DW_OP_shr: return right < 64 ? left >> right : 0;
    case DW_OP_shra: return signed_left >> std::min<Word>(right, 63);
    case DW_OP_eq: return left == right;
    case DW_OP_ne: return left != right;
    case DW_OP_lt: return signed_left < signed_right;
    case DW_OP_le: return signed_left <= signed_right;
    case DW_OP_gt: return signed_left > signed_right;
    case DW_OP_ge: return signed_left >= signed_right;
    default: return std::nullopt;
  }
}

// DWARF's stack machine. An operation that it does not know gives no result, and never a guess.
class StackMachine {
 public:
  StackMachine(const Dwarf_Attribute& attribute, const FrameFacts& frame) : attribute_(attribute), frame_(frame) {}

  std::optional<Word> run(std::span<const Dwarf_Op> operations) {
    auto next = operations.begin();
    for (int steps = 0; next != operations.end(); ++steps) {
      const Dwarf_Op& operation = *next++;
      // A typed number, such as a double, is only passed on.
      if (is_typed_ || steps == most_steps) return std::nullopt;
      if (operation.atom == DW_OP_skip || operation.atom == DW_OP_bra) {
        const std::optional<Word> condition = operation.atom == DW_OP_skip ? 1 : pop();
        if (!condition) return std::nullopt;
        const Word target = operation.offset + 3 + static_cast<Word>(static_cast<std::int16_t>(operation.number));
        if (*condition != 0) next = std::ranges::lower_bound(operations, target, {}, &Dwarf_Op::offset);
      } else if (!rearrange(operation)) {
        const std::optional<Word> result = compute(operation);
        if (!result) return std::nullopt;
        stack_.push_back(*result);
      }
    }
    return pop();
  }

 private:
  std::optional<Word> pop() {
    if (stack_.empty()) return std::nullopt;
    const Word top = stack_.back();
    stack_.pop_back();
    return top;
  }

  [[nodiscard]] std::optional<Word> peek(Word depth) const {
    return depth < stack_.size() ? std::optional(stack_[stack_.size() - 1 - depth]) : std::nullopt;
  }

  // False for any other operation, and where the stack is too short.
  bool rearrange(const Dwarf_Op& operation) {
    const std::ptrdiff_t count = operation.atom == DW_OP_swap ? 2 : operation.atom == DW_OP_rot ? 3 : 0;
    if (count == 0) return operation.atom == DW_OP_nop || (operation.atom == DW_OP_drop && pop());
    if (std::ssize(stack_) < count) return false;
    std::rotate(stack_.end() - count, stack_.end() - 1, stack_.end());
    return true;
  }

  static std::optional<Word> plus(std::optional<Word> base, Word offset) {
    return base ? std::optional(*base + offset) : std::nullopt;
  }

  [[nodiscard]] std::optional<Word> in_register(Word number) const {
    return word_of(bytes_of_register(frame_.registers, number));
  }

  std::optional<Word> load(Word size) {
    const std::optional<Word> address = pop();
    return address ? Object{nullptr, *address}.number(frame_.memory, 0, size) : std::nullopt;
  }

  std::optional<Word> on_entry(const Dwarf_Op& operation) {
    Dwarf_Op* inner = nullptr;
    std::size_t count = 0;
    auto operand = operand_of(attribute_, operation);
    if (!operand || dwarf_getlocation(&*operand, &inner, &count) != 0 || count != 1 || !frame_.register_on_entry)
      return std::nullopt;
    is_typed_ = reads_typed_register(*inner);
    const std::optional<Word> number = is_typed_ ? inner->number : register_in(*inner);
    return number ? frame_.register_on_entry(*number) : std::nullopt;
  }

  // The number that the operation pushes.
  std::optional<Word> compute(const Dwarf_Op& operation) {
    const unsigned atom = operation.atom;
    if (atom >= DW_OP_lit0 && atom <= DW_OP_lit31) return atom - DW_OP_lit0;
    if (atom >= DW_OP_const1u && atom <= DW_OP_consts) return operation.number;
    if (atom >= DW_OP_breg0 && atom <= DW_OP_breg31) return plus(in_register(atom - DW_OP_breg0), operation.number);
    switch (atom) {
      case DW_OP_addr:
      case DW_OP_addrx:
      case DW_OP_GNU_addr_index: return plus(address_in(attribute_, operation), frame_.bias);
      case DW_OP_bregx: return plus(in_register(operation.number), operation.number2);
      case DW_OP_fbreg: return plus(frame_.frame_base, operation.number);
      case DW_OP_call_frame_cfa: return frame_.caller_stack;
      case DW_OP_dup: return peek(0);
      case DW_OP_over: return peek(1);
      case DW_OP_pick: return peek(operation.number);
      case DW_OP_deref: return load(sizeof(Word));
      case DW_OP_deref_size: return load(operation.number);
      case DW_OP_plus_uconst: return plus(pop(), operation.number);
      case DW_OP_entry_value:
      case DW_OP_GNU_entry_value: return on_entry(operation);
      case DW_OP_regval_type:
      case DW_OP_GNU_regval_type: is_typed_ = true; return in_register(operation.number);
      case DW_OP_const_type:
      case DW_OP_GNU_const_type: is_typed_ = true; return word_of(block_in(attribute_, operation));
      case DW_OP_deref_type:
      case DW_OP_GNU_deref_type: is_typed_ = true; return load(operation.number);
      default: break;
    }
    const std::optional<Word> right = pop();
    if (!right) return std::nullopt;
    if (atom == DW_OP_not) return ~*right;
    if (atom == DW_OP_neg || atom == DW_OP_abs) return atom == DW_OP_neg || *right > INT64_MAX ? -*right : *right;
    const std::optional<Word> left = pop();
    return left ? combined(atom, *left, *right) : std::nullopt;
  }

  const Dwarf_Attribute& attribute_;
  const FrameFacts& frame_;
  std::vector<Word> stack_;
  bool is_typed_ = false;
};

// For a whole object, or one of its pieces.
Object evaluate_simple(const Dwarf_Attribute& attribute, std::span<const Dwarf_Op> operations,
                       const FrameFacts& frame) {
  if (operations.size() == 1) {
    if (const auto number = register_in(operations[0]))
      return object_of_bytes(bytes_of_register(frame.registers, *number));
    if (operations[0].atom == DW_OP_implicit_value) return object_of_bytes(block_in(attribute, operations[0]));
  }
  const bool is_value = !operations.empty() && operations.back().atom == DW_OP_stack_value;
  const std::optional<Word> result =
      StackMachine(attribute, frame).run(operations.first(operations.size() - (is_value ? 1 : 0)));
  if (!result) return object_of_bytes({});
  return is_value ? object_of_bytes(std::as_bytes(std::span(&*result, 1))) : Object{nullptr, *result};
}

}  // namespace

std::optional<Expression> Expression::of(Dwarf_Die die, unsigned name, std::uint64_t address) {
  Expression expression;
  Dwarf_Op* operations = nullptr;
  std::size_t count = 0;
  if (dwarf_attr(&die, name, &expression.attribute) == nullptr ||
      dwarf_getlocation_addr(&expression.attribute, address, &operations, &count, 1) != 1) {
    return std::nullopt;
  }
  expression.operations = {operations, count};
  return expression;
}

std::optional<std::uint64_t> Expression::register_number() const {
  return operations.size() == 1 ? register_in(operations.front()) : std::nullopt;
}

std::optional<std::uint64_t> Expression::static_address() const {
  return operations.size() == 1 ? address_in(attribute, operations.front()) : std::nullopt;
}

Object object_of_bytes(std::span<const std::byte> bytes) {
  return {.pieces = std::make_shared<Pieces>(bytes.begin(), bytes.end())};
}

Object evaluate_location(const Expression& expression, const FrameFacts& frame) {
  std::span<const Dwarf_Op> rest = expression.operations;
  if (std::ranges::count(rest, DW_OP_bit_piece, &Dwarf_Op::atom) > 0) return object_of_bytes({});
  if (std::ranges::count(rest, DW_OP_piece, &Dwarf_Op::atom) == 0)
    return evaluate_simple(expression.attribute, rest, frame);
  Pieces pieces;
  for (auto end = rest.begin();
       (end = std::ranges::find(rest, DW_OP_piece, &Dwarf_Op::atom)) != rest.end() && end->number <= largest_piece;) {
    const Object piece = evaluate_simple(expression.attribute, {rest.begin(), end}, frame);
    for (Word offset = 0; offset < end->number; ++offset) {
      std::byte byte{};
      pieces.push_back(piece.copy(frame.memory, {&byte, 1}, offset) ? std::optional(byte) : std::nullopt);
    }
    rest = {end + 1, rest.end()};
  }
  return {.pieces = std::make_shared<Pieces>(std::move(pieces))};
}

std::optional<std::uint64_t> evaluate_number(const Expression& expression, const FrameFacts& frame) {
  const Object result = evaluate_simple(expression.attribute, expression.operations, frame);
  return result.pieces ? result.number(frame.memory, 0, sizeof(Word)) : result.address;
}

}  // namespace cordon
