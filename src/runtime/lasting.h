// Arenas that outlast a task, so that a later task can go on where it stopped.
#ifndef SCADRISK_RUNTIME_LASTING_H
#define SCADRISK_RUNTIME_LASTING_H

#include "runtime/runtime.h"

// Runs job, then frees the zero-initialised arenas[0..count), however the job ends.
void lasting_guard(Runtime *rt, int count, Runtime *arenas, void (*job)(Runtime *rt, void *data),
                   void *data);

// The task's runtime `local`, but allocating from `arena`. One task may use an arena at a time.
Runtime *lasting_borrow(Runtime *arena, const Runtime *local);

#endif
