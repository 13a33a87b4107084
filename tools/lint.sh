#!/usr/bin/env bash
# The static checks. lintr needs scadrisk installed, to know its functions.
set -euo pipefail
sources=$(find src -name '*.c' | sort)
flags="-std=c11 -Isrc -DR_NO_REMAP -DSTRICT_R_HEADERS $(R CMD config --cppflags | sed 's/-I/-isystem /g')"
warnings='-Wall -Wextra -Wpedantic -Wshadow -Wvla -Wstrict-prototypes -Wcast-qual -Werror'

echo "clang-format"
find src -name '*.[ch]' -exec clang-format --dry-run --Werror {} +

echo "compiler warnings"
for compiler in 'gcc -fopenmp' gcc 'clang -fopenmp' clang; do
  $compiler $flags $warnings -fsyntax-only $sources
done

echo "clang-tidy"
xargs -P2 -I{} clang-tidy --quiet {} -- $flags -fopenmp <<<"$sources" 2>&1 |
  { grep -v 'warnings\? generated' || true; }

echo "structure"
Rscript tools/structure.R

echo "lintr"
Rscript -e 'lints <- lintr::lint_dir(pattern = "[.](R|Rmd)$"); print(lints); quit(status = length(lints) > 0)'
