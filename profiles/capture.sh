#!/usr/bin/env bash
# Captures three workloads with Tracy, and exports their zone statistics.
#
#   profiles/capture.sh [ASSET CLIP,CLIP,CLIP]
#
# It needs tracy-capture and tracy-csvexport 0.14 on the PATH. blend2 uses the asset, if one is given.
set -euo pipefail

blend2=()
if [ $# -gt 0 ]; then blend2=("$(realpath "$1")" --clips "${2:?name three clips}"); fi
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
  TRACY_NO_EXIT=1 target/tracy/release/throng bench --workload "$name" "$@" || { kill $listener; exit 1; }
  wait $listener
  tracy-csvexport "target/tracy/$name.tracy" >"target/tracy/$name.csv"
  mv "target/tracy/$name".{tracy,csv} profiles/
}

capture blend2 "${blend2[@]}" --threads 2 --warm-up 5 --frames 40
capture game --threads 2 --warm-up 30 --frames 20
capture million --threads 2 --warm-up 8 --frames 8
