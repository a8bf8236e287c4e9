#include "pseudo_terminal.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <termios.h>

#include <array>
#include <csignal>
#include <cstdlib>

namespace cordon::terminal {
namespace {

constexpr int open_flags = O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC;
constexpr const char* opening = "opening a pseudo-terminal";

std::string unlocked_device(int master) {
  std::array<char, 64> path{};
  checked(opening, [&] { return unlockpt(master); });
  checked(opening, [&] { return -ptsname_r(master, path.data(), path.size()); });
  return path.data();
}

}  // namespace

PseudoTerminal::PseudoTerminal(Size size)
    : master_(checked(opening, [] { return posix_openpt(open_flags); })),
      device_(unlocked_device(master_.get())),
      slave_(checked(opening, [&] { return open(device_.c_str(), open_flags); })) {
  termios modes{};
  checked(opening, [&] { return tcgetattr(slave_.get(), &modes); });
  modes.c_iflag |= IUTF8;
  checked(opening, [&] { return tcsetattr(slave_.get(), TCSANOW, &modes); });
  resize(size);
}

void PseudoTerminal::resize(Size size) {
  const winsize window{static_cast<unsigned short>(size.rows), static_cast<unsigned short>(size.columns), 0, 0};
  checked("resizing the terminal", [&] { return ioctl(master_.get(), TIOCSWINSZ, &window); });
}

void PseudoTerminal::write(std::string_view input) {
  unsent_ += input;
  if (unsent_.empty()) return;
  const ssize_t count = uninterrupted([&] { return ::write(master_.get(), unsent_.data(), unsent_.size()); });
  if (count > 0) unsent_.erase(0, static_cast<std::size_t>(count));
}

// A kernel worker carries bytes from one side to the other, and on loaded cores it runs late. Both read() and poll()
// wait for it before they report that there is nothing; FIONREAD does not.
std::string PseudoTerminal::read() {
  std::array<char, 4096> buffer{};
  const ssize_t count = uninterrupted([&] { return ::read(master_.get(), buffer.data(), buffer.size()); });
  return {buffer.data(), count > 0 ? static_cast<std::size_t>(count) : 0};
}

bool PseudoTerminal::has_unread_input() const {
  pollfd slave{slave_.get(), POLLIN, 0};
  uninterrupted([&] { return poll(&slave, 1, 0); });
  return !unsent_.empty() || (slave.revents & POLLIN) != 0;
}

void PseudoTerminal::wait(Duration longest) const {
  pollfd master{master_.get(), static_cast<short>(unsent_.empty() ? POLLIN : POLLIN | POLLOUT), 0};
  const auto seconds = std::chrono::floor<std::chrono::seconds>(longest);
  const timespec timeout{seconds.count(), (longest - seconds).count()};
  ppoll(&master, 1, &timeout, nullptr);
}

// A blocked reader holds the terminal's read lock, and then even an empty read is refused.
bool PseudoTerminal::has_reader() const {
  char unused = 0;
  return ::read(slave_.get(), &unused, 0) < 0 && errno == EAGAIN;
}

// ISIG is not consulted: a program in raw mode often reads Ctrl-C and raises the signal itself.
std::vector<int> PseudoTerminal::signals_in(std::string_view input) const {
  termios modes{};
  if (input.empty() || tcgetattr(master_.get(), &modes) != 0) return {};
  const auto holds = [&](cc_t key) {
    return key != _POSIX_VDISABLE && input.find(static_cast<char>(key)) != input.npos;
  };
  std::vector<int> signals;
  if (holds(CINTR) || holds(modes.c_cc[VINTR])) signals.push_back(SIGINT);
  if (holds(CQUIT) || holds(modes.c_cc[VQUIT])) signals.push_back(SIGQUIT);
  return signals;
}

}  // namespace cordon::terminal
