"""Poses ten thousand characters for a second: hello.py [FILE]"""

import sys

import numpy as np
import throng

rig = throng.Rig.load(sys.argv[1]) if sys.argv[1:] else throng.Rig.mannequin()
crowd = throng.Crowd(rig)
crowd.spawn(10_000)
crowd.declare("speed", "float")
crowd.set("speed", np.linspace(0, 4, 10_000))
poses = rig.pose_buffer(crowd.pose_count)
for _ in range(60):
    crowd.update(1 / 60, out=poses)
print(poses.shape, len(crowd.events()), "events in the last step")

# A batch of poses, with no graph.
blends = rig.evaluate(rig.clips[:1] * 2, times=[[0.1, 0.5], [0.2, 0.6]], weights=[0.7, 0.3], space="model")
print(rig.joints[-1], "is at", blends[0, -1, :, 3])
