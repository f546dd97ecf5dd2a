"""Writes a large crowd's joint positions over many frames as .npy chunks, on a Dask cluster.

A chunk is (frames, characters, joints, 3), in the world. Run it again, and it does only the missing chunks.
Workers need throng installed; they return their chunks, so they need no shared disk.
"""

import argparse
import hashlib
import json
import os
import sys
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import asdict, dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import BinaryIO

import numpy as np
import throng
from distributed import Client, LocalCluster, as_completed
from numpy.typing import NDArray
from tqdm import tqdm


@dataclass(frozen=True)
class Job:
    characters: int
    frames: int
    chunk: int
    seed: int


def positions(rig: throng.Rig, job: Job, start: int, count: int) -> NDArray[np.float32]:
    """Those of `count` characters from `start`. Each depends on its own number alone, not on its chunk."""
    draws = np.array([np.random.default_rng([job.seed, start + row]).random(3) for row in range(count)])
    crowd = throng.Crowd(rig, threads=1, world_transforms=True)
    crowd.spawn(count)
    crowd.declare("speed", "float")
    crowd.set("speed", 4 * draws[:, 0], snap=True)
    crowd.set_worlds(100 * draws[:, [1, 0, 2, 0]] * [1, 0, 1, 0])
    crowd.seek(draws[:, 1])
    poses = rig.pose_buffer(count, "model")
    out = np.empty((job.frames, count, len(rig.joints), 3), np.float32)
    for frame in out:
        x, y, z = np.moveaxis(crowd.update(1 / 60, space="model", out=poses)[..., 3], -1, 0)
        worlds = crowd.worlds()[:, None]
        sine, cosine = np.sin(worlds[..., 3]), np.cos(worlds[..., 3])
        frame[:] = np.stack([cosine * x + sine * z, y, cosine * z - sine * x], -1) + worlds[..., :3]
    return out


def write_whole(path: Path, write: Callable[[BinaryIO], object]) -> None:
    draft = path.with_suffix(".partial")
    with draft.open("wb") as file:
        write(file)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)


def claim(folder: Path, rig: throng.Rig, job: Job) -> None:
    """Refuses to mix this job's chunks with another's."""
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / "job.json"
    text = json.dumps({**asdict(job), "rig": hashlib.sha256(rig.to_baked()).hexdigest()})
    if not path.exists() and not any(folder.glob("*.npy")):
        write_whole(path, lambda file: file.write(text.encode()))
    if not path.exists() or path.read_text() != text:
        raise FileExistsError(f"{folder} holds the chunks of another job; choose another folder")


def run(client: Client, rig: throng.Rig, job: Job, folder: Path) -> int:
    """Returns how many chunks were missing."""
    paths = {start: folder / f"{start:09}.npy" for start in range(0, job.characters, job.chunk)}
    missing = [start for start, path in paths.items() if not path.exists()]
    # A task for each chunk would carry a copy of the rig, and a scattered one dies with its worker.
    shared = client.submit(throng.Rig.from_baked, rig.to_baked())
    waiting, running, starts = iter(missing), as_completed(), {}

    def submit(count: int) -> None:
        for start in islice(waiting, count):
            future = client.submit(positions, shared, job, start, min(job.chunk, job.characters - start))
            starts[future.key] = start
            running.add(future)

    # Only a few at a time, so that finished chunks do not pile up in the workers' memory.
    submit(2 * max(1, sum(client.nthreads().values())))
    for future in tqdm(running, total=len(paths), initial=len(paths) - len(missing), unit="chunk"):
        write_whole(paths[starts[future.key]], partial(np.save, arr=future.result()))
        submit(1)
    return len(missing)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rig", type=Path, help="a rig or an asset; by default the built-in character")
    parser.add_argument("--scheduler", help="a cluster's address; by default one is started on loopback")
    for name, default in [("characters", 20_000), ("frames", 60), ("chunk", 1_000), ("seed", 1)]:
        parser.add_argument(f"--{name}", type=int, default=default, help=f"by default {default}")
    given = parser.parse_args()
    job = Job(given.characters, given.frames, given.chunk, given.seed)
    if min(job.characters, job.frames, job.chunk) < 1 or job.seed < 0:
        parser.error("the counts must be above 0, and the seed not below")
    try:
        rig = throng.Rig.load(given.rig) if given.rig else throng.Rig.mannequin()
        claim(given.folder, rig, job)
        with ExitStack() as stack:
            loopback = {"host": "127.0.0.1", "dashboard_address": None}
            ports = {
                "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"},
                "worker_dashboard_address": "127.0.0.1:0",
            }
            cluster = given.scheduler or stack.enter_context(LocalCluster(**loopback, **ports))
            done = run(stack.enter_context(Client(cluster)), rig, job, given.folder)
    except (throng.Error, OSError) as error:
        sys.exit(str(error))
    print(f"wrote {done} chunks to {given.folder}")


if __name__ == "__main__":
    main()
