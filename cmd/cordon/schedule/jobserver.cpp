#include "schedule/jobserver.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

namespace cordon {

std::optional<Jobserver> Jobserver::join(std::string_view makeflags) {
  constexpr std::string_view option = "--jobserver-auth=";
  constexpr std::string_view named = "fifo:";
  const std::size_t place = makeflags.substr(0, makeflags.find(" -- ")).rfind(option);
  if (place == std::string_view::npos) return std::nullopt;
  std::string_view value = makeflags.substr(place + option.size());
  value = value.substr(0, value.find(' '));
  // Opening the pipe anew lets it be non-blocking here and not for make.
  const std::string path = value.starts_with(named) ? std::string(value.substr(named.size()))
                                                    : "/proc/self/fd/" + std::string(value.substr(0, value.find(',')));
  struct stat status {};
  if (stat(path.c_str(), &status) != 0 || !S_ISFIFO(status.st_mode)) return std::nullopt;
  Descriptor pipe(open(path.c_str(), O_RDWR | O_NONBLOCK | O_CLOEXEC));
  return pipe ? std::optional(Jobserver(std::move(pipe))) : std::nullopt;
}

bool Jobserver::may_start_beside(std::size_t running) {
  char token = 0;
  if (tokens_.size() < running && read(pipe_.get(), &token, 1) == 1) tokens_ += token;
  return tokens_.size() >= running;
}

void Jobserver::keep_tokens_for(std::size_t running) {
  const std::size_t needed = std::max<std::size_t>(running, 1) - 1;
  if (tokens_.size() <= needed) return;
  write_all(pipe_.get(), std::string_view(tokens_).substr(needed));
  tokens_.resize(needed);
}

}  // namespace cordon
