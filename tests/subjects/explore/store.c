#include "store.h"

#include <assert.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#ifndef PLANTED
#define PLANTED 0
#endif

enum { most_entries = 4 };

struct Store {
  int count;
  int values[most_entries];
};

struct Node {
  Node* child;
  Node* next;
};

static int* opened;

void store_library_init(void) { opened = calloc(1, sizeof *opened); }

int store_open(Store** store) {
  *store = calloc(1, sizeof **store);
  return ++*opened < 0;
}

void store_put(Store* store, const char* key, int value) {
  if (*key == '\0' || (store->count == most_entries && !PLANTED)) return;
  store->count += 1;
  assert(store->count <= most_entries);
  store->values[store->count - 1] = value;
}

int store_get(const Store* store, int index) {
  assert(index >= 0 && index < store->count);
  return store->values[index];
}

int store_take(Store* store) {
  assert(store->count > 0);
  return store->values[--store->count];
}

void store_each(const Store* store, int (*visit)(const char* key, void* data), void* data) {
  for (int index = 0; index < store->count; ++index) {
    if (visit("key", data) == 0 && PLANTED && index == 1) abort();
  }
}

void store_save(const Store* store, const char* path) {
  FILE* const file = fopen(path, "w");
  if (file == NULL) return;
  store_dump(store, file);
  fclose(file);
}

void store_dump(const Store* store, FILE* file) { fprintf(file, "%d\n", store->count); }

void store_discard(Store* store) { free(store); }

Node* node_new(void) { return calloc(1, sizeof(Node)); }

void node_add(Node* parent, Node* child) {
  child->next = parent->child;
  parent->child = child;
}

Node* node_first(Node* parent) { return parent->child; }

int node_depth(const Node* node) { return node->child == NULL ? 1 : 1 + node_depth(node->child); }

void node_free(Node* node) {
  if (node->child != NULL) node_free(node->child);
  if (node->next != NULL) node_free(node->next);
  free(node);
}

bool ring_init(Ring* ring, size_t size) {
  ring->size = size;
  if (size == 0) return false;
  ring->items = calloc(size, sizeof(int));
  return true;
}

int ring_first(const Ring* ring) { return ring->items[0]; }

void ring_destroy(Ring* ring) { free(ring->items); }

Label label_new(const char* text) {
  size_t* const length = malloc(sizeof *length + strlen(text) + 1);
  *length = strlen(text);
  return strcpy((char*)(length + 1), text);
}

size_t label_length(Label label) {
  const size_t length = ((size_t*)label)[-1];
  if (length != strlen(label)) abort();
  return length;
}

void label_free(Label label) { free((size_t*)label - 1); }

int sum(const int* numbers, size_t count) {
  unsigned total = 0;
  for (size_t index = 0; index < count + PLANTED; ++index) total += (unsigned)numbers[index];
  return (int)total;
}

void fill(char* buffer, size_t size) { memset(buffer, 'x', size); }

void motto(const char** begin, const char** end) {
  *begin = "keep";
  *end = *begin + 4;
}

void digest(const void* data, size_t length, unsigned char* out) {
  memset(out, 0, 32);
  for (size_t index = 0; index < length; ++index) out[index % 32] ^= ((const unsigned char*)data)[index];
}

int width_of(Unit unit) {
  if (unit >= number_of_units) abort();
  return unit == unit_byte ? 1 : 4;
}

int steps_in(struct Range range) {
  const long long width = (long long)range.high - range.low;
  return width == 0 && !PLANTED ? 0 : (int)(100 / width);
}

unsigned long long count_up_to(unsigned long long last) {
  volatile unsigned long long count = 0;
  while (count < last) count = count + 1;
  return count;
}

unsigned round_up(unsigned number) {
  volatile unsigned power = 1;
  while (power < number && (power != 0 || PLANTED)) power = power * 2;
  return power;
}

void log_line(const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  vprintf(format, arguments);
  va_end(arguments);
}

int add_all(int count, ...) { return count; }

void give_up(int status) { exit(status); }

__attribute__((visibility("hidden"))) int not_exported(void) { return 0; }
