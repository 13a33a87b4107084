// The thread policy, and how a failure or an interrupt stops a whole team.
#include "runtime/runtime.h"

#include <math.h>

#ifdef _OPENMP
#include <omp.h>
#include <time.h>
#endif

Status runtime_guard(Runtime *rt, void (*job)(Runtime *rt, void *data), void *data) {
  jmp_buf escape;
  jmp_buf *const outer = rt->escape;
  volatile Status status = STATUS_OK;
  rt->escape = &escape;
  switch (setjmp(escape)) {
  case STATUS_OK:
    job(rt, data);
    break;
  case STATUS_NO_MEMORY:
    status = STATUS_NO_MEMORY;
    break;
  default:
    status = STATUS_INTERRUPTED;
  }
  rt->escape = outer;
  return status;
}

void runtime_fail(const Runtime *rt, Status status) {
  longjmp(*rt->escape, (int)status);
}

void runtime_check(Runtime *rt) {
  rt->work = 0;
  const int stop = rt->stop ? __atomic_load_n(rt->stop, __ATOMIC_RELAXED) : STATUS_OK;
  if (stop != STATUS_OK)
    runtime_fail(rt, (Status)stop);
  if (rt->interrupted && rt->interrupted(rt->context))
    runtime_fail(rt, STATUS_INTERRUPTED);
}

static void run_task(Runtime *rt, Task task, void *data, ptrdiff_t index, int worker) {
  const ArenaMark mark = arena_mark(rt);
  task(rt, data, index, worker);
  arena_release(rt, mark);
  runtime_poll(rt, 1e4);
}

#ifdef _OPENMP
typedef struct {
  Task task;
  void *data;
  ptrdiff_t count, next, finished;
  int stop;
} Team;

static void work_in_team(Runtime *local, void *data) {
  Team *team = data;
  ptrdiff_t index;
  while ((index = __atomic_fetch_add(&team->next, 1, __ATOMIC_RELAXED)) < team->count) {
    run_task(local, team->task, team->data, index, omp_get_thread_num());
    __atomic_fetch_add(&team->finished, 1, __ATOMIC_RELAXED);
  }
  // Only the main thread hears interrupts, so it listens until the others are done. Past a short
  // wait it sleeps, in case they need its core.
  for (long spins = 0;
       local->interrupted && __atomic_load_n(&team->finished, __ATOMIC_RELAXED) < team->count;
       spins++)
    if (spins > 1000000) {
      nanosleep(&(struct timespec){.tv_nsec = 100000}, NULL);
      runtime_check(local);
    }
}

static void run_team(const Runtime *rt, ptrdiff_t count, Task task, void *data) {
  Team team = {.task = task, .data = data, .count = count};
#pragma omp parallel num_threads(count < rt->threads ? (int)count : rt->threads)
  {
    Runtime local = {.threads = 1, .stop = &team.stop, .context = rt->context, .work = rt->work};
    if (omp_get_thread_num() == 0)
      local.interrupted = rt->interrupted;
    const Status status = runtime_guard(&local, work_in_team, &team);
    if (status != STATUS_OK)
      __atomic_store_n(&team.stop, (int)status, __ATOMIC_RELAXED);
    runtime_free(&local);
  }
  if (team.stop != STATUS_OK)
    runtime_fail(rt, (Status)team.stop);
}
#endif

void parallel_for_work(Runtime *rt, double work, ptrdiff_t count, Task task, void *data) {
  const int threads = rt->threads;
  if (threads > 1 && count > 1 && work > 1e6) {
#ifdef _OPENMP
    run_team(rt, count, task, data);
    runtime_check(rt);
    return;
#endif
  }
  rt->threads = 1;
  for (ptrdiff_t index = 0; index < count; index++)
    run_task(rt, task, data, index, 0);
  rt->threads = threads;
}

void parallel_for(Runtime *rt, ptrdiff_t count, Task task, void *data) {
  parallel_for_work(rt, INFINITY, count, task, data);
}
