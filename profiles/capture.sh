#!/usr/bin/env bash
# Captures workloads with Tracy, and exports their zone statistics.
#
#   profiles/capture.sh [ASSET CLIP,CLIP,CLIP [RIG]]
#
# It needs tracy-capture and tracy-csvexport 0.14 on the PATH. blend2 uses the asset, if one is given. A rig file is
# captured too, under its own name.
set -euo pipefail

blend2=() rig=
if [ $# -gt 0 ]; then blend2=("$(realpath "$1")" --clips "${2:?name three clips}"); fi
if [ $# -gt 2 ]; then rig=$(realpath "$3"); fi
cd "$(dirname "$0")/.."
for tool in tracy-capture tracy-csvexport; do
  command -v $tool >/dev/null || { echo "$tool is not on the PATH" >&2; exit 1; }
done
cargo build --release --features tracy --target-dir target/tracy

capture() {
  local name=$1
  shift
  tracy-capture -a 127.0.0.1 -f -o "target/tracy/$name.tracy" >/dev/null &
  local listener=$!
  # The program waits for the capture to connect, and at exit until it has everything.
  TRACY_NO_EXIT=1 target/tracy/release/throng bench --threads 2 "$@" || { kill $listener; exit 1; }
  wait $listener
  tracy-csvexport "target/tracy/$name.tracy" >"target/tracy/$name.csv"
  mv "target/tracy/$name".{tracy,csv} profiles/
}

capture blend2 "${blend2[@]}" --workload blend2 --warm-up 5 --frames 20
capture game --workload game --warm-up 30 --frames 10
capture million --workload million --warm-up 8 --frames 8
capture drawn --workload drawn --warm-up 8 --frames 8
if [ -n "$rig" ]; then capture "$(basename "${rig%.*}")" "$rig" --workload rig --warm-up 30 --frames 10; fi
