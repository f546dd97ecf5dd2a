"""Times blend2 from Rust, C and Python in one run, and fails unless their checksums agree."""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import throng
import xxhash
from numpy.typing import NDArray

WARM_UP, FRAMES, SEED = 20, 120, 1

Result = tuple[float, str]
"""A frame's median nanoseconds, and the checksum."""


def starts(count: int) -> NDArray[np.float32]:
    """Each character's speed, change and phase, as `throng bench` draws them."""
    hashes = [xxhash.xxh3_64_intdigest(index.to_bytes(8, "little"), SEED) >> 40 for index in range(3 * count)]
    speeds, changes, phases = np.array(hashes, np.float32).reshape(count, 3).T / 2**24
    return np.array([0.01 + 1.98 * speeds, (changes - 0.5) * (1 / 60), phases], np.float32)


def rig_file(asset: Path, clips: list[str]) -> str:
    children = [[at, {"Clip": {"clip": clip}}] for at, clip in enumerate(clips)]
    mixer = {"parameter": "speed", "sync": "Phase", "children": children}
    return json.dumps({"version": 1, "asset": str(asset.resolve()), "graph": {"Mixer1d": mixer}})


def from_rust(program: str, asset: Path, clips: str, count: int) -> Result:
    options = f"--characters {count} --threads 1 --warm-up {WARM_UP} --frames {FRAMES} --seed {SEED} --json"
    report = json.loads(
        subprocess.check_output([program, "bench", asset, "--clips", clips, *options.split()])
    )
    return report["ns_per_character"]["median"] * count, report["checksum"]


def from_c(program: str, rig: Path, count: int) -> Result:
    command = [program, str(rig), str(count), str(WARM_UP), str(FRAMES)]
    output = subprocess.check_output(command, input=starts(count).tobytes())
    return float(np.median(np.frombuffer(output, count=FRAMES))), xxhash.xxh3_64_hexdigest(
        output[8 * FRAMES :]
    )


def spawn(rig: throng.Rig, phases: NDArray[np.float32]) -> throng.Crowd:
    crowd = throng.Crowd(rig, threads=1)
    info = crowd.time_info(crowd.spawn(len(phases))[0])
    assert info is not None
    crowd.seek(phases.astype(float) * info.length)
    return crowd


def change_speeds(crowd: throng.Crowd, speeds: NDArray[np.float32], changes: NDArray[np.float32]) -> None:
    """One frame's writes. A speed turns back at each end of the mixer."""
    ahead = speeds + changes
    changes[(ahead < 0.01) | (ahead > 1.99)] *= -1
    speeds += changes
    crowd.set("speed", speeds)


def from_python(rig: Path, count: int) -> Result:
    speeds, changes, phases = starts(count)
    crowd = spawn(throng.Rig.load(rig), phases)
    poses, took = crowd.rig.pose_buffer(count), []
    for _ in range(WARM_UP + FRAMES):
        start = time.perf_counter_ns()
        change_speeds(crowd, speeds, changes)
        crowd.update(1 / 60, out=poses)
        took.append(time.perf_counter_ns() - start)
    return float(np.median(took[WARM_UP:])), xxhash.xxh3_64_hexdigest(poses.data)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("throng", help="the throng binary")
    parser.add_argument("blend2", help="the binary of blend2.c")
    parser.add_argument("asset", type=Path)
    parser.add_argument("clips", help="three, as A,B,C")
    parser.add_argument("--characters", type=int, default=10_000)
    parser.add_argument("--rounds", type=int, default=15, help="the best median of this many runs counts")
    given = parser.parse_args()
    count = given.characters
    with tempfile.TemporaryDirectory() as folder:
        rig = Path(folder, "blend2.json")
        rig.write_text(rig_file(given.asset, given.clips.split(",")))
        runs = [
            [
                from_rust(given.throng, given.asset, given.clips, count),
                from_c(given.blend2, rig, count),
                from_python(rig, count),
            ]
            for _ in range(given.rounds)
        ]
    best = [min(results) for results in zip(*runs, strict=True)]
    for name, (took, checksum) in zip(["Rust", "C", "Python"], best, strict=True):
        print(f"{name:8}{took / count:7.1f} ns a character  {took / best[0][0]:.2f}x  checksum {checksum}")
    if len({checksum for run in runs for _, checksum in run}) > 1:
        sys.exit("the checksums differ")


if __name__ == "__main__":
    main()
