/* More parallel regions than a thread has room to tell apart. Each is entered once. */
void GOMP_parallel(void (*)(void *), void *, unsigned, unsigned);

extern const char functions[5000][8];
__asm__(".pushsection .text\n.balign 8\nfunctions:\n.rept 5000\nret\n.balign 8\n.endr\n.popsection");

int main(void) {
  for (int i = 0; i < 5000; i++) GOMP_parallel((void (*)(void *))functions[i], 0, 2, 0);
}
