// A small interactive program, with one bug: it cannot cope with an empty list.
#include <termios.h>
#include <unistd.h>

#include <cstdio>

namespace {

struct Item {
  const char* name;
  Item* next;
};

void draw(const Item* first, const Item* chosen) {
  std::printf("\x1b[H\x1b[2Jj: next  d: delete the first  q: quit\n");
  for (const Item* item = first; item != nullptr; item = item->next) {
    std::printf("%s%s\x1b[m\n", item == chosen ? "\x1b[7m" : "", item->name);
  }
  std::fflush(stdout);
}

Item* without_first(const Item* first) { return first->next; }

}  // namespace

int main() {
  termios modes{};
  tcgetattr(STDIN_FILENO, &modes);
  termios raw = modes;
  raw.c_lflag &= ~static_cast<tcflag_t>(ICANON | ECHO);
  tcsetattr(STDIN_FILENO, TCSANOW, &raw);

  Item pear{"pear", nullptr};
  Item apple{"apple", &pear};
  Item* first = &apple;
  Item* chosen = first;
  for (int key = 0; key != 'q' && key != EOF; key = std::getchar()) {
    if (key == 'j' && chosen != nullptr && chosen->next != nullptr) chosen = chosen->next;
    if (key == 'd') chosen = first = without_first(first);
    draw(first, chosen);
  }
  tcsetattr(STDIN_FILENO, TCSANOW, &modes);
}
