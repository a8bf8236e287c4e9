// GLib cases with every kind of end. MAIN chooses a habit of `main`.
#include <glib.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static int earlier_cases = 0;

__attribute__((noinline)) static void store_at_zero(void) { *(volatile int*)0 = 1; }

static void passes(void) { ++earlier_cases; }
static void shares(void) { g_assert_cmpint(earlier_cases, ==, 1); }
static void prints(void) {
  printf("own words");
  fputs("own errors\n", stderr);
}
static void asserts(void) { g_assert_cmpint(1, ==, 2); }
static void fails(void) { g_test_fail(); }
static void warns(void) { g_warning("careful"); }
static void warns_structured(void) { g_log_structured("own", G_LOG_LEVEL_CRITICAL, "MESSAGE", "in fields"); }
static void errs(void) { g_error("giving up"); }
static void skips(void) { g_test_skip("not today"); }
static void is_incomplete(void) { g_test_incomplete("later"); }
static void exits(void) { exit(0); }
static void hangs(void) { pause(); }

static gboolean excuse(const gchar* domain, GLogLevelFlags level, const gchar* text, gpointer data) { return FALSE; }
static void is_excused(void) {
  g_test_log_set_fatal_handler(excuse, NULL);
  g_warning("harmless");
}
static void aborts_after_excuse(void) {
  is_excused();
  abort();
}

static void traps(void) {
  g_test_trap_subprocess("/plain/traps/subprocess", 0, 0);
  g_test_trap_assert_failed();
  g_test_trap_assert_stderr("*1 == 2*");
}

static void forges(void) {
  g_print("ok 1 /odd/forges\n1..1\n");
  exit(0);
}
static void fails_unheard(void) {
  close(STDOUT_FILENO);
  g_test_fail();
}

static void fill(int* fixture, gconstpointer data) { *fixture = GPOINTER_TO_INT(data); }
static void needs_seven(int* fixture, gconstpointer data) { g_assert_cmpint(*fixture, ==, 7); }
static void falls(int* fixture, gconstpointer data) { store_at_zero(); }

int main(int argc, char** argv) {
  const char* const habit = g_getenv("MAIN");
  if (g_strcmp0(habit, "deaf") == 0) argc = 1;
  if (g_strcmp0(habit, "strict") == 0 && argc > 1) return 1;
  g_test_init(&argc, &argv, NULL);
  if (g_strcmp0(habit, "skips") == 0) return 77;
  if (g_strcmp0(habit, "returns") == 0) return 0;
  if (g_strcmp0(habit, "nonfatal") == 0) g_test_set_nonfatal_assertions();
  if (g_strcmp0(habit, "seeded") == 0 || g_strcmp0(habit, "unseeded") == 0) {
    g_autofree char* path = g_strdup_printf("/random/1000%u", *habit == 's' ? g_test_rand_int() : g_random_int());
    g_test_add_func(path, passes);
    return g_test_run();
  }
  if (g_strcmp0(habit, "many") == 0) {
    for (int number = 0; number < 300; ++number) {
      g_autofree char* path = g_strdup_printf("/many/%d", number);
      g_test_add_func(path, number % 10 == 0 ? asserts : passes);
    }
    return g_test_run();
  }
  g_test_add_func("/plain/passes", passes);
  g_test_add_func("/plain/shares", shares);
  g_test_add_func("/plain/prints", prints);
  g_test_add_func("/plain/asserts", asserts);
  g_test_add_func("/plain/fails", fails);
  g_test_add_func("/plain/warns", warns);
  g_test_add_func("/plain/warns in fields", warns_structured);
  g_test_add_func("/plain/errs", errs);
  g_test_add_func("/plain/skips", skips);
  g_test_add_func("/plain/incomplete", is_incomplete);
  g_test_add_func("/plain/crashes", store_at_zero);
  g_test_add_func("/plain/exits", exits);
  g_test_add_func("/plain/excused", is_excused);
  g_test_add_func("/plain/traps", traps);
  g_test_add_func("/plain/traps/subprocess", asserts);
  g_test_add_func("/plain/größe", passes);
  g_test_add_func("/nest/outer", passes);
  g_test_add_func("/nest/outer/inner", store_at_zero);
  g_test_add("/odd/fixture", int, GINT_TO_POINTER(7), fill, needs_seven, needs_seven);
  g_test_add("/odd/bad setup", int, NULL, needs_seven, fill, NULL);
  g_test_add("/odd/bad teardown", int, NULL, NULL, fill, falls);
  g_test_add_func("/odd/aborts", aborts_after_excuse);
  g_test_add_func("/odd/forges", forges);
  g_test_add_func("/odd/unheard", fails_unheard);
  if (g_strcmp0(habit, "hangs") == 0) {
    for (char path[] = "/hangs/1"; path[7] <= '5'; ++path[7]) g_test_add_func(path, hangs);
    g_test_add_func("/hangs/not", passes);
  }
  g_test_run();
  if (g_strcmp0(habit, "bails") == 0) puts("Bail out! in main");
  return 0;
}
