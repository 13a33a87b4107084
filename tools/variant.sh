#!/usr/bin/env bash
# Builds a copy of the checkout with other settings, and runs the tests on it.
# tools/variant.sh <lines of a Makevars file> [pattern of test file names]
# The libraries named in PRELOAD are loaded for the tests only.
set -euo pipefail
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cp -r DESCRIPTION NAMESPACE R src tests tools "$scratch"
cd "$scratch"
printf '%b\n' "$1" >Makevars
mkdir library
R_MAKEVARS_USER=$PWD/Makevars MAKEFLAGS=-j2 R CMD INSTALL --preclean --no-docs --no-test-load \
  -l library . >install.log 2>&1 || { cat install.log; exit 1; }

export R_LIBS=$PWD/library
LD_PRELOAD=${PRELOAD:-} Rscript -e 'cat(R.version.string, "with", La_library(), "\n")' \
  -e 'source("tools/run-tests.R")' "${@:2}"
