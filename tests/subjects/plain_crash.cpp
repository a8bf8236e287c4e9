// A program without a framework.
#include "faults.hpp"

int main() { store_at_zero(); }
