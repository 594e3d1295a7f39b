#!/usr/bin/env bash
# Checks the format, lint and types of all code. Run it as `pixi run lint`.
set -euo pipefail
cd "$(dirname "$0")/.."

files() { git ls-files -z --cached --others --exclude-standard "$@"; }

files '*.cpp' '*.hpp' | xargs -0 clang-format --dry-run --Werror
files '*.sh' .ci/run | xargs -0 shellcheck
ruff format --check --quiet
ruff check --quiet
mypy --strict --allow-untyped-calls bench tools
npx eslint
npx tsc
# The build's own headers and libraries are in the default environment.
files '*.cpp' | xargs -0 -n 1 -P "$(nproc)" clang-tidy -p build --quiet \
  --extra-arg="-isystem$PWD/.pixi/envs/default/include" --extra-arg=-Wno-unknown-warning-option \
  --extra-arg=-fno-caret-diagnostics
