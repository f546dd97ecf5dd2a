"""Times blend2 on ozz-animation and throng at the same crowd sizes, and fails unless their matrices agree."""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import throng
from compare import FRAMES, WARM_UP, change_speeds, from_rust, rig_file, spawn
from numpy.typing import NDArray

TOLERANCE = 0.003
"""In metres. Both engines compress their keys."""
REACH = 0.1
"""Matrices are compared by where they take a joint, and points this many metres from it along each axis."""


def from_ozz(program: str, folder: Path, clips: list[str], count: int) -> Any:
    archives = [str(folder / f"{name}.ozz") for name in ["skeleton", *clips]]
    return json.loads(subprocess.check_output([program, *archives, str(count), str(FRAMES)]))


def replay(rig: throng.Rig, samples: list[dict[str, Any]]) -> NDArray[np.float32]:
    """The last skinning matrices of characters that start as ozz's did."""
    speeds, changes, phases = (
        np.array([sample[key] for sample in samples], np.float32)
        for key in ("speed", "speed_change", "phase")
    )
    crowd = spawn(rig, phases)
    for _ in range(WARM_UP + FRAMES):
        change_speeds(crowd, speeds, changes)
        crowd.step(1 / 60)
    return crowd.pose()


def distances(rig: throng.Rig, report: Any) -> NDArray[np.float64]:
    """How far apart the two engines put each point of each joint of each sampled character."""
    names = [bytes(name).decode() for name in report["names"]]
    order = [names.index(rig.joints[joint]) for joint in rig.skin_joints]
    theirs = np.reshape([sample["matrices"] for sample in report["samples"]], (-1, len(names), 3, 4))[
        :, order
    ]
    origins = rig.evaluate(throng.REST, [0.0], space="model")[0, rig.skin_joints, :, 3]
    points = origins[:, :, None] + REACH * np.eye(3, 4)
    difference = theirs - replay(rig, report["samples"])
    return np.asarray(np.linalg.norm(difference[..., :3] @ points + difference[..., 3:], axis=-2))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("throng", help="the throng binary")
    parser.add_argument("blend2", help="the binary of benches/ozz/blend2.cc")
    parser.add_argument("archives", type=Path, help="the folder that gltf2ozz wrote to")
    parser.add_argument("asset", type=Path)
    parser.add_argument("clips", help="three, as A,B,C")
    parser.add_argument("--characters", type=int, nargs="+", default=[500, 10_000])
    parser.add_argument("--rounds", type=int, default=9, help="the best median of this many runs counts")
    given = parser.parse_args()
    clips = given.clips.split(",")

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "blend2.json")
        path.write_text(rig_file(given.asset, clips))
        rig = throng.Rig.load(path)
    apart = distances(rig, from_ozz(given.blend2, given.archives, clips, given.characters[0]))
    print(f"joints are {1e3 * apart.mean():.2f} mm apart on average, and {1e3 * apart.max():.2f} at most")
    if not apart.max() <= TOLERANCE:
        sys.exit(f"the matrices differ by more than {1e3 * TOLERANCE:.0f} mm")

    for count in given.characters:
        rounds = [
            (
                from_ozz(given.blend2, given.archives, clips, count)["ns_per_character"]["median"],
                from_rust(given.throng, given.asset, given.clips, count)[0] / count,
            )
            for _ in range(given.rounds)
        ]
        theirs, ours = np.min(rounds, axis=0)
        print(f"{count:7} characters: ozz {theirs:.0f} ns, throng {ours:.0f} ns, {theirs / ours:.1f}x")


if __name__ == "__main__":
    main()
