// The thread policy, and how a failure or an interrupt stops a whole team.
#define _POSIX_C_SOURCE 200809L // NOLINT: for nanosleep() under strict C11
#include "runtime/runtime.h"
#include "runtime/vector.h"

#include <setjmp.h>

#ifdef _OPENMP
#include <omp.h>
#include <time.h>
#endif

// Waking a thread takes some tens of microseconds: about this many operations.
static const double LEAST_SHARED_WORK = 1e6;

// What a task counts for, however little it reports, so that a loop of tiny ones is polled too.
static const double TASK_WORK = 1e4;

int runtime_threads(int wanted) {
#ifdef _OPENMP
  if (wanted > 1)
    return smaller_int(wanted, smaller_int(omp_get_num_procs(), omp_get_thread_limit()));
#endif
  return smaller_int(wanted, 1);
}

struct Escape {
  jmp_buf jump;
  volatile Status status;
};

Status runtime_guard(Runtime *rt, void (*job)(Runtime *rt, void *data), void *data) {
  Escape escape = {.status = STATUS_OK}, *const outer = rt->escape;
  rt->escape = &escape;
  if (!setjmp(escape.jump))
    job(rt, data);
  rt->escape = outer;
  return escape.status;
}

void runtime_fail(const Runtime *rt, Status status) {
  rt->escape->status = status;
  longjmp(rt->escape->jump, 1);
}

void runtime_check(Runtime *rt) {
  rt->work = 0;
  const int stop = rt->stop ? __atomic_load_n(rt->stop, __ATOMIC_RELAXED) : STATUS_OK;
  if (stop != STATUS_OK)
    runtime_fail(rt, (Status)stop);
  if (rt->interrupted && rt->interrupted(rt->context))
    runtime_fail(rt, STATUS_INTERRUPTED);
}

typedef struct {
  Task task;
  void *data;
  ptrdiff_t count, next, finished;
  int stop;
} Team;

static void run_task(Runtime *rt, Team *team, ptrdiff_t index) {
  const ArenaMark mark = arena_mark(rt);
  team->task(rt, team->data, index);
  arena_release(rt, mark);
  __atomic_fetch_add(&team->finished, 1, __ATOMIC_RELAXED);
  runtime_poll(rt, TASK_WORK);
}

#ifdef _OPENMP
// The main thread spins for about a millisecond, then sleeps in case the others need its core.
enum { MOST_SPINS = 1000000, NAP_NANOSECONDS = 100000 };

static void work_in_team(Runtime *local, void *data) {
  Team *team = data;
  ptrdiff_t index;
  while ((index = __atomic_fetch_add(&team->next, 1, __ATOMIC_RELAXED)) < team->count)
    run_task(local, team, index);
  // Only the main thread hears interrupts, so it listens until the others are done.
  for (ptrdiff_t spins = 0;
       local->interrupted && __atomic_load_n(&team->finished, __ATOMIC_RELAXED) < team->count;
       spins++)
    if (spins > MOST_SPINS) {
      nanosleep(&(struct timespec){.tv_nsec = NAP_NANOSECONDS}, NULL);
      runtime_check(local);
    }
}

static void run_team(Runtime *rt, Team *team) {
#pragma omp parallel num_threads(team->count < rt->threads ? (int)team->count : rt->threads)
  {
    Runtime local = {.threads = 1, .in_task = true, .stop = &team->stop, .work = rt->work};
    if (omp_get_thread_num() == 0) {
      local.interrupted = rt->interrupted;
      local.context = rt->context;
    }
    const Status status = runtime_guard(&local, work_in_team, team);
    // An interrupt is never overwritten: R is waiting to go on with it.
    int none = STATUS_OK;
    if (status == STATUS_INTERRUPTED)
      __atomic_store_n(&team->stop, (int)status, __ATOMIC_RELAXED);
    else
      __atomic_compare_exchange_n(&team->stop, &none, (int)status, false, __ATOMIC_RELAXED,
                                  __ATOMIC_RELAXED);
    runtime_free(&local);
  }
  if (team->stop != STATUS_OK)
    runtime_fail(rt, (Status)team->stop);
  runtime_check(rt);
}
#endif

static void run_alone(Runtime *rt, Team *team) {
  const int threads = rt->threads;
  const bool in_task = rt->in_task;
  rt->threads = 1;
  rt->in_task = true;
  for (ptrdiff_t index = 0; index < team->count; index++)
    run_task(rt, team, index);
  rt->threads = threads;
  rt->in_task = in_task;
}

void parallel_for_work(Runtime *rt, double work, ptrdiff_t count, Task task, void *data) {
  Team team = {.task = task, .data = data, .count = count};
  if (rt->threads > 1 && count > 1 && work > LEAST_SHARED_WORK) {
#ifdef _OPENMP
    run_team(rt, &team);
    return;
#endif
  }
  run_alone(rt, &team);
}

void parallel_for(Runtime *rt, ptrdiff_t count, Task task, void *data) {
  parallel_for_work(rt, INFINITY, count, task, data);
}
