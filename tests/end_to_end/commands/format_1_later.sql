-- A dump of a store that commit f27d303 wrote, with its folders renamed. It has keys that format_1.sql lacks.
PRAGMA application_id = 1129464910;
PRAGMA user_version = 1;
PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
CREATE TABLE runs (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  variant TEXT NOT NULL,
  started INTEGER NOT NULL,
  duration INTEGER,        -- NULL until it finishes
  bytes INTEGER,           -- of its results, roughly; NULL once they are dropped
  folder BLOB NOT NULL,    -- where cordon was started; it may be relative to this file's
  words BLOB NOT NULL,     -- packed; those after `cordon run`
  details TEXT NOT NULL);
INSERT INTO runs VALUES(1,'',1798572694885520681,97510445,3929,X'2e2e',X'060000006661756c7473020000002d6b230000006e616d653a43726173682e53656776206f72206e616d653a456e64732e506173736573','{"buckets":[{"diagnosis":"null dereference","first_seen":1798572694884681416,"id":"0395ac32","place":"store_at_zero","state":"new"}],"counts":{"blocked":0,"failed":0,"filtered":0,"not-run":0,"passed":1,"skipped":0,"unresolved":1},"files":[{"build":"5b3f01c1a6d6e56a8d784d53cd2c62fc37c30434 2272560","path":"/src/work/faults"}],"plan":"d6bdc2a795ee25fe","slots":2}');
INSERT INTO runs VALUES(2,'',1798572695005536093,64004232,3929,X'2e2e',X'060000006661756c7473020000002d6b230000006e616d653a43726173682e53656776206f72206e616d653a456e64732e506173736573','{"buckets":[{"diagnosis":"null dereference","first_seen":1798572694884681416,"id":"0395ac32","place":"store_at_zero","state":"known"}],"buckets_before":["0395ac32"],"counts":{"blocked":0,"failed":0,"filtered":0,"not-run":0,"passed":1,"skipped":0,"unresolved":1},"files":[{"build":"5b3f01c1a6d6e56a8d784d53cd2c62fc37c30434 2272560","path":"/src/work/faults"}],"plan":"d6bdc2a795ee25fe","slots":2}');
CREATE TABLE suites (
  id INTEGER PRIMARY KEY,
  variant TEXT NOT NULL,
  name TEXT NOT NULL,
  UNIQUE (variant, name));
INSERT INTO suites VALUES(1,'','faults');
CREATE TABLE run_suites (
  run INTEGER NOT NULL,
  suite INTEGER NOT NULL,
  framework TEXT NOT NULL,
  place INTEGER,           -- this and the rest are NULL until the run finishes
  filtered_out INTEGER,
  names BLOB,              -- packed; of its cases, in declaration order
  PRIMARY KEY (run, suite));
INSERT INTO run_suites VALUES(1,1,'gtest',0,59,X'0b000000456e64732e5061737365730a00000043726173682e53656776');
INSERT INTO run_suites VALUES(2,1,'gtest',0,59,X'0b000000456e64732e5061737365730a00000043726173682e53656776');
CREATE TABLE attempts (
  id INTEGER PRIMARY KEY,  -- run * 2^32 + a count; a case's attempts are adjacent
  suite INTEGER NOT NULL,
  name TEXT NOT NULL,
  number INTEGER NOT NULL, -- from 0
  decides INTEGER NOT NULL,
  file TEXT NOT NULL,
  line INTEGER NOT NULL,
  case_details TEXT NOT NULL,
  status TEXT NOT NULL,
  cause TEXT NOT NULL,
  stage TEXT NOT NULL,
  bucket TEXT NOT NULL,
  slot INTEGER NOT NULL,
  started INTEGER NOT NULL,
  duration INTEGER NOT NULL,
  launch TEXT NOT NULL,
  launch_reason TEXT NOT NULL,
  details TEXT NOT NULL,
  message BLOB NOT NULL,
  stdout BLOB NOT NULL,
  stderr BLOB NOT NULL,
  peak_memory INTEGER NOT NULL,
  cpu_time INTEGER NOT NULL);
INSERT INTO attempts VALUES(4294967296,1,'Ends.Passes',0,1,'/src/cordon/tests/subjects/gtest_faults.cpp',21,'{"entry_size":2}','passed','','','',0,20900897,8770041,'fork-at-case','','',X'',X'52756e6e696e67206d61696e28292066726f6d202e2f676f6f676c65746573742f7372632f67746573745f6d61696e2e63630a5b3d3d3d3d3d3d3d3d3d3d5d2052756e6e696e67203120746573742066726f6d203120746573742073756974652e0a5b2d2d2d2d2d2d2d2d2d2d5d20476c6f62616c207465737420656e7669726f6e6d656e74207365742d75702e0a5b2d2d2d2d2d2d2d2d2d2d5d203120746573742066726f6d20456e64730a5b2052554e2020202020205d20456e64732e5061737365730a616c6c2069732077656c6c0a5b202020202020204f4b205d20456e64732e506173736573202830206d73290a5b2d2d2d2d2d2d2d2d2d2d5d203120746573742066726f6d20456e6473202830206d7320746f74616c290a0a5b2d2d2d2d2d2d2d2d2d2d5d20476c6f62616c207465737420656e7669726f6e6d656e7420746561722d646f776e0a5b3d3d3d3d3d3d3d3d3d3d5d203120746573742066726f6d203120746573742073756974652072616e2e202830206d7320746f74616c290a5b202050415353454420205d203120746573742e0a',X'',3629056,541000);
INSERT INTO attempts VALUES(4294967297,1,'Crash.Segv',0,1,'/src/cordon/tests/subjects/gtest_faults.cpp',61,'{"ends_entry":0}','unresolved','crash','test','0395ac32',1,22885369,39857076,'fork-at-case','','{"stacks":[{"frames":[{"file":"/src/cordon/tests/subjects/faults.hpp","function":"store_at_zero()","line":12,"module":"/src/work/faults","offset":135829},{"file":"/src/cordon/tests/subjects/gtest_faults.cpp","function":"Crash_Segv_Test::TestBody()","line":61,"module":"/src/work/faults","offset":103938},{"function":"void testing::internal::HandleExceptionsInMethodIfSupported<testing::Test, void>(testing::Test*, void (testing::Test::*)(), char const*)","module":"/src/work/faults","offset":489750},{"function":"testing::Test::Run()","module":"/src/work/faults","offset":428461},{"function":"testing::TestInfo::Run()","module":"/src/work/faults","offset":428900},{"function":"testing::TestSuite::Run()","module":"/src/work/faults","offset":430344},{"function":"testing::internal::UnitTestImpl::RunAllTests()","module":"/src/work/faults","offset":451758},{"function":"bool testing::internal::HandleExceptionsInMethodIfSupported<testing::internal::UnitTestImpl, bool>(testing::internal::UnitTestImpl*, bool (testing::internal::UnitTestImpl::*)(), char const*)","module":"/src/work/faults","offset":491142},{"function":"testing::UnitTest::Run()","module":"/src/work/faults","offset":429088},{"function":"main","module":"/src/work/faults","offset":94543},{"function":"cordon::preload::(anonymous namespace)::enter_main(int, char**, char**)","module":"/src/cordon/build/libexec/cordon/libcordon-preload.so","offset":9787},{"module":"/usr/lib/x86_64-linux-gnu/libc.so.6","offset":160329},{"function":"__libc_start_main","module":"/usr/lib/x86_64-linux-gnu/libc.so.6","offset":160516},{"function":"__libc_start_main","module":"/src/cordon/build/libexec/cordon/libcordon-preload.so","offset":10167},{"function":"_start","module":"/src/work/faults","offset":95648}],"title":"thread 11046 (crashed)"}]}',X'53494753454756206174206164647265737320307830',X'52756e6e696e67206d61696e28292066726f6d202e2f676f6f676c65746573742f7372632f67746573745f6d61696e2e63630a5b3d3d3d3d3d3d3d3d3d3d5d2052756e6e696e67203120746573742066726f6d203120746573742073756974652e0a5b2d2d2d2d2d2d2d2d2d2d5d20476c6f62616c207465737420656e7669726f6e6d656e74207365742d75702e0a5b2d2d2d2d2d2d2d2d2d2d5d203120746573742066726f6d2043726173680a5b2052554e2020202020205d2043726173682e536567760a',X'',3059712,780000);
INSERT INTO attempts VALUES(8589934592,1,'Ends.Passes',0,1,'/src/cordon/tests/subjects/gtest_faults.cpp',21,'{"entry_size":2}','passed','','','',1,21051700,12971102,'fork-at-case','','',X'',X'52756e6e696e67206d61696e28292066726f6d202e2f676f6f676c65746573742f7372632f67746573745f6d61696e2e63630a5b3d3d3d3d3d3d3d3d3d3d5d2052756e6e696e67203120746573742066726f6d203120746573742073756974652e0a5b2d2d2d2d2d2d2d2d2d2d5d20476c6f62616c207465737420656e7669726f6e6d656e74207365742d75702e0a5b2d2d2d2d2d2d2d2d2d2d5d203120746573742066726f6d20456e64730a5b2052554e2020202020205d20456e64732e5061737365730a616c6c2069732077656c6c0a5b202020202020204f4b205d20456e64732e506173736573202830206d73290a5b2d2d2d2d2d2d2d2d2d2d5d203120746573742066726f6d20456e6473202830206d7320746f74616c290a0a5b2d2d2d2d2d2d2d2d2d2d5d20476c6f62616c207465737420656e7669726f6e6d656e7420746561722d646f776e0a5b3d3d3d3d3d3d3d3d3d3d5d203120746573742066726f6d203120746573742073756974652072616e2e202830206d7320746f74616c290a5b202050415353454420205d203120746573742e0a',X'',3481600,810000);
INSERT INTO attempts VALUES(8589934593,1,'Crash.Segv',0,1,'/src/cordon/tests/subjects/gtest_faults.cpp',61,'{"ends_entry":0}','unresolved','crash','test','0395ac32',0,19185078,35622923,'fork-at-case','','{"stacks":[{"frames":[{"file":"/src/cordon/tests/subjects/faults.hpp","function":"store_at_zero()","line":12,"module":"/src/work/faults","offset":135829},{"file":"/src/cordon/tests/subjects/gtest_faults.cpp","function":"Crash_Segv_Test::TestBody()","line":61,"module":"/src/work/faults","offset":103938},{"function":"void testing::internal::HandleExceptionsInMethodIfSupported<testing::Test, void>(testing::Test*, void (testing::Test::*)(), char const*)","module":"/src/work/faults","offset":489750},{"function":"testing::Test::Run()","module":"/src/work/faults","offset":428461},{"function":"testing::TestInfo::Run()","module":"/src/work/faults","offset":428900},{"function":"testing::TestSuite::Run()","module":"/src/work/faults","offset":430344},{"function":"testing::internal::UnitTestImpl::RunAllTests()","module":"/src/work/faults","offset":451758},{"function":"bool testing::internal::HandleExceptionsInMethodIfSupported<testing::internal::UnitTestImpl, bool>(testing::internal::UnitTestImpl*, bool (testing::internal::UnitTestImpl::*)(), char const*)","module":"/src/work/faults","offset":491142},{"function":"testing::UnitTest::Run()","module":"/src/work/faults","offset":429088},{"function":"main","module":"/src/work/faults","offset":94543},{"function":"cordon::preload::(anonymous namespace)::enter_main(int, char**, char**)","module":"/src/cordon/build/libexec/cordon/libcordon-preload.so","offset":9787},{"module":"/usr/lib/x86_64-linux-gnu/libc.so.6","offset":160329},{"function":"__libc_start_main","module":"/usr/lib/x86_64-linux-gnu/libc.so.6","offset":160516},{"function":"__libc_start_main","module":"/src/cordon/build/libexec/cordon/libcordon-preload.so","offset":10167},{"function":"_start","module":"/src/work/faults","offset":95648}],"title":"thread 11055 (crashed)"}]}',X'53494753454756206174206164647265737320307830',X'52756e6e696e67206d61696e28292066726f6d202e2f676f6f676c65746573742f7372632f67746573745f6d61696e2e63630a5b3d3d3d3d3d3d3d3d3d3d5d2052756e6e696e67203120746573742066726f6d203120746573742073756974652e0a5b2d2d2d2d2d2d2d2d2d2d5d20476c6f62616c207465737420656e7669726f6e6d656e74207365742d75702e0a5b2d2d2d2d2d2d2d2d2d2d5d203120746573742066726f6d2043726173680a5b2052554e2020202020205d2043726173682e536567760a',X'',3084288,786000);
CREATE TABLE processes (   -- that ran several cases
  id INTEGER PRIMARY KEY,  -- run * 2^32 + a count
  suite INTEGER NOT NULL,
  names BLOB NOT NULL);
CREATE TABLE cases (
  suite INTEGER NOT NULL,
  name TEXT NOT NULL,
  last_run INTEGER NOT NULL,
  absent INTEGER NOT NULL, -- from a later run of its whole suite
  outcomes BLOB NOT NULL,  -- packed; the latest first
  peak_memory INTEGER NOT NULL, -- in the last run that measured it
  PRIMARY KEY (suite, name)) WITHOUT ROWID;
INSERT INTO cases VALUES(1,'Crash.Segv',2,0,X'020000007558e9113d01000000752c41233d',3084288);
INSERT INTO cases VALUES(1,'Ends.Passes',2,0,X'0200000070bf84543c010000007038b00f3c',3481600);
CREATE TABLE buckets (
  variant TEXT NOT NULL,
  id TEXT NOT NULL,
  first_run INTEGER NOT NULL,
  first_seen INTEGER NOT NULL,
  diagnosis TEXT NOT NULL,
  place TEXT NOT NULL,
  PRIMARY KEY (variant, id)) WITHOUT ROWID;
INSERT INTO buckets VALUES('','0395ac32',1,1798572694884681416,'null dereference','store_at_zero');
CREATE TABLE sightings (
  bucket TEXT NOT NULL,
  suite INTEGER NOT NULL,
  name TEXT NOT NULL,
  last_run INTEGER NOT NULL,
  PRIMARY KEY (bucket, suite, name)) WITHOUT ROWID;
INSERT INTO sightings VALUES('0395ac32',1,'Crash.Segv',2);
DELETE FROM sqlite_sequence;
INSERT INTO sqlite_sequence VALUES('runs',2);
COMMIT;
