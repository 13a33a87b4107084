// What a computation needs from its caller: memory, threads and a way to be interrupted.
//
// All memory comes from the caller's arena, so nothing is freed piecemeal. Running out of it, or
// an interrupt, leaves the computation at once, and runtime_guard() returns the status.
#ifndef SCADRISK_RUNTIME_RUNTIME_H
#define SCADRISK_RUNTIME_RUNTIME_H

#include "runtime/compiler.h"

#include <stdbool.h>
#include <stddef.h>

typedef enum {
  STATUS_OK,
  STATUS_NO_MEMORY,
  STATUS_INTERRUPTED,
  STATUS_NUMERICAL // a factorisation met a number that is not finite, or did not converge
} Status;

typedef struct ArenaBlock ArenaBlock;
typedef struct Escape Escape;

typedef struct {
  ArenaBlock *block;
  size_t used;
} ArenaMark;

typedef struct {
  bool (*interrupted)(void *context); // called on the main thread only; may be NULL
  void *context;
  int threads;
  // The rest starts as zero.
  ArenaBlock *first;
  ArenaMark top;
  Escape *escape;
  int *stop;    // in a worker: the status shared by its team
  bool in_task; // inside parallel_for(), on however many threads
  double work;
  double progress; // the share of the whole computation that is done, for the caller to show
} Runtime;

Status runtime_guard(Runtime *rt, void (*job)(Runtime *rt, void *data), void *data);
_Noreturn void runtime_fail(const Runtime *rt, Status status);
void runtime_free(Runtime *rt);

// Aligned to 64 bytes; never NULL. Pages of a large block cost nothing until they are touched.
void *arena_reserve(Runtime *rt, size_t count, size_t size);
void *arena_zeroed(Runtime *rt, size_t count, size_t size);
#define RESERVE(rt, type, count) ((type *)arena_reserve(rt, (size_t)(count), sizeof(type)))
#define ALLOCATE(rt, type, count) ((type *)arena_zeroed(rt, (size_t)(count), sizeof(type)))

// arena_release() takes back, for reuse, everything allocated since the mark.
ArenaMark arena_mark(const Runtime *rt);
void arena_release(Runtime *rt, ArenaMark mark);

void runtime_check(Runtime *rt);

// Long loops report their work, in rough floating-point operations, to stay interruptible.
INLINE void runtime_poll(Runtime *rt, double work) {
  rt->work += work;
  if (rt->work > 2e7)
    runtime_check(rt);
}

// Reports that this share of the whole computation is done. Ignored in a task.
INLINE void runtime_progress(Runtime *rt, double share) {
  if (!rt->in_task)
    rt->progress = share;
}

// As many of the `wanted` threads as may be started: no more than there are processors, since
// OpenMP ends the process when it cannot start one.
int runtime_threads(int wanted);

// Runs task(local, data, index) for index in [0, count). `local` has one thread, and its
// allocations last for that task alone. A task calls neither R nor BLAS.
typedef void (*Task)(Runtime *local, void *data, ptrdiff_t index);
void parallel_for(Runtime *rt, ptrdiff_t count, Task task, void *data);

// The same, but on one thread if `work`, in rough operations, would not pay for waking another.
void parallel_for_work(Runtime *rt, double work, ptrdiff_t count, Task task, void *data);

#endif
