#!/usr/bin/env bash
# Tests the methods for other packages on the current R and the current versions of those packages.
# tools/current.sh [pattern of test file names]
# They come from conda-forge, into a cache that is renewed each month or when the list changes.
set -euo pipefail
packages=(r-{base,broom,car,dials,emmeans,generics,lmtest,mass,matrix,mice,mirai,multcomp}
  r-{parallelly,parsnip,sandwich,survival,testthat,tibble,workflows})
prefix=${XDG_CACHE_HOME:-$HOME/.cache}/scadrisk/current-r
stamp="$(date +%Y-%m) ${packages[*]}"

if [ "$(cat "$prefix/stamp" 2>/dev/null)" != "$stamp" ]; then
  command -v micromamba >/dev/null || { echo "Install micromamba first." >&2; exit 1; }
  rm -rf "$prefix"
  micromamba create --yes --quiet --prefix "$prefix" --override-channels -c conda-forge "${packages[@]}"
  echo "$stamp" >"$prefix/stamp"
fi

# The methods are in R, so the C is built for a quick compilation. No skip is expected.
PATH=$prefix/bin:$PATH R_LIBS_USER=$prefix/lib/R/library EXPECTED_SKIPS='' \
  bash tools/variant.sh 'CFLAGS = -O1 -DSCADRISK_BASELINE' \
  "${1:-fit-(concordance|emmeans|parsnip|survival)|inference-(hypotheses|scores|tidy)|study-cluster}"
