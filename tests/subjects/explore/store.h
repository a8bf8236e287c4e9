// A C library for cordon explore. It is correct if it is used by its rules, unless it is built with PLANTED.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

typedef struct Store Store;
typedef struct Node Node;
typedef char* Label;  // its length comes before it
typedef enum { unit_byte, unit_word, number_of_units } Unit;
typedef struct {
  int* items;
  size_t size;
} Ring;
struct Range {
  int low;
  int high;
};

void store_library_init(void);

int store_open(Store** store);
void store_put(Store* store, const char* key, int value);
int store_get(const Store* store, int index);
int store_take(Store* store);
void store_each(const Store* store, int (*visit)(const char* key, void* data), void* data);
void store_save(const Store* store, const char* path);
void store_dump(const Store* store, FILE* file);
void store_discard(Store* store);  // frees it

Node* node_new(void);
void node_add(Node* parent, Node* child);
Node* node_first(Node* parent);
int node_depth(const Node* node);
void node_free(Node* node);

bool ring_init(Ring* ring, size_t size);
int ring_first(const Ring* ring);
void ring_destroy(Ring* ring);

Label label_new(const char* text);
size_t label_length(Label label);
void label_free(Label label);

int sum(const int* numbers, size_t count);
void fill(char* buffer, size_t size);
void motto(const char** begin, const char** end);
void digest(const void* data, size_t length, unsigned char* out);
int width_of(Unit unit);
int steps_in(struct Range range);
unsigned long long count_up_to(unsigned long long last);
unsigned round_up(unsigned number);
void log_line(const char* format, ...);
int add_all(int count, ...);
void give_up(int status);
int not_exported(void);

static inline int halve(int number) { return number / 2; }
