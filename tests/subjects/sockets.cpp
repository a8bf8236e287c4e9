// sockets reach ADDRESS: exits with 0 if it can connect.
// sockets hold ADDRESS... -- COMMAND...: listens on each, talks to itself there, and becomes the command.
// An address is a port on loopback, or the path of a Unix socket.
#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <cctype>
#include <cstdio>
#include <cstdlib>
#include <string_view>

namespace {

int opened(const char* name, int (*operation)(int, const sockaddr*, socklen_t)) {
  const bool is_port = std::isdigit(name[0]) != 0;
  const sockaddr_in port{AF_INET, htons(static_cast<in_port_t>(std::atoi(name))), {htonl(INADDR_LOOPBACK)}};
  sockaddr_un path{AF_UNIX};
  std::string_view(name).copy(path.sun_path, sizeof path.sun_path - 1);
  const int line = socket(is_port ? AF_INET : AF_UNIX, SOCK_STREAM, 0);
  const void* const address = is_port ? static_cast<const void*>(&port) : &path;
  if (operation(line, static_cast<const sockaddr*>(address), is_port ? sizeof port : sizeof path) == 0) return line;
  std::perror(name);
  std::exit(1);
}

}  // namespace

int main(int /*count*/, char** words) {
  if (std::string_view(words[1]) == "reach") return close(opened(words[2], connect));
  for (words += 2; std::string_view(*words) != "--"; ++words) {
    const int listener = opened(*words, bind);
    listen(listener, SOMAXCONN);
    const int client = opened(*words, connect);
    // Closing this end first leaves the port in TIME_WAIT.
    close(accept(listener, nullptr, nullptr));
    close(client);
  }
  return execvp(words[1], words + 1);
}
