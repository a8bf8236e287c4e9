// Crashes in the way that its first argument names. Tests find each expected line by its "at:" comment.
#include <dlfcn.h>
#include <pthread.h>
#include <unistd.h>
#include <csetjmp>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <ctime>

#define NEVER_INLINE __attribute__((noinline))
#define ALWAYS_INLINE __attribute__((always_inline))

// Written after each call, so that none becomes a jump.
volatile int progress = 0;
int* volatile nowhere = nullptr;
void (*volatile callback)() = nullptr;
const char* argument = nullptr;

namespace shop {

struct Till {
  ALWAYS_INLINE void open() {
    *nowhere = 1;  // at: open
    progress = 1;
  }
};

namespace {
ALWAYS_INLINE inline void count_coins() {
  Till().open();  // at: count_coins
  progress = 2;
}
}  // namespace

NEVER_INLINE void pay(int amount) {
  count_coins();  // at: pay
  progress = amount;
}

NEVER_INLINE void order() {
  struct Clerk {
    NEVER_INLINE static void serve() {
      const auto charge = []() ALWAYS_INLINE {
        pay(progress);  // at: charge
        progress = 3;
      };
      charge();  // at: serve
      progress = 4;
    }
  };
  const auto call_clerk = []() NEVER_INLINE {
    Clerk::serve();  // at: call_clerk
    progress = 5;
  };
  call_clerk();  // at: order
  progress = 6;
}

}  // namespace shop

NEVER_INLINE void call_back() {
  callback();  // at: call_back
  progress = 7;
}

NEVER_INLINE void pong();

NEVER_INLINE void ping() {
  if (progress >= 0) pong();
  progress = 8;
}

NEVER_INLINE void pong() {
  if (progress >= 0) ping();
  progress = 9;
}

constexpr int wander_depth = 5000;

// Takes one of two calls, in an order that has no period.
NEVER_INLINE void wander(unsigned depth) {
  if (depth == wander_depth) {
    *nowhere = 2;
  } else if (__builtin_parity(depth) != 0) {
    wander(depth + 1);
    progress = 10;
  } else {
    progress = 11;
    wander(depth + 1);
    progress = progress + 1;
  }
}

sigjmp_buf recovery;

NEVER_INLINE void trap_in_handler(int) { __builtin_trap(); }

void recover(int) { siglongjmp(recovery, 1); }

void handle_faults(void (*handler)(int), int flags) {
  static char alternate[1 << 17];
  const stack_t stack{alternate, 0, sizeof alternate};
  sigaltstack(&stack, nullptr);
  struct sigaction action {};
  action.sa_handler = handler;
  action.sa_flags = flags;
  sigaction(SIGSEGV, &action, nullptr);
}

void* crash_after(void* thread) {
  pthread_join(*static_cast<pthread_t*>(thread), nullptr);
  shop::order();
  return nullptr;
}

NEVER_INLINE void run(const char* name) {
  const auto is = [&](const char* candidate) { return strcmp(name, candidate) == 0; };
  if (is("fault")) shop::order();  // at: run
  if (is("null-call")) call_back();
  if (is("wild-call")) {
    callback = reinterpret_cast<void (*)()>(&recovery);
    call_back();
  }
  if (is("overflow")) ping();
  if (is("wander")) wander(0);
  if (is("exit")) exit(0);  // at: exit
  if (is("abort")) abort();
  if (is("vdso")) clock_getres(CLOCK_MONOTONIC, reinterpret_cast<timespec*>(8));
  if (is("recover")) {
    handle_faults(recover, 0);
    if (sigsetjmp(recovery, 1) == 0) shop::order();
    abort();
  }
  if (is("outlive-leader")) {
    static pthread_t leader = pthread_self();
    pthread_t worker{};
    pthread_create(&worker, nullptr, crash_after, &leader);
    pthread_exit(nullptr);
  }
#ifndef STATIC_SUBJECT
  if (is("plugin")) {
    callback = reinterpret_cast<void (*)()>(dlsym(dlopen(argument, RTLD_NOW), "enter_plugin"));
    call_back();
  }
#endif
  progress = 12;
}

int main(int count, char** arguments) {
  argument = count > 2 ? arguments[2] : "";
  if (strcmp(argument, "handler") == 0) handle_faults(trap_in_handler, 0);
  if (strcmp(argument, "alternate-stack") == 0) handle_faults(trap_in_handler, SA_ONSTACK);
  run(arguments[1]);  // at: main
  return progress;
}
