#include "returned_object.hpp"

#include <algorithm>
#include <bit>

#include "expression.hpp"

namespace cordon {
namespace {

struct Scalar {
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
  bool is_real = false;
};

void add_scalars(const Type& type, std::uint64_t offset, std::vector<Scalar>& scalars) {
  if (type.kind == Type::Kind::array) {
    for (std::uint64_t index = 0; index < type.count; ++index)
      add_scalars(type.target(), offset + index * type.target().size, scalars);
  } else if (type.kind == Type::Kind::record || type.kind == Type::Kind::union_record) {
    for (const Type::Member& member : type.members) add_scalars(*member.type, offset + member.bit_offset / 8, scalars);
  } else {
    scalars.push_back({offset, type.size, type.kind == Type::Kind::real});
  }
}

// No result larger than this comes back in registers.
constexpr std::uint64_t largest_in_registers = 64;

void append_general(const Registers& registers, std::size_t number, std::vector<std::byte>& bytes) {
  const auto word = std::bit_cast<std::array<std::byte, sizeof(Address)>>(registers.general.at(number));
  bytes.insert(bytes.end(), word.begin(), word.end());
}

void append_vector(const Registers& registers, std::size_t number, std::uint64_t size, std::vector<std::byte>& bytes) {
  if (number < registers.vectors.size())
    std::copy_n(registers.vectors[number].begin(), size, std::back_inserter(bytes));
}

#if defined(__x86_64__)

// Each eight bytes go to the next vector register if they hold only reals, and else to rax and then rdx.
std::optional<std::vector<std::byte>> bytes_in(const Registers& registers, const Type& type,
                                               const std::vector<Scalar>& scalars) {
  if (type.size > 16) return std::nullopt;
  std::vector<std::byte> bytes;
  if (std::ranges::any_of(scalars, [](const Scalar& one) { return one.is_real && one.size > 8; }))
    return bytes;  // a long double is in an x87 register, which is not read
  for (std::size_t word = 0, vectors = 0; word * 8 < type.size; ++word) {
    if (std::ranges::all_of(
            scalars, [&](const Scalar& one) { return one.is_real || (one.offset / 8 != word && one.size <= 8); })) {
      append_vector(registers, vectors++, 8, bytes);
    } else {
      append_general(registers, word - vectors, bytes);
    }
  }
  return bytes;
}

constexpr std::size_t result_address_register = 5;  // rdi

#else

// Up to four reals of one size each have a vector register. Anything else that is small enough is in x0 and x1.
std::optional<std::vector<std::byte>> bytes_in(const Registers& registers, const Type& type,
                                               const std::vector<Scalar>& scalars) {
  std::vector<std::byte> bytes;
  const auto is_like_first = [&](const Scalar& one) { return one.is_real && one.size == scalars.front().size; };
  if (scalars.size() <= 4 && std::ranges::all_of(scalars, is_like_first)) {
    for (std::size_t index = 0; index < scalars.size(); ++index)
      append_vector(registers, index, scalars[index].size, bytes);
    return bytes;
  }
  if (type.size > 16) return std::nullopt;
  for (std::size_t word = 0; word < 2; ++word) append_general(registers, word, bytes);
  return bytes;
}

constexpr std::size_t result_address_register = 8;

#endif

}  // namespace

Object returned_object(const Type& type, const Registers& on_entry, const Registers& on_return) {
  std::optional<std::vector<std::byte>> bytes;
  if (type.is_trivial && type.size <= largest_in_registers) {
    std::vector<Scalar> scalars;
    add_scalars(type, 0, scalars);
    bytes = bytes_in(on_return, type, scalars);
  }
  Object object = bytes ? object_of_bytes(*bytes) : Object{.address = on_entry.general[result_address_register]};
  object.type = &type;
  return object;
}

}  // namespace cordon
