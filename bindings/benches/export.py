"""Times recording and writing a crowd, and gives the process's peak memory. Run it once for each size."""

import argparse
import resource
import time
from pathlib import Path

import numpy as np
import throng
import throng.usd


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("characters", type=int)
    parser.add_argument("frames", type=int)
    parser.add_argument("output", type=Path, help="a .glb, or a USD file")
    given = parser.parse_args()
    rig = throng.Rig.mannequin()
    crowd, recorder = throng.Crowd(rig, world_transforms=True), throng.Recorder(rig)
    crowd.spawn(given.characters)
    crowd.set("speed", np.linspace(0, 4, given.characters), snap=True)
    start = time.perf_counter()
    for _ in range(given.frames):
        crowd.step(1 / 30)
        recorder.record(crowd)
    if given.output.suffix == ".glb":
        recorder.save_glb(given.output)
    else:
        throng.usd.save(recorder, given.output)
    seconds, peak = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3
    print(f"{given.output.stat().st_size / 1e6:.0f} MB in {seconds:.2f} s, with a peak of {peak:.0f} MB")


if __name__ == "__main__":
    main()
