#include "report/output.hpp"

#include <system_error>

#include "report/backlog.hpp"

namespace cordon {

void Output::write(std::string_view bytes) {
  buffer_ += bytes;
  if (buffer_.size() >= buffer_bytes) flush();
}

void Output::flush() {
  if (error_ == 0 && !buffer_.empty()) error_ = write_or_defer(descriptor_, buffer_);
  buffer_.clear();
}

void Output::finish(std::string_view doing) {
  flush();
  if (error_ != 0 && error_ != EPIPE) throw std::system_error(error_, std::generic_category(), std::string(doing));
}

}  // namespace cordon
