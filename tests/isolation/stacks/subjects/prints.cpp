// Leaves text in the buffers that its argument names, then aborts.
#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <sstream>
#include <string>

int main(int, char** arguments) {
  const std::string name = arguments[1];
  std::stringbuf out;
  std::stringbuf err;
  if (name == "stdio" || name == "line-buffered") {
    std::setvbuf(stdout, nullptr, name == "stdio" ? _IOFBF : _IOLBF, BUFSIZ);
    std::cout << "flushed" << std::endl;
    std::printf("%s", "from C, ");
    std::cout << "from C++";
  } else if (name == "unsynchronised") {
    std::ios::sync_with_stdio(false);
    std::cout << "out";
    std::clog << "log";
  } else if (name == "swapped") {
    std::cout.rdbuf(&out);
    std::cerr.rdbuf(&err);
    std::clog.rdbuf(&err);
    std::cout << "out";
    std::cerr << "err, ";
    std::clog << "log";
  } else if (name == "long") {
    std::cout.rdbuf(&out);
    std::cout << std::string(3 << 20, 'x') << "end";
  } else if (name == "damaged") {
    std::cout.rdbuf(reinterpret_cast<std::streambuf*>(arguments[0]));
    std::cerr.rdbuf(nullptr);
  }
  std::abort();
}
