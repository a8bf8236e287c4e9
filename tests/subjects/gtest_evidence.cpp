// Faults whose reports need more than a stack: values, cores, locks and child processes.
#include <fcntl.h>
#include <gtest/gtest.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <semaphore.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <condition_variable>
#include <csignal>
#include <cstring>
#include <shared_mutex>
#include <thread>

namespace {

using namespace std::chrono_literals;

int* volatile nowhere = nullptr;

int price_of(const std::string& item, const std::vector<int>& steps) {
  const int* table = nowhere;
  const int unrelated = 5;
  const int price = table[steps.size()];
  return price + unrelated + item[0];
}

struct Shelf {
  const int* slots = nowhere;
  [[nodiscard]] int get(int index) const { return slots[index]; }
};

int first_slot(const Shelf& shelf) {
  const int wanted = 3;
  return shelf.get(wanted);
}

void refuse(const std::string& reason, const std::vector<int>& codes) {
  const std::string whole = reason + ", at some length";
  if (!codes.empty()) throw std::out_of_range(whole);
}

void give_up(int status) { std::exit(status); }

void log_in(const std::string& header, const std::vector<unsigned char>& key) { *nowhere = header[0] + key[0]; }

TEST(Values, Crash) { price_of("teapot", {7, 8, 9}); }
TEST(Values, SameCrash) { price_of("kettle", {1}); }
TEST(Values, Wrapper) { first_slot({}); }
TEST(Values, Exit) { give_up(3); }
TEST(Values, Throw) {
  EXPECT_THROW(refuse("expected", {1}), std::logic_error);
  EXPECT_ANY_THROW(refuse("tolerated", {2}));
  refuse("too late for tea", {4, 5});
}
TEST(Values, ThrowLoadsNoPage) {
  void* volatile page = mmap(nullptr, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  EXPECT_ANY_THROW(refuse("tolerated", {2}));
  unsigned char is_loaded = 1;
  mincore(page, 1, &is_loaded);
  EXPECT_EQ(is_loaded & 1, 0);
}
TEST(Values, Secret) {
  const std::string secret = std::getenv("SHOP_TOKEN");
  log_in(std::string(190, '-') + secret, {secret.begin(), secret.end()});
}

TEST(Core, Sparse) {
  constexpr std::size_t size = std::size_t{256} << 20;
  auto* const memory = static_cast<char*>(
      mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
  std::memset(memory, 0, size / 8);
  std::strcpy(memory + size / 2, "in the middle");
  std::atomic<bool> has_started = false;
  std::thread idler([&] {
    has_started = true;
    pause();
  });
  while (!has_started) std::this_thread::yield();
  *nowhere = static_cast<unsigned char>(memory[0]);
  idler.join();
}

int status_of_child(void (*work)()) {
  const pid_t child = fork();
  if (child == 0) {
    work();
    _exit(0);
  }
  int status = 0;
  waitpid(child, &status, 0);
  return status;
}

void crash_in_child() { price_of("child's", {1}); }

TEST(Child, Crashes) {
  EXPECT_EQ(status_of_child([] {}), 0);
  EXPECT_EQ(status_of_child(crash_in_child), 0);
}
TEST(Child, CrashesAsExpected) { EXPECT_NE(status_of_child(crash_in_child), 0); }
void mend_a_fault() {
  static void* const page = mmap(nullptr, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  std::signal(SIGSEGV, [](int signal) {
    mprotect(page, 1, PROT_READ | PROT_WRITE);
    std::signal(signal, SIG_DFL);
  });
  *static_cast<volatile char*>(page) = 1;
}
TEST(Child, Mends) { EXPECT_NE(status_of_child(mend_a_fault), 0); }
TEST(Child, MendsThenCrashes) {
  const auto work = [] {
    mend_a_fault();
    crash_in_child();
  };
  EXPECT_EQ(status_of_child(work), 0);
}
TEST(Child, HandlerAborts) {
  const auto work = [] {
    std::signal(SIGSEGV, [](int /*signal*/) { std::abort(); });
    crash_in_child();
  };
  EXPECT_EQ(status_of_child(work), 0);
}
TEST(Child, DiesBeforeFailure) {
  EXPECT_DEATH(crash_in_child(), "");
  FAIL();
}

std::mutex accounts;
struct Bank {
  std::array<char, 100> name{};
  std::array<std::mutex, 2> ledgers;
} bank;

void take_both(std::mutex& first, std::mutex& second, std::atomic<int>& holding) {
  const std::lock_guard held(first);
  for (++holding; holding < 2;) std::this_thread::yield();
  const std::lock_guard wanted(second);
}

struct Cache {
  int hits = 0;
  std::mutex guard;

  void count() { const std::lock_guard held(guard); }
  void look_up() {
    const std::lock_guard held(guard);
    count();
  }
};

sem_t posted;
void await_post(int signal) {
  sem_init(&posted, 0, 0);
  std::signal(signal, [](int /*signal*/) { sem_post(&posted); });
  while (sem_wait(&posted) != 0) continue;
}

TEST(Stuck, Cycle) {
  std::atomic<int> holding = 0;
  std::thread other([&] { take_both(bank.ledgers[1], accounts, holding); });
  take_both(accounts, bank.ledgers[1], holding);
  other.join();
}
TEST(Stuck, Itself) { std::make_unique<Cache>()->look_up(); }
TEST(Stuck, Abandoned) {
  std::thread([] { accounts.lock(); }).join();
  accounts.lock();
}
TEST(Stuck, Reader) {
  std::shared_mutex prices;
  prices.lock_shared();
  prices.lock();
}
TEST(Stuck, Condition) {
  std::signal(SIGTERM, [](int /*signal*/) { _exit(1); });
  std::thread([] {
    std::unique_lock held(accounts);
    std::condition_variable().wait(held, [] { return false; });
  }).join();
}
TEST(Stuck, Child) {
  status_of_child([] { Cache().look_up(); });
}

// Each of these is stuck for longer than the proof of a deadlock takes.
TEST(Waits, ForSleeper) {
  std::thread([] { std::this_thread::sleep_for(2s); }).join();
}
TEST(Waits, WithTimeout) {
  std::unique_lock held(accounts);
  std::condition_variable().wait_for(held, 2s, [] { return false; });
}
TEST(Waits, ForAlarm) {
  alarm(2);
  await_post(SIGALRM);
}
TEST(Waits, ForChildsAlarm) {
  const int status = status_of_child([] {
    alarm(2);
    Cache().look_up();
  });
  EXPECT_EQ(WTERMSIG(status), SIGALRM);
}
TEST(Waits, ForTimer) {
  timer_t timer{};
  const itimerspec once{{}, {2, 0}};
  timer_create(CLOCK_MONOTONIC, nullptr, &timer);
  timer_settime(timer, 0, &once, nullptr);
  await_post(SIGALRM);
}

// Nothing releases these, but something outside could.
TEST(Doubtful, UserSignal) { await_post(SIGUSR1); }
TEST(Doubtful, HangUp) { await_post(SIGHUP); }
TEST(Doubtful, OutsideAlarm) { await_post(SIGALRM); }
TEST(Doubtful, OwnFilter) {
  std::array<sock_filter, 4> rules{{BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
                                    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_getitimer, 0, 1),
                                    BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
                                    BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)}};
  const sock_fprog filter{rules.size(), rules.data()};
  prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  ASSERT_EQ(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter), 0);
  Cache().look_up();
}
TEST(Doubtful, SharedFile) {
  const int file = open((testing::TempDir() + "/shared").c_str(), O_RDWR | O_CREAT, 0600);
  ASSERT_EQ(ftruncate(file, sizeof(sem_t)), 0);
  auto* const shared = static_cast<sem_t*>(mmap(nullptr, sizeof(sem_t), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0));
  sem_init(shared, 1, 0);
  sem_wait(shared);
}

}  // namespace
