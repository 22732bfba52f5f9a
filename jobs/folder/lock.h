// The lock on a folder of results, so that one command at a time writes it. The command holds an empty file
// there, whose name identifies it, and touches that every few seconds. flock() would not do: on GPFS and
// BeeGFS other nodes do not see it. Nothing here is collective, and a process is never blocked by its own
// lock.
#pragma once

#include "base/error.h"

typedef struct Lock Lock;

typedef struct {
  char command[16], host[80];
  long process;
} LockHolder;

// Makes the folder if need be. Waits some seconds for a holder that is ending, and up to a minute for one on
// another node that has fallen silent. NULL on failure.
Lock *lock_take(const char *folder, const char *command, Error *error);
// Also removes the folders that were made for it, if they are empty. Accepts NULL. The last one taken goes
// first.
void lock_release(Lock *lock);
// Ends the process if a lock of its own has gone, with its folder or to another command. Call it before a
// file is written by its path, which may by now be in someone else's folder.
void lock_confirm(void);
// The same, but only after a suspension, and so cheap enough for every step.
void lock_confirm_if_late(void);

// These two change nothing. `holder` may be NULL.
bool lock_is_held(const char *folder, LockHolder *holder);
bool lock_check_free(const char *folder, Error *error);
// Removes what holders that have died left behind.
void lock_remove_stale(const char *folder);
