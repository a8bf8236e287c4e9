// Recovers printed text from the buffers of glibc and libstdc++ in a stopped process.
#pragma once

#include <cstddef>

#include "address_space.hpp"
#include "process_memory.hpp"
#include "stack_reader.hpp"

namespace cordon {

// For each stream. The end of the text is kept.
constexpr std::size_t most_unflushed_bytes = std::size_t{1} << 20;

UnflushedOutput read_stream_buffers(const AddressSpace& space, ProcessMemory& memory);

}  // namespace cordon
