// GoogleTest's variables in this process. Each function gives null where it finds none.
#pragma once

#include <cstddef>

namespace cordon::preload {

// The start of a std::string.
struct String {
  char* bytes;
  std::size_t size;
};

void* gtest_unit_test();
String* gtest_filter_flag();
bool* gtest_shuffle_flag();
bool* gtest_list_flag();

}  // namespace cordon::preload
