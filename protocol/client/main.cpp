#include "cordon/test.hpp"

int main(int count, char** arguments) { return cordon::client::run_cases(count, arguments); }
