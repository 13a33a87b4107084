#include "runtime/runtime.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { ALIGNMENT = 64, SMALLEST_BLOCK = 1 << 16 };

// Under AddressSanitizer each allocation ends at a poisoned gap, as it would with malloc(). It
// also starts with NaNs, so that the tests show a read of what was never written.
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
enum { GAP = ALIGNMENT, MOST_SPOILT = 1 << 20 };
#else
#define ASAN_POISON_MEMORY_REGION(start, size)
#define ASAN_UNPOISON_MEMORY_REGION(start, size)
enum { GAP = 0, MOST_SPOILT = 0 };
#endif

struct ArenaBlock {
  ArenaBlock *next;
  char *bytes;
  size_t capacity;
};

static ArenaBlock *new_block(const Runtime *rt, size_t needed) {
  const size_t capacity = needed > SMALLEST_BLOCK ? needed : SMALLEST_BLOCK;
  ArenaBlock *block = malloc(sizeof(ArenaBlock) + ALIGNMENT + capacity);
  if (!block)
    runtime_fail(rt, STATUS_NO_MEMORY);
  char *start = (char *)(block + 1);
  *block = (ArenaBlock){NULL, start + ALIGNMENT - (uintptr_t)start % ALIGNMENT, capacity};
  return block;
}

static void free_blocks(ArenaBlock *block) {
  while (block) {
    ArenaBlock *next = block->next;
    free(block);
    block = next;
  }
}

void *arena_reserve(Runtime *rt, size_t count, size_t size) {
  if ((double)count * (double)size > (double)(SIZE_MAX / 4))
    runtime_fail(rt, STATUS_NO_MEMORY);
  const size_t needed = (count * size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT + GAP;
  if (!rt->top.block || rt->top.used + needed > rt->top.block->capacity) {
    ArenaBlock **link = rt->top.block ? &rt->top.block->next : &rt->first;
    if (!*link || (*link)->capacity < needed) {
      free_blocks(*link);
      *link = NULL; // new_block() may not return
      *link = new_block(rt, needed);
    }
    rt->top = (ArenaMark){*link, 0};
  }
  char *bytes = rt->top.block->bytes + rt->top.used;
  rt->top.used += needed;
  ASAN_POISON_MEMORY_REGION(bytes, needed);
  ASAN_UNPOISON_MEMORY_REGION(bytes, count * size);
  return memset(bytes, 0xFF, count * size > MOST_SPOILT ? MOST_SPOILT : count * size);
}

void *arena_zeroed(Runtime *rt, size_t count, size_t size) {
  return memset(arena_reserve(rt, count, size), 0, count * size);
}

ArenaMark arena_mark(const Runtime *rt) {
  return rt->top;
}

void arena_release(Runtime *rt, ArenaMark mark) {
  rt->top = mark;
}

void runtime_free(Runtime *rt) {
  free_blocks(rt->first);
  rt->first = NULL;
  rt->top = (ArenaMark){NULL, 0};
}
