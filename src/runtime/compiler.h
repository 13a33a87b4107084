// What differs between compilers and processors: how a loop gets its vectors.
#ifndef SCADRISK_RUNTIME_COMPILER_H
#define SCADRISK_RUNTIME_COMPILER_H

// gcc vectorises a choice between two computed values only if nobody traps floating-point
// exceptions (clang's default), and if it has not turned the choice into jumps. No result changes.
// Where eight lanes take several vectors, only peeling their loop keeps its sums in registers.
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC optimize("no-trapping-math", "no-thread-jumps", "peel-loops")
// x87 registers are wider than a double. Round at each assignment, as the standard says, so that a
// value equals its stored copy.
#if __FLT_EVAL_METHOD__ == 2
#pragma GCC optimize("excess-precision=standard")
#endif
#endif

#include <limits.h> // defines __GLIBC__, if that is the C library

// Wider x86-64 vectors, chosen at run time. Not on Windows, where gcc does not align the stack for
// them, nor in x87 arithmetic, nor under -DSCADRISK_BASELINE, which tests what other processors
// run. On arm64 the baseline has the widest vectors there are.
#if defined(__x86_64__) && !defined(_WIN32) && !defined(SCADRISK_BASELINE) &&                      \
    __FLT_EVAL_METHOD__ != 2
#define SCADRISK_X86_TARGETS
#endif

// A VECTORISED function is compiled once per instruction set, and glibc's loader picks the widest.
// The INLINE kernels that it calls are compiled with it. Its name must be unique in the package,
// even if it is static, since clang exports its resolver.
#if !defined(SCADRISK_X86_TARGETS) || !defined(__GLIBC__) || (__clang__ && __clang_major__ < 14)
#define VECTORISED
#elif __GNUC__ >= 12
#define VECTORISED __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#elif defined(__clang__)
#define VECTORISED __attribute__((target_clones("avx512vl", "fma", "default")))
#if __clang_major__ < 18
// These versions name the function `name.ifunc`, where other files do not look. init.c forwards.
#define FORWARD_TO_CLONES(name)                                                                    \
  __asm__(".pushsection .text\n.globl " #name "\n.hidden " #name "\n.type " #name                  \
          ", @function\n" #name ": jmp " #name ".ifunc@PLT\n.popsection")
#endif
#else
#define VECTORISED __attribute__((target_clones("avx2", "default")))
#endif

// gcc inlines nothing else into a clone.
#define INLINE static inline __attribute__((always_inline))

// clang unrolls short loops by itself; asked to, it does so too late to keep arrays in registers.
#ifdef __clang__
#define UNROLL
#else
#define UNROLL _Pragma("GCC unroll 8")
#endif

// The loop's iterations are independent, and its reductions may be reordered. Apple's clang has no
// OpenMP, but a hint of its own for the same.
#define PRAGMA(text) _Pragma(#text)
#if defined(_OPENMP)
#define SIMD PRAGMA(omp simd)
#define SIMD_REDUCE(...) PRAGMA(omp simd reduction(__VA_ARGS__))
#elif defined(__clang__)
#define SIMD PRAGMA(clang loop vectorize(assume_safety))
#define SIMD_REDUCE(...) SIMD
#else
#define SIMD PRAGMA(GCC ivdep)
#define SIMD_REDUCE(...)
#endif

// A loop over blocks, and two kinds of loop over a block's eight lanes. Left to itself, clang
// unrolls the inner loop and vectorises the outer with gathers, which is several times slower.
// Under LANES_THAT_SUM it unrolls and packs the lanes, which keeps sums in registers; that needs a
// proof that stores overlap no loads, so LANES_THAT_STORE vectorises the loop instead.
#ifdef __clang__
#define EACH_BLOCK PRAGMA(clang loop vectorize(disable) unroll(disable))
#define LANES_THAT_SUM
#define LANES_THAT_STORE                                                                           \
  PRAGMA(clang loop vectorize(assume_safety) vectorize_width(8) interleave_count(1) unroll(disable))
#else
#define EACH_BLOCK
#define LANES_THAT_SUM SIMD
#define LANES_THAT_STORE SIMD
#endif

#endif
