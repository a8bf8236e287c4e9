# The wire format between a test and its executor. client_messages.hpp explains each field.
@0xd94b7e1c60a2f385;

using Cxx = import "/capnp/c++.capnp";
using Shared = import "messages.capnp";
$Cxx.namespace("cordon::wire::client");

struct Nothing {}

struct Words {
  text @0 :Data;
}

struct Number {
  value @0 :Int64;
}

struct Index {
  value @0 :UInt32;
}

struct Put {
  key @0 :Data;
  value @1 :Data;
}

struct FailCheck {
  failure @0 :Shared.Failure;
}

struct ObserveChild {
  pid @0 :Int32;
}

struct ChildCrashed {
  pid @0 :Int32;
  message @1 :Data;
}

struct Call {
  union {
    identify @0 :Words;
    reportResult @1 :Shared.ReportedResult;
    fail @2 :Words;
    done @3 :Nothing;
    teardown @4 :Nothing;
    willTerminate @5 :Number;
    setTestPointCount @6 :Number;
    passTestPoint @7 :Nothing;
    put @8 :Put;
    get @9 :Words;
    onBehalf @10 :Index;
    misuse @11 :Words;
    failCheck @12 :FailCheck;
    skip @13 :Words;
    observeChild @14 :ObserveChild;
    childCrashed @15 :ChildCrashed;
    faultOfChild @16 :ObserveChild;
  }
}

struct Reply {
  union {
    acknowledged @0 :Words;
    refused @1 :Words;
  }
}

struct RunCase {
  name @0 :Data;
  namesake @1 :UInt32;
}

struct Order {
  union {
    listCases @0 :Nothing;
    runCase @1 :RunCase;
    quit @2 :Nothing;
  }
}

struct EnterStage {
  stage @0 :Shared.Stage;
  monotonicTime @1 :Int64;
}

struct EndCase {
  outcome @0 :Shared.Outcome;
  skipReason @1 :Data;
}

struct Step {
  union {
    listedCase @0 :Shared.ListedCase;
    beginCase @1 :Index;
    enterStage @2 :EnterStage;
    failure @3 :Shared.Failure;
    stageResult @4 :Shared.StageResult;
    endCase @5 :EndCase;
    done @6 :Nothing;
  }
}
