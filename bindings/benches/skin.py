"""Times skinning on ozz-animation and throng, on one thread, and fails unless their vertices agree."""

import argparse
import subprocess
import sys
import tempfile
import timeit
from pathlib import Path

import numpy as np
import throng
from numpy.typing import NDArray

VERTICES_A_ROUND = 30_000_000
TOLERANCE = 1e-4
"""As a share of the largest position, and of the largest normal."""


def write_for_ozz(path: Path, mesh: throng.Mesh, poses: NDArray[np.float32]) -> NDArray[np.intp]:
    """Returns the order in which ozz has the vertices."""
    counts = (mesh.vertices["weights"] > 0).sum(axis=1)
    parts = [mesh.vertices[counts == count] for count in range(1, 5)]
    with path.open("wb") as file:
        file.write(np.array([*poses.shape[:2], *map(len, parts)], np.uint32).tobytes() + poses.tobytes())
        for count, part in enumerate(parts, 1):
            joints = part["joints"][:, :count] + np.uint16(mesh.first_matrix)
            shape = np.concatenate([part["position"], part["normal"]], axis=1)
            file.write(shape.tobytes() + joints.tobytes() + part["weights"][:, : count - 1].tobytes())
    return np.argsort(counts, kind="stable")


def compare(program: str, rig: throng.Rig, count: int, rounds: int, folder: Path) -> str:
    index, mesh = max(enumerate(rig.meshes()), key=lambda numbered: len(numbered[1].vertices))
    times = np.random.default_rng(1).uniform(0, rig.clip(1).length, count)
    columns = rig.evaluate(1, times, space=throng.Format(encoding="matrix4x4"))
    order = write_for_ozz(folder / "in", mesh, columns)
    skinners = [throng.Skinner(rig, threads=1, unit_normals=unit) for unit in (True, False)]
    poses, vertices = rig.evaluate(1, times), count * len(order)
    out, repeats = skinners[0].skin(index, poses), max(3, VERTICES_A_ROUND // vertices)

    def from_throng(skinner: throng.Skinner) -> float:
        timings = timeit.repeat(lambda: skinner.skin(index, poses, out=out), number=1, repeat=repeats)
        return float(1e9 * np.median(timings) / vertices)

    command = [program, str(folder / "in"), str(folder / "out"), str(repeats)]
    medians = [(float(subprocess.check_output(command)), *map(from_throng, skinners)) for _ in range(rounds)]
    # Like ozz, the last skinner leaves a normal at whatever length it comes to.
    skinned = np.fromfile(folder / "out", np.float32).reshape(out.shape)
    apart = np.abs(skinned - out[:, order]).max(axis=(0, 1, 3)) / np.abs(skinned).max(axis=(0, 1, 3))
    if not apart.max() <= TOLERANCE:
        sys.exit(f"positions and normals differ by {apart}")
    theirs, with_unit, ours = np.min(medians, axis=0)
    influences = (mesh.vertices["weights"] > 0).sum() / len(order)
    sizes = f"{len(order)} vertices of {influences:.1f} influences, {count} poses"
    figures = f"ozz {theirs:.2f} ns a vertex, throng {ours:.2f} ns, {theirs / ours:.2f}x"
    return f"{sizes}: {figures}; with unit normals {with_unit:.2f} ns"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("skin", help="the binary of benches/ozz/skin.cc")
    parser.add_argument("bodies", type=Path, nargs="+", help="humanoids, of which the largest mesh walks")
    parser.add_argument("--poses", type=int, nargs="+", default=[16, 500])
    parser.add_argument("--rounds", type=int, default=7, help="the best median of this many runs counts")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for body in given.bodies:
            rig = throng.Rig.mannequin(body)
            for count in given.poses:
                print(f"{body.name}: {compare(given.skin, rig, count, given.rounds, Path(folder))}")


if __name__ == "__main__":
    main()
