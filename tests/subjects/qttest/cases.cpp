// QtTest functions with every kind of end. MAIN chooses the objects that `main` runs, and its habits.
#include <QtTest/qtestcase.h>
#include <QtTest/qtestdata.h>

#include <QCoreApplication>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>

// Qt chooses these names.
// NOLINTBEGIN(readability-identifier-naming)
__attribute__((noinline)) static void store_at_zero() { *static_cast<volatile int*>(nullptr) = 1; }

static bool has_habit(const char* word) { return qgetenv("MAIN").contains(word); }
static bool is_running(const char* function) { return qstrcmp(QTest::currentTestFunction(), function) == 0; }

static void check_in_helper() { QVERIFY(false); }

class Plain : public QObject {
  Q_OBJECT
  bool is_ready_ = false;

 private slots:
  void initTestCase() { is_ready_ = true; }
  void init() { QVERIFY(!is_running("bad_init")); }
  void cleanup() {
    if (is_running("bad_cleanup")) store_at_zero();
  }

  void prints() {
    std::puts("own words");
    qWarning("own <warning>");
  }
  void fails() { QCOMPARE(1, 2); }
  void crashes() { store_at_zero(); }
  void fails_and_exits() {
    check_in_helper();
    std::exit(0);
  }
  void is_fatal() { qFatal("giving up"); }
  void throws() { throw std::runtime_error("closed"); }
  void skips() { QSKIP("not today"); }
  void fails_as_expected() {
    QEXPECT_FAIL("", "known", Abort);
    QVERIFY(false);
  }
  void passes_unexpectedly() {
    QEXPECT_FAIL("", "known", Continue);
    QVERIFY(true);
  }
  void blacklisted() { QFAIL("flaky"); }
  void bad_init() {}
  void bad_cleanup() {}
  void rows_data() {
    QTest::addColumn<int>("number");
    for (int number = 0; number < 5; ++number) QTest::addRow("row <%d>", number) << number;
  }
  void rows() {
    QFETCH(int, number);
    if (number == 2) store_at_zero();
    if (number == 3) QSKIP("odd");
    QVERIFY(number != 1);
  }
  void late_rows_data() {
    QTest::addColumn<bool>("is_good");
    if (is_ready_) QTest::newRow("unlisted") << false;
  }
  void late_rows() {
    QFETCH(bool, is_good);
    QVERIFY(is_good);
  }
  void is_ready() { QVERIFY(is_ready_); }
};

class Global : public QObject {
  Q_OBJECT

 private slots:
  void initTestCase_data() {
    QTest::addColumn<int>("base");
    QTest::newRow("one") << 1;
    QTest::newRow("two") << 2;
  }
  void initTestCase() {
    if (has_habit("skips")) QSKIP("no device");
    QVERIFY(!has_habit("bad-setup"));
    if (has_habit("fatal-setup")) store_at_zero();
  }
  void cleanupTestCase() { QVERIFY(!has_habit("bad-teardown")); }
  void sums_data() {
    QTest::addColumn<int>("step");
    QTest::newRow("a") << 0;
    QTest::newRow(has_habit("control") ? "b\x01" : "b") << 1;
  }
  void sums() {
    QFETCH_GLOBAL(int, base);
    QFETCH(int, step);
    QVERIFY(base + step < 3);
  }
};
// NOLINTEND(readability-identifier-naming)

int main(int argc, char** argv) {
  const QCoreApplication application(argc, argv);
  QTest::setMainSourcePath(__FILE__);
  Plain plain;
  Global global;
  if (has_habit("deaf")) {
    if (QTest::qExec(&global) != 0 && has_habit("stops")) return 1;
    QTest::qExec(&plain);
    return 0;
  }
  return QTest::qExec(has_habit("global") ? static_cast<QObject*>(&global) : &plain, argc, argv);
}

#include "cases.moc"
