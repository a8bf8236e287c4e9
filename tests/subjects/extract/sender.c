// Uses queue.h in the way that its argument names.
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "queue.h"

static int visitor(void) { return 0; }

int main(int count, char** words) {
  const char* const way = count > 1 ? words[1] : "";
  if (strcmp(way, "hang") == 0) return queue_count_down(7);
  if (strcmp(way, "visit") == 0) return queue_visit(visitor);
  queue* outbox = NULL;
  queue_open(5, &outbox);
  queue_push(outbox, "ab", 2);
  int status = 0;
  if (strcmp(way, "fork") == 0 && fork() != 0) return wait(&status) > 0 && status == 0 ? 0 : 1;
  queue_push(outbox, "c\0d and more", strcmp(way, "full") == 0 ? 3 : 1);
  return queue_room(outbox) > 0 ? 0 : 1;
}
