// Turns the faults of a search into one short, confirmed sequence for each bucket.
#pragma once

#include "generate/explore/search.hpp"

namespace cordon::exploring {

struct Finding {
  Bucket bucket;
  std::string line;  // such as "basket.cpp:7", if it is known
  Example example;
};

struct Findings {
  std::vector<Finding> faults;
  std::vector<Finding> rejections;  // asserts that merely reject an argument
  Obstacles set_aside;              // by function: what it did that is no fault
};

Findings examine(const Api& api, const Settings& settings, DriverRunner& runner, const SearchResult& found);

}  // namespace cordon::exploring
