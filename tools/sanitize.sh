#!/usr/bin/env bash
# Runs the tests with the C under AddressSanitizer and UndefinedBehaviorSanitizer (gcc, Linux).
# tools/sanitize.sh [pattern of test file names]
set -euo pipefail
sanitizers='-fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all'

# R itself is not instrumented and frees little at exit, so leaks are left to valgrind.
export ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1
# The sanitizer needs more address space than the test under prlimit allows.
export EXPECTED_SKIPS='mirai|parsnip|prlimit'
PRELOAD="$(gcc -print-file-name=libasan.so) $(gcc -print-file-name=libstdc++.so)" \
  bash tools/variant.sh "CFLAGS = -g -O1 $sanitizers\nLDFLAGS = $sanitizers" "$@"
