// A lock on a folder that holds across the nodes of a cluster.
#include "jobs/folder/lock.h"

#include "base/whole_file.h"
#include "jobs/folder/folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>
#include <xxhash.h>

// In seconds. A holder on another node is taken for dead once its file has been untouched for the lease.
enum { HEARTBEAT = 2, PATIENCE = 5, LEAST_WATCH = 3 * HEARTBEAT, LEASE = 60 };
enum { LEAST_PAUSE_MICROSECONDS = 20000, MAX_PAUSE_MICROSECONDS = 100000 };

// A lock's file, as its name describes it.
typedef struct {
  char name[NAME_MAX + 1];
  LockHolder holder;
  uint64_t machine, birth; // where its process number means something, and when that process began
  uint64_t folder;         // the inode of the one that it was made in
  bool is_copy;            // it is in another now
  time_t touched;
} LockFile;

struct Lock {
  char *folder, *path;
  int folders_made;
  pthread_t heartbeat;
  pthread_mutex_t mutex;
  pthread_cond_t released;
  bool is_released;
  _Atomic double touched_at;
  struct Lock *outer; // that was taken before
};

static Lock *innermost;

// This clock runs on while the machine is suspended.
static double clock_now(void) {
  struct timespec time;
  clock_gettime(CLOCK_BOOTTIME, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

// In ticks since the boot; 0 if it cannot be told, and UINT64_MAX if the process has ended.
static uint64_t birth_of(long process) {
  enum { FIELDS_BEFORE_BIRTH = 19 }; // from the state on, in proc(5)
  if (kill((pid_t)process, 0) != 0 && errno == ESRCH) return UINT64_MAX;
  char *path = memory_printf("/proc/%ld/stat", process), *line = whole_file_text(path);
  const char *at = strrchr(line, ')');
  bool has_ended = at && (at[2] == 'Z' || at[2] == 'X');
  for (int field = 0; at && field <= FIELDS_BEFORE_BIRTH; field++) at = strchr(at + 1, ' ');
  uint64_t birth = has_ended ? UINT64_MAX : at ? strtoull(at, NULL, 10) : 0;
  free(line);
  free(path);
  return birth;
}

static const LockFile *own_claim(void) {
  static LockFile own;
  if (own.holder.process) return &own;
  gethostname(own.holder.host, sizeof own.holder.host - 1);
  for (char *at = own.holder.host; (at = strchr(at, '/'));) *at = '_';
  struct stat processes = {0};
  stat("/proc/self/ns/pid", &processes);
  char *boot = whole_file_text("/proc/sys/kernel/random/boot_id"),
       *machine = memory_printf("%s %s %ju", own.holder.host, boot, (uintmax_t)processes.st_ino);
  own.machine = XXH64(machine, strlen(machine), 0);
  own.holder.process = getpid();
  own.birth = birth_of(own.holder.process);
  free(machine);
  free(boot);
  return &own;
}

// The name is .lock-COMMAND-MACHINE-PROCESS-BIRTH-FOLDER-HOST.
static bool read_name(LockFile *claim, const char *name) {
  static const char lead[] = FOLDER_LOCK "-";
  if (strncmp(name, lead, strlen(lead)) != 0) return false;
  *claim = (LockFile){0};
  snprintf(claim->name, sizeof claim->name, "%s", name);
  name += strlen(lead);
  char *at = strchr(name, '-');
  if (!at) return false;
  snprintf(claim->holder.command, sizeof claim->holder.command, "%.*s", (int)(at - name), name);
  claim->machine = strtoull(at + 1, &at, 16);
  if (*at == '-') claim->holder.process = strtol(at + 1, &at, 10);
  if (*at == '-') claim->birth = strtoull(at + 1, &at, 10);
  if (*at == '-') claim->folder = strtoull(at + 1, &at, 10);
  if (*at == '-') snprintf(claim->holder.host, sizeof claim->holder.host, "%s", at + 1);
  return *at == '-' && claim->holder.process > 0;
}

static bool is_local(const LockFile *claim) {
  return claim->machine == own_claim()->machine;
}

static bool is_dead(const LockFile *claim) {
  if (!is_local(claim)) return false;
  uint64_t birth = birth_of(claim->holder.process);
  return birth != 0 && birth != claim->birth;
}

// Otherwise only its heartbeat tells whether it holds the folder.
static bool is_certain(const LockFile *claim) {
  return is_local(claim) && !claim->is_copy;
}

static bool has_expired(const LockFile *claim) {
  return !is_certain(claim) && time(NULL) - claim->touched > (is_local(claim) ? LEAST_WATCH : LEASE);
}

static uint64_t inode_of(const char *folder) {
  struct stat about;
  return stat(folder, &about) == 0 ? about.st_ino : 0;
}

// The file is opened, since NFS may answer stat() from its cache. False if it has gone.
static bool read_time(LockFile *claim, DIR *listing) {
  int descriptor = openat(dirfd(listing), claim->name, O_RDONLY | O_CLOEXEC);
  struct stat file;
  bool exists =
      (descriptor >= 0 ? fstat(descriptor, &file) : fstatat(dirfd(listing), claim->name, &file, 0)) == 0;
  if (descriptor >= 0) close(descriptor);
  if (exists) claim->touched = file.st_mtime;
  return exists;
}

enum { SKIP_EXPIRED = 1, REMOVE_SKIPPED = 2 };

// Finds the claim of another process that may be alive.
static bool find_claim(LockFile *claim, const char *folder, int flags) {
  DIR *listing = opendir(folder);
  bool found = false;
  for (const struct dirent *item; listing && !found && (item = readdir(listing));) {
    if (!read_name(claim, item->d_name) || !read_time(claim, listing)) continue;
    claim->is_copy = claim->folder != inode_of(folder);
    if (is_dead(claim) || (flags & SKIP_EXPIRED && has_expired(claim))) {
      if (flags & REMOVE_SKIPPED) unlinkat(dirfd(listing), claim->name, 0);
    } else {
      found = !is_local(claim) || claim->holder.process != own_claim()->holder.process;
    }
  }
  if (listing) closedir(listing);
  return found;
}

bool lock_is_held(const char *folder, LockHolder *holder) {
  LockFile claim;
  bool is_held = find_claim(&claim, folder, SKIP_EXPIRED);
  if (is_held && holder) *holder = claim.holder;
  return is_held;
}

static bool refuse(const char *folder, const LockHolder *holder, Error *error) {
  return error_at(
      error, (Origin){folder, 0},
      "another run is writing there now (holon %s, process %ld on %s); wait for it, end it, or choose "
      "another folder with --out",
      holder->command, holder->process, holder->host);
}

bool lock_check_free(const char *folder, Error *error) {
  LockHolder holder;
  return !lock_is_held(folder, &holder) || refuse(folder, &holder, error);
}

void lock_remove_stale(const char *folder) {
  find_claim(&(LockFile){0}, folder, SKIP_EXPIRED | REMOVE_SKIPPED);
}

// What has been seen of a holder on another node.
typedef struct {
  LockFile claim;
  double since;
  bool beats, was_told;
} Watch;

// However the two nodes' clocks differ, a holder that beats keeps its lock, and a silent one loses it in the
// end.
static void watch_claim(Watch *watch, const LockFile *claim, const char *folder) {
  if (strcmp(watch->claim.name, claim->name) != 0) *watch = (Watch){.claim = *claim, .since = clock_now()};
  watch->beats |= claim->touched != watch->claim.touched;
  double watched = clock_now() - watch->since;
  if (watch->beats || watched < LEAST_WATCH) return;
  if (watched > LEASE || has_expired(claim)) {
    folder_remove(folder, claim->name);
  } else if (!watch->was_told && !is_local(claim)) {
    fprintf(stderr, "holon: warning: %s: waiting up to a minute for a sign of life from process %ld on %s\n",
            folder, claim->holder.process, claim->holder.host);
    watch->was_told = true;
  }
}

static int count_missing_folders(const char *folder) {
  char *copy = memory_printf("%s", folder);
  int count = 0;
  for (char *path = copy; access(path, F_OK) != 0 && errno == ENOENT && strcmp(path, ".") != 0;
       path = dirname(path))
    count++;
  free(copy);
  return count;
}

// Each writes its claim and only then looks for others, so that of two at once at least one sees the other.
static bool try_claim(Lock *lock, const char *command, Error *error) {
  int missing = count_missing_folders(lock->folder);
  if (missing > lock->folders_made) lock->folders_made = missing;
  if (!folder_create(lock->folder, error)) return false;
  const LockFile *own = own_claim();
  free(lock->path);
  lock->path = memory_printf("%s/" FOLDER_LOCK "-%s-%016" PRIx64 "-%ld-%" PRIu64 "-%" PRIu64 "-%s",
                             lock->folder, command, own->machine, own->holder.process, own->birth,
                             inode_of(lock->folder), own->holder.host);
  int descriptor = open(lock->path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
  if (descriptor < 0) {
    // The folder may have gone with the lock of another, and is then made again.
    bool has_gone = errno == ENOENT && !folder_has(lock->folder, ".");
    if (!has_gone) folder_refuse(lock->folder, errno, error);
    return false;
  }
  close(descriptor);
  if (!find_claim(&(LockFile){0}, lock->folder, REMOVE_SKIPPED)) return true;
  unlink(lock->path);
  return false;
}

static bool wait_for_turn(Lock *lock, const char *command, Error *error) {
  Watch watch = {0};
  unsigned chance = (unsigned)(own_claim()->machine + (uint64_t)getpid());
  for (double began = clock_now(); error->status == STATUS_OK;) {
    LockFile other;
    if (!find_claim(&other, lock->folder, REMOVE_SKIPPED)) {
      if (try_claim(lock, command, error)) return true;
    } else {
      if (!is_certain(&other)) watch_claim(&watch, &other, lock->folder);
      if ((is_certain(&other) || watch.beats) && clock_now() - began > PATIENCE)
        return refuse(lock->folder, &other.holder, error);
    }
    usleep(LEAST_PAUSE_MICROSECONDS +
           (unsigned)rand_r(&chance) % (MAX_PAUSE_MICROSECONDS - LEAST_PAUSE_MICROSECONDS));
  }
  return false;
}

// Nothing is tidied up, since that would write over the work of the new holder.
static void touch(Lock *lock) {
  if (utimensat(AT_FDCWD, lock->path, NULL, 0) != 0 && (errno == ENOENT || errno == ESTALE)) {
    fprintf(stderr,
            "holon: %s: the folder has been moved or removed, or its lock has passed to another command; "
            "nothing more is written\n",
            lock->folder);
    _exit(STATUS_FAILED);
  }
  lock->touched_at = clock_now();
}

void lock_confirm(void) {
  for (Lock *lock = innermost; lock; lock = lock->outer) touch(lock);
}

void lock_confirm_if_late(void) {
  if (innermost && clock_now() - innermost->touched_at > LEAST_WATCH) lock_confirm();
}

// A thread of its own, since one step or one checkpoint may take longer than the lease.
static void *beat(void *context) {
  Lock *lock = context;
  pthread_mutex_lock(&lock->mutex);
  while (!lock->is_released) {
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_sec += HEARTBEAT;
    if (pthread_cond_timedwait(&lock->released, &lock->mutex, &until) == ETIMEDOUT) touch(lock);
  }
  pthread_mutex_unlock(&lock->mutex);
  return NULL;
}

// Signals are left to the main thread.
static bool start_heartbeat(Lock *lock, Error *error) {
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  lock->touched_at = clock_now();
  int cause = pthread_create(&lock->heartbeat, NULL, beat, lock);
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  return cause == 0 ||
         error_set(error, STATUS_FAILED, "cannot start a thread: %s; check 'ulimit -u'", strerror(cause));
}

static void lock_free(Lock *lock) {
  if (lock->path) unlink(lock->path);
  char *path = lock->folder;
  for (int i = 0; i < lock->folders_made && rmdir(path) == 0; i++) path = dirname(path);
  free(lock->folder);
  free(lock->path);
  free(lock);
}

Lock *lock_take(const char *folder, const char *command, Error *error) {
  lock_confirm();
  Lock *lock = NEW(Lock, 1);
  lock->folder = memory_printf("%s", folder);
  lock->outer = innermost;
  pthread_mutex_init(&lock->mutex, NULL);
  pthread_cond_init(&lock->released, NULL);
  if (wait_for_turn(lock, command, error) && start_heartbeat(lock, error)) return innermost = lock;
  lock_free(lock);
  return NULL;
}

void lock_release(Lock *lock) {
  if (!lock) return;
  innermost = lock->outer;
  pthread_mutex_lock(&lock->mutex);
  lock->is_released = true;
  pthread_cond_signal(&lock->released);
  pthread_mutex_unlock(&lock->mutex);
  pthread_join(lock->heartbeat, NULL);
  lock_free(lock);
}
