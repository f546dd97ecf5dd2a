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
