#include "queue.h"

#include <stdlib.h>

struct queue {
  int room;
};

int queue_open(int capacity, queue** made) {
  *made = malloc(sizeof **made);
  (*made)->room = capacity;
  return 0;
}

void queue_push(queue* to, const char* bytes, size_t length) { to->room -= bytes[0] != 0 ? (int)length : 0; }

int queue_room(const queue* of) {
  if (of->room == 0) abort();
  return of->room;
}

int queue_count_down(unsigned steps) {
  for (volatile unsigned left = steps; left != 0; left -= 2) {
  }
  return 0;
}

int queue_visit(int (*visitor)(void)) {
  visitor();
  abort();
}
