cordon_library(cordon_stacks isolation/stacks address_space.cpp debug_info.cpp elf_file.cpp fold.cpp machine.cpp module.cpp
               process_memory.cpp stack_reader.cpp symbol_table.cpp unflushed.cpp unwinder.cpp)
target_link_libraries(cordon_stacks PUBLIC cordon_isolation PRIVATE Boost::headers PkgConfig::elfutils)
