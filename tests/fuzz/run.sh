#!/usr/bin/env bash
# Fuzzes one target under ASan and UBSan. Run it as `pixi run fuzz model|tile|character|ktx2 SECONDS [LIBFUZZER OPTIONS]`.
set -euo pipefail
cd "$(dirname "$0")/../.."

target=${1:?name a target: model, tile, character or ktx2}
seconds=${2:?give the seconds to run for}
corpus=build-fuzz/corpus/$target
seeds=build-fuzz/seeds/$target
rm -rf "$seeds"
mkdir -p "$corpus" "$seeds" build-fuzz/findings

cmake --preset fuzz --log-level=WARNING
cmake --build --preset fuzz

# The tests leave a small file of nearly every feature behind.
[[ -d build/test-output/models ]] || build/bin/muster-tests --gtest_brief=1
seed_from_tests() { find build/test-output -type f -size -40k \( "$@" \) -exec cp --backup=numbered -t "$seeds" {} +; }
case $target in
  model)
    seed_from_tests -name '*.glb'
    cp tests/stored/object-table-*.glb "$seeds"
    for kind in town traffic works soldier odd-rig; do build/bin/muster-samples $kind "$seeds/$kind.glb" 2; done
    ;;
  tile)
    seed_from_tests -name '*.?3dm' -o -name '*.cmpt' -o -name '*.json'
    ;;
  ktx2)
    seed_from_tests -name '*.ktx2'
    ;;
  character)
    cp tests/stored/character-*.glb "$seeds"
    for kind in soldier odd-rig; do
      build/bin/muster-samples $kind build-fuzz/$kind.glb 1
      build/bin/muster bake build-fuzz/$kind.glb -o "$seeds/$kind.glb" --fps 1 --quiet
    done
    ;;
esac

# Input may unpack to 512 MiB, and the passes need several times that.
MUSTER_FUZZ_TARGET=$target exec build-fuzz/bin/muster-fuzz -max_total_time="$seconds" -max_len=100000 -timeout=30 \
  -rss_limit_mb=4096 -mutate_depth=2 -print_final_stats=1 \
  -artifact_prefix="build-fuzz/findings/$target-" "${@:3}" "$corpus" "$seeds"
