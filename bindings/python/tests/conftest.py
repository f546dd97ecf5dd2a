import os
from pathlib import Path

import numpy as np
import pytest
import throng


@pytest.fixture(scope="session")
def rig():
    return throng.Rig.mannequin()


@pytest.fixture
def crowd(rig):
    """Nine characters, whose speeds go up with their rows."""
    crowd = throng.Crowd(rig, world_transforms=True)
    crowd.spawn(9)
    crowd.set("speed", np.linspace(0, 4, 9), snap=True)
    return crowd


@pytest.fixture(scope="session")
def assets():
    if "THRONG_ASSETS" not in os.environ:
        pytest.skip("set THRONG_ASSETS to test on real files")
    return Path(os.environ["THRONG_ASSETS"])


@pytest.fixture
def arm():
    """An arm along Y, whose elbow turns by a quarter about Z in a second while its sleeve swells along Z."""
    asset = throng.Asset(["shoulder", "el bow/é"], [None, 0], translations=[[0, 0, 0], [0, 1, 0]])
    rotations = [[[0, 0, 0, 1], [0, 0, 0, 1]], [[0, 0, 0, 1], [0, 0, 1, 1]]]
    asset.add_clip("bend", [0, 1], rotations=rotations, curves={"swell": [0, 1]})
    red_tga = bytes([0, 0, 2, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 0, 1, 0, 24, 0, 0, 0, 255])
    asset.add_mesh(
        'sleeve "@/<b>',
        [[0, 0, 0], [1, 0, 0], [0, 2, 0]],
        [[0, 1, 2]],
        [[2, 0], [1, 0], [0, 1]],
        uvs=[[0, 0], [1, 0], [0, 1]],
        image=red_tga,
        cutoff=0.5,
        morphs={"swell": [[0, 0, 0], [0, 0, 0], [0, 0, 0.25]]},
    )
    return asset
