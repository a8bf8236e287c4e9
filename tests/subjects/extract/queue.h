// A C library with bugs, for `cordon extract --test`.
#pragma once

#include <stddef.h>

typedef struct queue queue;

int queue_open(int capacity, queue** made);
void queue_push(queue* to, const char* bytes, size_t length);
// Crashes if the queue is full.
int queue_room(const queue* of);
// Never ends for an odd number.
int queue_count_down(unsigned steps);
// Crashes whatever it is given.
int queue_visit(int (*visitor)(void));
