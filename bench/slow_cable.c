// slow_cable MICROSECONDS COMMAND...: makes two TAP devices, `here` and `there`, and runs the command. Until
// that ends, each frame that is sent on one device arrives on the other after the delay. It stands in for
// netem, which not every kernel has.
#include <fcntl.h>
#include <linux/if.h>
#include <linux/if_tun.h>
#include <poll.h>
#include <sched.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { LONGEST_FRAME = 1 << 16, MAX_FRAMES = 256 };
// In nanoseconds: the longest that the command's end goes unnoticed.
static const int64_t longest_sleep = 50000000;

typedef struct {
  int64_t due;
  int to;
  size_t length;
  char bytes[LONGEST_FRAME];
} Frame;

// A ring of the frames in flight, in both directions. All take equally long, so they are due in order.
static Frame frames[MAX_FRAMES];
static size_t taken, delivered;

static _Noreturn void fail(const char *what) {
  perror(what);
  exit(EXIT_FAILURE);
}

static int64_t nanoseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

static int make_device(const char *name) {
  struct ifreq request = {.ifr_flags = IFF_TAP | IFF_NO_PI};
  snprintf(request.ifr_name, sizeof request.ifr_name, "%s", name);
  int device = open("/dev/net/tun", O_RDWR | O_NONBLOCK | O_CLOEXEC);
  if (device < 0 || ioctl(device, TUNSETIFF, &request) < 0) fail("slow_cable: /dev/net/tun");
  return device;
}

static void take_frames(int from, int to, int64_t delay) {
  for (; taken - delivered < MAX_FRAMES; taken++) {
    Frame *frame = &frames[taken % MAX_FRAMES];
    ssize_t length = read(from, frame->bytes, sizeof frame->bytes);
    if (length <= 0) return;
    frame->due = nanoseconds() + delay;
    frame->to = to;
    frame->length = (size_t)length;
  }
}

// Returns the nanoseconds until the next is due. A device that is down drops its frames, as a cable would.
static int64_t deliver_frames(void) {
  for (; delivered < taken; delivered++) {
    const Frame *frame = &frames[delivered % MAX_FRAMES];
    int64_t left = frame->due - nanoseconds();
    if (left > 0) return left < longest_sleep ? left : longest_sleep;
    if (write(frame->to, frame->bytes, frame->length) < 0) continue;
  }
  return longest_sleep;
}

int main(int count, char **words) {
  int64_t delay = count > 2 ? 1000 * (int64_t)strtol(words[1], NULL, 10) : -1;
  if (delay < 0) {
    fputs("usage: slow_cable MICROSECONDS COMMAND...\n", stderr);
    return EXIT_FAILURE;
  }
  struct pollfd ends[] = {{make_device("here"), POLLIN, 0}, {make_device("there"), POLLIN, 0}};
  pid_t command = fork();
  if (command < 0) fail("slow_cable: fork");
  if (command == 0 && execvp(words[2], words + 2) < 0) fail(words[2]);
  // The ranks spin while they wait, and would otherwise keep this process off their cores.
  if (sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){.sched_priority = 1}) < 0)
    perror("slow_cable: frames may be late, for want of a real-time priority");
  prctl(PR_SET_TIMERSLACK, 1UL);
  int status = 0;
  while (waitpid(command, &status, WNOHANG) == 0) {
    struct timespec timeout = {.tv_nsec = deliver_frames()};
    ppoll(ends, taken - delivered < MAX_FRAMES ? 2 : 0, &timeout, NULL);
    for (int end = 0; end < 2; end++)
      if (ends[end].revents & POLLIN) take_frames(ends[end].fd, ends[1 - end].fd, delay);
  }
  return WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_FAILURE;
}
