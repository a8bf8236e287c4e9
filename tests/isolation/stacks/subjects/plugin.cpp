// A library that crashes in a function that it does not export, placed just after one that it does.
static volatile int progress = 0;
static int* volatile nowhere = nullptr;

static void hidden_fault();

extern "C" void enter_plugin() {
  hidden_fault();  // at: enter_plugin
  progress = progress + 1;
}

static void hidden_fault() {
  *nowhere = 1;  // at: hidden_fault
}
