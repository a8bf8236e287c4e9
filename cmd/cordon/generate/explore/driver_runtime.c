// The fixed half of the driver. It reads a batch of sequences, runs each in a fork, and prints a line about each.
// cordon holds it as text for the user's compiler, so it must be both C and C++, and use only libc.
// batch.cpp writes its input, and driver_source.cpp writes the calls.
// The names with underscores are those of libc and the sanitizers.
// NOLINTBEGIN(readability-identifier-naming,modernize-*)
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <fcntl.h>
#include <malloc.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#ifndef __has_feature
#define __has_feature(name) 0
#endif
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__) || __has_feature(address_sanitizer) || \
    __has_feature(thread_sanitizer) || __has_feature(memory_sanitizer)
#define HAS_SANITIZER_HEAP 1
#else
#define HAS_SANITIZER_HEAP 0
#endif

#ifndef __cplusplus
#define NO_EXCEPTIONS
#else
#define NO_EXCEPTIONS noexcept
extern "C" {
#endif
void __libc_free(void*);
void* __libc_realloc(void*, size_t);
int __sanitizer_install_malloc_and_free_hooks(void (*)(const volatile void*, size_t), void (*)(const volatile void*));
int __sanitizer_get_ownership(const volatile void*);
size_t __sanitizer_get_allocated_size(const volatile void*);
__attribute__((weak)) void* __asan_get_report_address(void);
__attribute__((weak)) void* __asan_get_report_pc(void);
#ifdef __cplusplus
}
#endif

// Whether it threw.
int cordon_call(uint64_t operation);

enum { most_steps = 200, most_types = 12, most_blocks = 4096, most_frames = 64, guard_size = 1 << 20 };
// An operation is left out once it has hung this often.
enum { most_hangs = 2 };
// A sequence that outlasts the first slice of its time is slow.
enum { time_slices = 8 };

static struct Header {
  uint64_t forks;  // else the one sequence runs in this process
  uint64_t stops;  // at the first fault with this signal and site; without a signal, at the first slow sequence
  uint64_t signal;
  uint64_t site;
  uint64_t sequence_time;  // nanoseconds
  uint64_t batch_time;
  uint64_t memory;
  uint64_t operations;
  uint64_t sequences;
} header;

// Shared with the fork.
static struct Progress {
  char end;
  int signal;
  int depth;
  void* frames[most_frames];
  void* reported_place;
  uint64_t assert_hash;
  uint64_t operation;
  char calls[most_steps + 1];
} * progress;

static struct Handle {
  int count;  // zero: there is none
  uint64_t types[most_types];
  void* pointers[most_types];
  void* object;
  void (*destroy)(void*);
  uint64_t step;
  uint64_t operation;
} handles[most_steps], *made;

// What a test would hold in its variables.
static struct Block {
  uintptr_t start;
  size_t size;
  int is_guarded;
} blocks[most_blocks];

static size_t block_count;
static size_t handle_count;
static const uint64_t* input;
static uint64_t* hangs;  // two for each operation: without huge numbers, and with them
size_t cordon_length;

// The driver has broken a rule of the library, or asked for too much memory. That is no fault.
void cordon_abandon(void) {
  progress->end = 'a';
  _exit(0);
}

uint64_t cordon_number(void) { return *input++; }

double cordon_real(void) {
  double number;
  memcpy(&number, input++, sizeof number);
  return number;
}

void* cordon_memory(size_t size, size_t alignment, int is_guarded) {
  void* memory = NULL;
  if (is_guarded) {
    const size_t page = (size_t)getpagesize();
    const size_t room = (size + page - 1) / page * page;
    char* const area = (char*)mmap(NULL, room + guard_size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (area == MAP_FAILED || mprotect(area, room, PROT_READ | PROT_WRITE) != 0) cordon_abandon();
    memory = area + room - size;
  } else {
    if (posix_memalign(&memory, alignment < 16 ? 16 : alignment, size) != 0) cordon_abandon();
    memset(memory, 0, size);
  }
  if (block_count == most_blocks) cordon_abandon();
  const struct Block block = {(uintptr_t)memory, size, is_guarded};
  blocks[block_count++] = block;
  return memory;
}

char* cordon_bytes(int is_guarded) {
  char* const bytes = (char*)cordon_memory(cordon_number(), 1, is_guarded);
  cordon_length = cordon_number();
  memcpy(bytes, input, cordon_length);
  input += (cordon_length + 7) / 8;
  return bytes;
}

void* cordon_take(uint64_t type) {
  const struct Handle* const handle = &handles[cordon_number()];
  for (int index = 0; index < handle->count; ++index) {
    if (handle->types[index] == type) return handle->pointers[index];
  }
  cordon_abandon();
  return NULL;
}

void cordon_keep(uint64_t type, const volatile void* pointer) {
  if (made->count == most_types) return;
  made->types[made->count] = type;
  made->pointers[made->count++] = (void*)pointer;
}

void cordon_destroy_later(void* object, void (*destroy)(void*)) {
  made->object = object;
  made->destroy = destroy;
}

int cordon_is_blank(const void* object, size_t size) {
  while (size > 0 && ((const char*)object)[size - 1] == 0) --size;
  return size == 0;
}

void cordon_prepare_call(void) { errno = 0; }

static void refuse_to_free_variable(uintptr_t address) {
  for (size_t index = 0; index < block_count; ++index) {
    if (address - blocks[index].start < blocks[index].size) cordon_abandon();
  }
}

// Whatever the function is called, a handle into freed memory is not used again.
static void forget_handles_in(uintptr_t start, size_t size) {
  for (struct Handle* handle = handles; handle < handles + handle_count; ++handle) {
    for (int index = 0; index < handle->count; ++index) {
      if ((uintptr_t)handle->pointers[index] - start < size) handle->count = 0;
    }
  }
}

#if HAS_SANITIZER_HEAP
static void on_allocation(const volatile void* memory, size_t size) { (void)memory, (void)size; }

static void on_free(const volatile void* memory) {
  refuse_to_free_variable((uintptr_t)memory);
  if (handle_count > 0 && __sanitizer_get_ownership(memory))
    forget_handles_in((uintptr_t)memory, __sanitizer_get_allocated_size(memory));
}
#else
static void on_free(void* memory) {
  if (memory == NULL || handle_count == 0) return;
  refuse_to_free_variable((uintptr_t)memory);
  forget_handles_in((uintptr_t)memory, malloc_usable_size(memory));
}

__attribute__((weak)) void free(void* ptr) NO_EXCEPTIONS {
  on_free(ptr);
  __libc_free(ptr);
}

__attribute__((weak)) void* realloc(void* ptr, size_t size) NO_EXCEPTIONS {
  on_free(ptr);
  return __libc_realloc(ptr, size);
}
#endif

// Two handles for one object would let a call put that object into itself.
static int are_usable(const uint64_t* ids, uint64_t count) {
  for (uint64_t one = 0; one < count; ++one) {
    if (handles[ids[one]].count == 0) return 0;
    for (uint64_t other = 0; other < one; ++other) {
      if (ids[one] != ids[other] && handles[ids[one]].pointers[0] == handles[ids[other]].pointers[0]) return 0;
    }
  }
  return 1;
}

static void run_sequence(const uint64_t* words) {
  const uint64_t has_extremes = words[0];
  const uint64_t destroys_objects = words[1];
  const uint64_t steps = words[2];
  words += 3;
  for (uint64_t step = 0; step < steps; ++step, words += 1 + words[0]) {
    const uint64_t operation = words[2];
    made = &handles[words[1]];
    handle_count = words[1] + 1;
    progress->calls[step] = '-';
    if (hangs[2 * operation] + has_extremes * hangs[2 * operation + 1] >= most_hangs) continue;
    if (!are_usable(words + 4, words[3])) continue;
    input = words + 4 + words[3];
    made->step = step;
    made->operation = progress->operation = operation;
    progress->calls[step] = 'u';
    const int threw = cordon_call(operation);
    progress->calls[step] = threw ? 't' : 'r';
    if (errno == ENOMEM) cordon_abandon();
  }
  for (size_t id = handle_count; destroys_objects && id-- > 0;) {
    if (handles[id].destroy == NULL) continue;
    progress->operation = handles[id].operation;
    progress->calls[handles[id].step] = 'd';
    handles[id].destroy(handles[id].object);
    progress->calls[handles[id].step] = 'r';
  }
  progress->end = 'r';
  _exit(0);
}

static void on_fault(int number, siginfo_t* details, void* context) {
  (void)context;
  const int is_reported = number == SIGABRT && __asan_get_report_address != NULL;
  const uintptr_t address = (uintptr_t)(is_reported ? __asan_get_report_address() : details->si_addr);
  if (errno == ENOMEM) cordon_abandon();
  for (const struct Block* block = blocks; block < blocks + block_count; ++block) {
    if (block->is_guarded && address - block->start < block->size + guard_size) cordon_abandon();
  }
  progress->end = 'f';
  progress->signal = number;
  if (is_reported && progress->assert_hash == 0) progress->reported_place = __asan_get_report_pc();
  progress->depth = backtrace(progress->frames, most_frames);
  _exit(0);
}

// An optimiser may give all the asserts of a function one call, so only the message tells them apart.
#ifdef __cplusplus
extern "C"
#endif
    __attribute__((weak)) void
    __assert_fail(const char* expression, const char* file, unsigned line, const char* function) {
  typedef void (*Original)(const char*, const char*, unsigned, const char*);
  if (progress != NULL) {
    progress->reported_place = __builtin_return_address(0);
    progress->assert_hash = line;
    for (const char* byte = expression; *byte != 0; ++byte)
      progress->assert_hash = progress->assert_hash * 31 + (unsigned char)*byte;
  }
  ((Original)dlsym(RTLD_NEXT, "__assert_fail"))(expression, file, line, function);
  abort();
}

static void catch_faults(void) {
  static char stack[1 << 17];
  const stack_t alternate = {stack, 0, sizeof stack};
  sigaltstack(&alternate, NULL);
  struct sigaction action;
  memset(&action, 0, sizeof action);
  action.sa_sigaction = on_fault;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESETHAND;
  const int numbers[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT};
  for (size_t index = 0; index < sizeof numbers / sizeof *numbers; ++index) sigaction(numbers[index], &action, NULL);
  // Its first use loads a library.
  backtrace(progress->frames, 1);
}

// Zero for the code of libc and its like.
static uint64_t own_offset(void* place) {
  static const char* const runtimes[] = {"/libc.so", "/libc-2", "/libm.so", "/libpthread", "/libstdc++",
                                         "/libc++",  "/libgcc", "san.so",   "/libclang_rt"};
  Dl_info module;
  if (dladdr(place, &module) == 0) return 0;
  for (size_t index = 0; index < sizeof runtimes / sizeof *runtimes; ++index) {
    if (strstr(module.dli_fname, runtimes[index]) != NULL) return 0;
  }
  return (uintptr_t)place - (uintptr_t)module.dli_fbase;
}

// Zero for a recursion, which may overflow the stack anywhere. The first frame is the signal's handler.
static uint64_t site_of_fault(void) {
  uint64_t site = own_offset(progress->reported_place);
  for (int index = 1; site == 0 && index < progress->depth; ++index) site = own_offset(progress->frames[index]);
  return progress->depth == most_frames ? 0 : site ^ (progress->assert_hash << 32);
}

static uint64_t time_of(clockid_t clock) {
  struct timespec now = {0, 0};
  clock_gettime(clock, &now);
  return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static int is_asleep(pid_t child) {
  char text[256] = "";
  snprintf(text, sizeof text, "/proc/%d/stat", (int)child);
  const int file = open(text, O_RDONLY);
  const int is_read = read(file, text, sizeof text - 1) > 0;
  close(file);
  return !is_read || strstr(text, ") S ") != NULL || strstr(text, ") T ") != NULL;
}

// Returns how long it ran or slept. Time spent waiting for a processor does not count, so load makes no hangs.
static uint64_t await_end(pid_t child, const sigset_t* ending, int* status) {
  const uint64_t slice = header.sequence_time / time_slices;
  const struct timespec pause = {(time_t)(slice / 1000000000), (long)(slice % 1000000000)};
  uint64_t slept = 0;
  uint64_t used = 0;
  while (used < header.sequence_time) {
    const int has_news = sigtimedwait(ending, NULL, &pause) > 0;
    if (waitpid(child, status, WNOHANG) != 0) return used;
    clockid_t clock;
    slept += !has_news && is_asleep(child) ? slice : 0;
    used = slept + (clock_getcpuclockid(child, &clock) == 0 ? time_of(clock) : 0);
  }
  kill(child, SIGKILL);
  waitpid(child, status, 0);
  progress->end = 'h';
  return used;
}

// Whether the batch goes on.
static int run_in_fork(const uint64_t* words, int results) {
  sigset_t ending;
  sigemptyset(&ending);
  sigaddset(&ending, SIGCHLD);
  sigprocmask(SIG_BLOCK, &ending, NULL);
  memset(progress, 0, sizeof *progress);
  const pid_t child = fork();
  if (child < 0) return 0;
  if (child == 0) {
    setpgid(0, 0);
    close(results);
    sigprocmask(SIG_UNBLOCK, &ending, NULL);
    run_sequence(words);
  }
  int status = 0;
  const uint64_t used = await_end(child, &ending, &status);
  kill(-child, SIGKILL);
  if (progress->end == 0 && WIFSIGNALED(status)) {
    const int number = WTERMSIG(status);
    progress->end = number == SIGSEGV || number == SIGBUS || number == SIGABRT ? 'f' : 'a';
    progress->signal = number;
  }
  const char end = progress->end != 0 ? progress->end : 'x';
  const uint64_t site = end == 'f' ? site_of_fault() : 0;
  if (end == 'h' && !header.stops) ++hangs[2 * progress->operation + words[0]];
  const int is_slow = used >= header.sequence_time / time_slices;
  dprintf(results, "\ncordon-trial %c %d %d %llu %llu %s\n", end, is_slow, progress->signal, (unsigned long long)site,
          (unsigned long long)progress->operation, progress->calls);
  const int is_wanted = (end == 'f' || is_slow) && (uint64_t)progress->signal == header.signal && site == header.site;
  return !(header.stops && is_wanted);
}

int main(int count, char** arguments) {
  const uint64_t began = time_of(CLOCK_MONOTONIC);
  const int file = count == 2 ? open(arguments[1], O_RDONLY) : -1;
  void* const batch = mmap(NULL, (size_t)lseek(file, 0, SEEK_END), PROT_READ | PROT_WRITE, MAP_PRIVATE, file, 0);
  if (batch == MAP_FAILED) {
    perror("cannot read the batch");
    return 2;
  }
  close(file);
  progress = (struct Progress*)mmap(NULL, sizeof *progress, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  memcpy(&header, batch, sizeof header);
  hangs = (uint64_t*)batch + sizeof header / sizeof(uint64_t);
  const uint64_t* words = hangs + 2 * header.operations;
#if HAS_SANITIZER_HEAP
  __sanitizer_install_malloc_and_free_hooks(on_allocation, on_free);
#else
  const struct rlimit memory = {header.memory, header.memory};
  setrlimit(RLIMIT_DATA, &memory);
#endif
  const int results = dup(STDOUT_FILENO);
  const int nowhere = open("/dev/null", O_WRONLY);
  dup2(nowhere, STDOUT_FILENO);
  if (!header.forks) run_sequence(words + 1);
  dup2(nowhere, STDERR_FILENO);
  catch_faults();
  for (uint64_t left = header.sequences; left > 0 && run_in_fork(words + 1, results); --left, words += 1 + words[0]) {
    if (time_of(CLOCK_MONOTONIC) - began > header.batch_time) break;
  }
  _exit(0);
}
// NOLINTEND(readability-identifier-naming,modernize-*)
