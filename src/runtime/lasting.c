#include "runtime/lasting.h"

void lasting_guard(Runtime *rt, int count, Runtime *arenas, void (*job)(Runtime *rt, void *data),
                   void *data) {
  const Status status = runtime_guard(rt, job, data);
  for (int k = 0; k < count; k++)
    runtime_free(arenas + k);
  if (status != STATUS_OK)
    runtime_fail(rt, status);
}

Runtime *lasting_borrow(Runtime *arena, const Runtime *local) {
  const Runtime own = *arena;
  *arena = *local;
  arena->first = own.first;
  arena->top = own.top;
  arena->work = own.work;
  return arena;
}
