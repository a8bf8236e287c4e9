#include "frameworks/server_memory.hpp"

namespace cordon {
namespace {

constexpr Address longest_string = 1 << 20;
constexpr Address largest_container = Address{1} << 30;

// Offsets in a tree, and then in one of its nodes. The root's parent is one word into the tree.
struct TreeLayout {
  Address root, first, last, size;
  Address parent, left, right, is_black;
};

const TreeLayout& tree_layout(StandardLibrary library) {
  static constexpr TreeLayout gnu{16, 24, 32, 40, 8, 16, 24, 0};
  static constexpr TreeLayout llvm{8, 0, 0, 16, 16, 0, 8, 24};
  return library == StandardLibrary::gnu ? gnu : llvm;
}

}  // namespace

StandardLibrary standard_library_of(const ProgramImage& image) {
  return image.links_symbol("St3__1") || image.names_symbol("St3__1") ? StandardLibrary::llvm : StandardLibrary::gnu;
}

std::optional<std::string> ServerMemory::text(Address address) {
  for (std::string bytes; bytes.size() < longest_string;) {
    const std::optional<char> byte = read<char>(address + bytes.size());
    if (!byte) break;
    if (*byte == '\0') return bytes;
    bytes += *byte;
  }
  return std::nullopt;
}

// libc++ marks a long string in its lowest bit.
Address ServerMemory::bytes_of(Address string) {
  if (library_ == StandardLibrary::gnu) return word(string);
  return word(string) % 2 == 0 ? string + 1 : word(string + 2 * word_size);
}

std::optional<std::string> ServerMemory::string(Address address) {
  const Address bytes = bytes_of(address);
  const Address size = bytes == address + 1 ? word(address) % 256 / 2 : word(address + word_size);
  if (size > longest_string || read<char>(bytes + size) != '\0') return std::nullopt;
  std::string whole(size, '\0');
  for (Address index = 0; index < size; ++index) whole[index] = read<char>(bytes + index).value_or('\0');
  return whole;
}

Address ServerMemory::vector_bytes(Address vector) {
  const Address begin = word(vector);
  const Address end = word(vector + word_size);
  const Address limit = word(vector + 2 * word_size);
  return begin < end && end <= limit && limit - begin < largest_container && read<char>(end - 1) ? end - begin : 0;
}

std::vector<Address> ServerMemory::words_of(Address vector) {
  std::vector<Address> words(vector_bytes(vector) / word_size);
  const Address first = word(vector);
  for (std::size_t index = 0; index < words.size(); ++index) words[index] = word(first + index * word_size);
  return words;
}

std::optional<Address> ServerMemory::sole_string(Address vector, std::string_view wanted) {
  if (vector_bytes(vector) != string_size() || string(word(vector)) != wanted) return std::nullopt;
  return word(vector);
}

std::vector<Address> ServerMemory::nodes_of(Address tree) {
  const TreeLayout& layout = tree_layout(library_);
  const Address size = word(tree + layout.size);
  std::vector<Address> nodes{word(tree + layout.root)};
  if (size > largest_container || word(nodes.front() + layout.parent) != tree + word_size) return {};
  for (std::size_t index = 0; index < nodes.size() && nodes.size() <= size; ++index) {
    for (const Address side : {layout.left, layout.right}) {
      const Address child = word(nodes[index] + side);
      if (child == 0) continue;
      if (word(child + layout.parent) != nodes[index]) return {};
      nodes.push_back(child);
    }
  }
  if (nodes.size() != size) nodes.clear();
  return nodes;
}

void Edits::set_bytes(Span span, Address address, std::string_view bytes) {
  for (std::size_t done = 0; done < bytes.size(); done += word_size) {
    fit_ &= plan_.edit_count < plan_.edits.size();
    if (!fit_) return;
    journal::Edit& edit = plan_.edits.at(plan_.edit_count++) = {.address = address + done, .span = span};
    edit.size = static_cast<std::uint8_t>(bytes.copy(edit.bytes.data(), edit.bytes.size(), done));
  }
}

void Edits::narrow_vector(Span span, Address vector, Address first, Address element) {
  set(span, vector + word_size, first + word_size);
  set(span, first, element);
}

void Edits::narrow_tree(Span span, Address tree, Address node) {
  const TreeLayout& layout = tree_layout(library_);
  for (const Address link : {layout.root, layout.first, layout.last}) set(span, tree + link, node);
  set(span, tree + layout.size, Address{1});
  set(span, node + layout.parent, tree + word_size);
  for (const Address side : {layout.left, layout.right}) set(span, node + side, Address{0});
  set(span, node + layout.is_black, true);
}

}  // namespace cordon
