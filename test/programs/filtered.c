/* Runs a command under a seccomp filter. Usage: filtered kill|trap|refuse perf_event_open|close_range COMMAND... */
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(int argc, char **argv) {
  enum { CLOSE_RANGE = 436 };
  if (argc < 4) return 2;
  unsigned action = strcmp(argv[1], "kill") == 0   ? SECCOMP_RET_KILL_PROCESS
                    : strcmp(argv[1], "trap") == 0 ? SECCOMP_RET_TRAP
                                                   : SECCOMP_RET_ERRNO | EPERM;
  struct sock_filter rules[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, strcmp(argv[2], "close_range") == 0 ? CLOSE_RANGE : SYS_perf_event_open, 0,
               1),
      BPF_STMT(BPF_RET | BPF_K, action),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  };
  struct sock_fprog filter = {sizeof rules / sizeof *rules, rules};
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) || prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter)) return 3;
  execvp(argv[3], argv + 3);
  return 4;
}
