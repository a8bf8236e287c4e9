# The wire format. messages.hpp, facts.hpp and aids.hpp explain each field, under the same name in snake_case.
# The members of a union are the alternatives of a std::variant, in order.
# Text from tests is Data, because it need not be UTF-8. Times are nanoseconds.
@0xc3a1f0d27b5e9a41;

using Cxx = import "/capnp/c++.capnp";
$Cxx.namespace("cordon::wire");

enum Stage { unknown @0; setup @1; test @2; teardown @3; }
enum Stream { out @0; err @1; }
enum Route { none @0; exec @1; forkBeforeMain @2; forkAtCase @3; }
enum Availability { runnable @0; runsAlone @1; disabled @2; filtered @3; unselectable @4; }
enum Tracing { fromStart @0; late @1; }
enum SetupSharing { none @0; moreFollow @1; last @2; }
enum Outcome { passed @0; failed @1; skipped @2; unconfirmed @3; }
enum Ending { exited @0; crashed @1; timedOut @2; cancelled @3; notSpawned @4; garbled @5; executorLost @6;
              deserted @7; dismissed @8; overLimit @9; }
enum Progress { noReport @0; beforeDone @1; done @2; }
enum SanitizerStop { none @0; whileRunning @1; atExit @2; }
enum Interference { none @0; lostPrivileges @1; delayedChild @2; killedServer @3; brokenReport @4; secondRun @5;
                    interruptedCall @6; hinderedByRecording @7; }

struct Aids {
  bits @0 :UInt8;
}

struct Frame {
  function @0 :Data;
  file @1 :Data;
  line @2 :UInt32;
  module @3 :Data;
  offset @4 :UInt64;
  inlined @5 :Bool;
  cycle @6 :UInt32;
  repeats @7 :UInt32;
  omittedAfter @8 :UInt32;
}

# Part of the released client messages, like Frame and Failure, so it must not change.
struct Stack {
  title @0 :Data;
  frames @1 :List(Frame);
}

struct Variable {
  enum Kind { argument @0; local @1; }
  name @0 :Data;
  kind @1 :Kind;
  type @2 :Data;
  value @3 :Data;
}

# The C++ Frame in full.
struct ExecutorFrame {
  function @0 :Data;
  file @1 :Data;
  line @2 :UInt32;
  module @3 :Data;
  offset @4 :UInt64;
  inlined @5 :Bool;
  cycle @6 :UInt32;
  repeats @7 :UInt32;
  omittedAfter @8 :UInt32;
  values @9 :List(Variable);
}

struct AwaitedLock {
  enum Holder { unknown @0; thread @1; exitedThread @2; readers @3; }
  address @0 :UInt64;
  name @1 :Data;
  holder @2 :Holder;
  holdingThread @3 :Int32;
}

# The C++ Stack in full.
struct ExecutorStack {
  title @0 :Data;
  frames @1 :List(ExecutorFrame);
  thrownType @2 :Data;
  inOtherProcess @3 :Bool;
  thread @4 :Int32;
  awaited @5 :AwaitedLock;
  core @6 :Data;
}

struct Fault {
  enum Kind { none @0; signal @1; exit @2; hang @3; sanitizer @4; memoryLimit @5; cpuTimeLimit @6; fileSizeLimit @7;
              processLimit @8; }
  kind @0 :Kind;
  signal @1 :UInt8;
  exitStatus @2 :UInt8;
  overflowsStack @3 :Bool;
  hasAddress @4 :Bool;
  address @5 :UInt64;
  headline @6 :Data;
}

struct LeakedProcess {
  pid @0 :Int32;
  command @1 :Data;
}

struct Usage {
  peakMemory @0 :UInt64;
  cpuTime @1 :Int64;
}

struct ReportedResult {
  name @0 :Data;
  elapsed @1 :Int64;
  failed @2 :Bool;
  message @3 :Data;
}

struct StageResult {
  enum Response { passed @0; failed @1; skipped @2; exception @3; cutShort @4; }
  stage @0 :Stage;
  response @1 :Response;
  duration @2 :Int64;
}

struct Launch {
  route @0 :Route;
  reason @1 :Data;
}

struct ConsolePatterns {
  start @0 :Data;
  pass @1 :Data;
  fail @2 :Data;
  skip @3 :Data;
  done @4 :Data;
}

struct Program {
  path @0 :Data;
  arguments @1 :List(Data);
  wrapper @2 :List(Data);
  environment @3 :List(Data);
  directory @4 :Data;
  framework @5 :Data;
  console @6 :ConsolePatterns;
  keepArguments @7 :Bool;
  keepOutput @8 :Bool;
  setup @9 :List(Data);
  teardown @10 :List(Data);
  companions @11 :List(List(Data));
  cleanEnvironment @12 :Bool;
}

struct CaseId {
  name @0 :Data;
  selector @1 :Data;
  match @2 :UInt32;
  matches @3 :UInt32;
}

struct ListedCase {
  id @0 :CaseId;
  availability @1 :Availability;
  file @2 :Data;
  line @3 :UInt32;
  tags @4 :List(Data);
}

struct TimeoutAfterMatch {
  patterns @0 :List(Data);
  timeout @1 :Int64;
}

struct Limits {
  memory @0 :UInt64;
  cpuTime @1 :Int64;
  processes @2 :UInt32;
  fileSize @3 :UInt64;
  cgroup @4 :Data;
}

struct Sandbox {
  enum Kind { none @0; filters @1; namespaces @2; }
  kind @0 :Kind;
  network @1 :Bool;
  writable @2 :List(Data);
  layered @3 :List(Data);
  keepsState @4 :Bool;
}

struct ExpectedBuild {
  path @0 :Data;
  build @1 :Data;
}

struct Supervision {
  timeout @0 :Int64;
  grace @1 :Int64;
  timeoutPerCase @2 :Bool;
  tracing @3 :Tracing;
  live @4 :Bool;
  outputLimit @5 :UInt64;
  timeoutSignal @6 :Int32;
  afterMatch @7 :TimeoutAfterMatch;
  patterns @8 :List(Data);
  processors @9 :List(UInt32);
  keepProcesses @10 :Bool;
  keepFiles @11 :Bool;
  limits @12 :Limits;
  sandbox @13 :Sandbox;
  builds @14 :List(ExpectedBuild);
  fixtureFolder @15 :Data;
  renewsFixtureFolder @16 :Bool;
  readsValues @17 :Bool;
  keepsCores @18 :Bool;
  recordsInputs @19 :Bool;
  sharedTemporary @20 :Data;
}

struct Hello {
  version @0 :UInt32;
  scratch @1 :Data;
  slot @2 :UInt32;
  slots @3 :UInt32;
  environment @4 :List(Data);
  frameworks @5 :List(Data);
}

struct ListCases {
  program @0 :Program;
  supervision @1 :Supervision;
  number @2 :UInt64;
}

struct Run {
  program @0 :Program;
  framework @1 :Data;
  dialect @2 :Data;
  cases @3 :List(CaseId);
  wholeProgram @4 :Bool;
  fastest @5 :Launch;
  supervision @6 :Supervision;
  shuffleSeed @7 :UInt32;
  sharing @8 :SetupSharing;
  number @9 :UInt64;
  withheld @10 :Aids;
  serverCase @11 :CaseId;
}

struct Control {
  enum Action { cancel @0; kill @1; pause @2; resume @3; quit @4; ping @5; withdraw @6; }
  action @0 :Action;
  signal @1 :Int32;
  question @2 :UInt32;
}

struct Describe {
  enum Purpose { run @0; stopAtCrash @1; stopAtFailure @2; stopAtThrow @3; }
  run @0 :Run;
  purpose @1 :Purpose;
}

struct MoveFiles {
  kept @0 :Data;
  place @1 :Data;
}

struct Request {
  union {
    hello @0 :Hello;
    list @1 :ListCases;
    run @2 :Run;
    control @3 :Control;
    describe @4 :Describe;
    moveFiles @5 :MoveFiles;
  }
}

struct CasesListed {
  cases @0 :List(ListedCase);
}

struct Recognised {
  enum Result { listed @0; oneCase @1; selfListing @2; refused @3; broken @4; }
  result @0 :Result;
  framework @1 :Data;
  dialect @2 :Data;
  notice @3 :Data;
  checksAtExit @4 :Bool;
  whyExitStatusOnly @5 :Data;
}

struct Launched {}

struct CaseFound {
  name @0 :Data;
}

struct CaseStarted {
  index @0 :UInt32;
}

struct Failure {
  enum Kind { assertion @0; exception @1; unexpectedPass @2; protocol @3; pattern @4; crash @5; sanitizer @6;
              noDone @7; testPoints @8; }
  kind @0 :Kind;
  stage @1 :Stage;
  text @2 :Data;
  stacks @3 :List(Stack);
}

# The C++ Failure in full.
struct ExecutorFailure {
  kind @0 :Failure.Kind;
  stage @1 :Stage;
  text @2 :Data;
  stacks @3 :List(ExecutorStack);
  fault @4 :Fault;
}

struct CaseFailed {
  index @0 :UInt32;
  failure @1 :ExecutorFailure;
}

struct CaseEnded {
  index @0 :UInt32;
  outcome @1 :Outcome;
  duration @2 :Int64;
  reason @3 :Data;
  usage @4 :Usage;
}

struct Printed {
  index @0 :UInt32;
  stream @1 :Stream;
  live @2 :Bool;
  bytes @3 :Data;
}

struct Footprint {
  startup @0 :Data;
  own @1 :Data;
  doubt @2 :Data;
}

struct ProcessEnded {
  ending @0 :Ending;
  exitStatus @1 :Int32;
  cleanStatus @2 :Bool;
  progress @3 :Progress;
  exitEntered @4 :Bool;
  sanitizer @5 :SanitizerStop;
  stage @6 :Stage;
  detail @7 :Data;
  duration @8 :Int64;
  stacks @9 :List(ExecutorStack);
  whyNoStack @10 :Data;
  leaked @11 :List(LeakedProcess);
  launch @12 :Launch;
  matched @13 :List(UInt32);
  keptFiles @14 :Data;
  keepsProcesses @15 :Bool;
  childCrashes @16 :List(CaseFailed);
  usage @17 :Usage;
  signal @18 :Int32;
  aids @19 :Aids;
  interference @20 :Interference;
  serverCase @21 :CaseId;
  mainReturned @22 :Bool;
  fault @23 :Fault;
  whyFilesCut @24 :Data;
  isDeadlocked @25 :Bool;
  cores @26 :List(Data);
  whyNoCore @27 :Data;
  footprint @28 :Footprint;
}

struct StageFailed {
  end @0 :ProcessEnded;
}

struct ResultReported {
  index @0 :UInt32;
  result @1 :ReportedResult;
}

struct CaseSkipped {
  index @0 :UInt32;
  reason @1 :Data;
}

struct StageEnded {
  index @0 :UInt32;
  result @1 :StageResult;
}

struct Property {
  name @0 :Data;
  value @1 :Data;
}

struct PropertyRecorded {
  index @0 :UInt32;
  property @1 :Property;
}

struct CommandLine {
  words @0 :List(Data);
  environment @1 :List(Data);
  breakpoints @2 :List(Data);
  sanitized @3 :Bool;
}

struct Done {}

struct Answered {
  request @0 :UInt64;
  reports @1 :UInt64;
}

struct Alive {
  question @0 :UInt32;
  withdrawn @1 :UInt32;
  isIdle @2 :Bool;
}

struct Report {
  union {
    hello @0 :Hello;
    casesListed @1 :CasesListed;
    recognised @2 :Recognised;
    launched @3 :Launched;
    caseStarted @4 :CaseStarted;
    caseFailed @5 :CaseFailed;
    caseEnded @6 :CaseEnded;
    output @7 :Printed;
    processEnded @8 :ProcessEnded;
    answered @9 :Answered;
    caseFound @10 :CaseFound;
    stageFailed @11 :StageFailed;
    resultReported @12 :ResultReported;
    caseSkipped @13 :CaseSkipped;
    stageEnded @14 :StageEnded;
    commandLine @15 :CommandLine;
    alive @16 :Alive;
    propertyRecorded @17 :PropertyRecorded;
  }
}
