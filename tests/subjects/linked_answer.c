// With ANSWER, a library. Without, a program that passes when that library answers 1.
#ifdef ANSWER
int answer(void) { return ANSWER; }
#else
int answer(void);
int main(void) { return answer() - 1; }
#endif
