// Each suite is one bug, which its cases reach in different ways.
#include <gtest/gtest.h>
#include <unistd.h>

#include <cassert>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <latch>
#include <mutex>
#include <stdexcept>
#include <thread>
#include <vector>

#ifdef SHIFT_LINES
#line 1000
#endif

namespace {

// Hides values from the optimiser, and keeps it from ending a function with a jump.
volatile int sink = 0;

template <typename Value>
Value opaque(Value value) {
  volatile Value hidden = value;
  return hidden;
}

void require_that(bool condition) { assert(condition); }

[[gnu::noinline, noreturn]] void die(const char* why) {
  std::fprintf(stderr, "%s\n", why);
  std::abort();
}

struct Node {
  Node* next;
  int value;
};

struct Row {
  const int* cells;
  int operator[](int index) const { return cells[index]; }
};

void read_header(int) { sink = opaque<Node*>(nullptr)->value; }
void free_list(int) { sink = opaque<Node*>(nullptr)->next->value + 1; }
void measure_name(int) { sink = static_cast<int>(std::strlen(opaque<const char*>(nullptr))); }
void follow_stale_link(int depth) { sink = *opaque(reinterpret_cast<int*>(0x7000'0000L + depth * 4096L)); }
void sum_row(int) { sink = Row{opaque<int*>(nullptr)}[1] + 2; }
void print_row(int) { sink = Row{opaque<int*>(nullptr)}[2] + 3; }

void notify_listener(int) {
  opaque<void (*)()>(nullptr)();
  sink = 4;
}

void withdraw(int amount) { require_that(opaque(amount) < 0); }
void rebalance(int height) { require_that(opaque(height) > 100); }
void close_file(int) { require_that(opaque(false)); }
void load_config(int) { die("no configuration"); }
void open_socket(int) { die("no socket"); }

void resize(int width, int height) {
  assert(width > 0);
  assert(height > 0);
}
void resize_flat(int depth) { resize(opaque(depth), opaque(0)); }
void resize_thin(int depth) { resize(opaque(0), opaque(depth)); }

int descend(int depth) {
  volatile char frame[200] = {};
  return opaque(true) ? descend(depth + 1) + frame[0] : 0;
}
void walk_tree(int depth) { sink = descend(depth); }

int parse_term(int depth);
[[gnu::noinline]] int parse_sum(int depth) {
  char text[32];
  std::snprintf(text, sizeof text, "%d", depth);
  return opaque(true) ? opaque(parse_term(depth + 1)) + text[0] : 0;
}
[[gnu::noinline]] int parse_term(int depth) { return opaque(parse_sum(depth)) + 1; }
void parse(int depth) { sink = depth % 2 == 0 ? parse_sum(depth) : parse_term(depth); }

void release_buffer(int) {
  void* volatile block = std::malloc(64);
  for (int round = 0; round < 2; ++round) std::free(block);
  sink = 5;
}

void look_up(int key) { sink = std::vector<int>().at(static_cast<std::size_t>(key)); }
void look_up_in_thread(int key) { std::thread(look_up, key).join(); }

void reserve_all(int) { opaque(::operator new(opaque(std::size_t{1} << 60))); }
void reserve_in_thread(int depth) { std::thread(reserve_all, depth).join(); }

void give_up(int) { std::exit(0); }

void await_reply(int) {
  while (opaque(true)) pause();
}

[[gnu::noinline]] void step(int depth) { sink = depth; }
void converge(int depth) {
  while (opaque(true)) step(depth);
}

std::mutex accounts;
std::mutex journal;
std::latch both_hold_one(2);

void transfer() {
  const std::lock_guard first(accounts);
  both_hold_one.arrive_and_wait();
  const std::lock_guard second(journal);
}
void audit() {
  const std::lock_guard first(journal);
  both_hold_one.arrive_and_wait();
  const std::lock_guard second(accounts);
}
void keep_books(int depth) {
  std::thread other(depth % 2 == 0 ? transfer : audit);
  depth % 2 == 0 ? audit() : transfer();
  other.join();
}

[[gnu::noinline]] void through_wrapper(void (*bug)(int), int depth) {
  depth > 2 ? through_wrapper(bug, depth - 1) : bug(depth);
  sink = depth;
}

}  // namespace

#define PLANT_HANG(suite, bug) \
  TEST(suite, Directly) {      \
    bug(1);                    \
    sink = 0;                  \
  }                            \
  TEST(suite, Again) {         \
    bug(2);                    \
    sink = 0;                  \
  }

#define PLANT(suite, bug) \
  PLANT_HANG(suite, bug)  \
  TEST(suite, Wrapped) { through_wrapper(bug, 9); }

PLANT(NullMember, read_header)
PLANT(NullInFree, free_list)
PLANT(NullInLibc, measure_name)
PLANT(WildPointer, follow_stale_link)
PLANT(SharedAccessorA, sum_row)
PLANT(SharedAccessorB, print_row)
PLANT(NullCall, notify_listener)
PLANT(SharedAssertA, withdraw)
PLANT(SharedAssertB, rebalance)
PLANT(SharedAssertC, close_file)
PLANT(SharedAbortA, load_config)
PLANT(SharedAbortB, open_socket)
PLANT(FirstAssert, resize_thin)
PLANT(SecondAssert, resize_flat)
PLANT(Recursion, walk_tree)
PLANT(MutualRecursion, parse)
PLANT(DoubleFree, release_buffer)
PLANT(Uncaught, look_up_in_thread)
PLANT(Caught, look_up)
PLANT(OutOfMemory, reserve_in_thread)
PLANT(Exit, give_up)
PLANT_HANG(HangBlocked, await_reply)
PLANT_HANG(HangBusy, converge)
PLANT_HANG(HangLocks, keep_books)

TEST(Sound, Passes) {}
TEST(Sound, FailsACheck) { EXPECT_EQ(opaque(1), 2); }
