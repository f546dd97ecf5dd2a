from pathlib import Path

import numpy as np
import pytest
import throng
from numpy.testing import assert_allclose, assert_array_equal
from throng import EventKind

FROZEN = Path(__file__).parents[3] / "tests/frozen"


def crowd_of(fields, count):
    rig = throng.Rig.from_text(f'(version: 1, asset: "figure.gltf", {fields})', FROZEN)
    crowd = throng.Crowd(rig, world_transforms=True)
    crowd.spawn(count)
    return crowd


def test_seeds_give_heights_and_phases():
    fields = """
        parameters: [(key: "height", value: Float(1), random: (0.5, 1.5))], scale: "height",
        graph: Direct(enter: Random, children: [(1, Random(children: [(1, "walk"), (3, "run")]))])"""
    crowd, twin = crowd_of(fields, 64), crowd_of(fields, 64)
    twin.set("@seed", crowd.get("@seed")[::-1])
    records = np.zeros(crowd.instance_count, throng.INSTANCE)
    crowd.update(0.1, instances=records)
    twin.step(0.1)
    assert_array_equal(records["scale"], twin.get("height")[::-1])
    assert_array_equal(crowd.phases(), twin.phases()[::-1])
    assert records["scale"].std() > 0.2 and crowd.phases().std() > 0.2


def test_one_crowd_drives_another():
    mounts = crowd_of('graph: Clip(clip: "run", enter: Random)', 5)
    marked = 'clips: [(name: "walk", tracks: [(markers: [(name: "bounce", time: 0.3)])])]'
    riders = crowd_of(f'{marked}, graph: Clip(clip: "walk", speed: 0)', 5)
    mounts.step(0)
    riders.seek_phases(mounts.phases())
    bounces = 0
    for _ in range(100):
        mounts.step(mounts.rig.clip("run").length / 10)
        riders.sweep_phases(mounts.phases())
        riders.step(0.1)
        bounces += len(riders.events())
    assert bounces == 5 * 10
    assert_allclose(riders.phases(), mounts.phases(), atol=1e-5)
    with pytest.raises(throng.InvalidError, match="from 0 to 1"):
        riders.sweep_phases(2.0)


def test_fade_between_masks_can_be_posed_from_its_recipe():
    fields = """masks: [(name: "arm", subtrees: {"arm": 1})], graph: "walk",
        layers: [(name: "top", node: Machine(
        states: [(name: "a", node: "run", mask: "arm"), (name: "b", node: "side")],
        edges: [(from: "a", to: "b", fade: 1)]))]"""
    crowd = crowd_of(fields, 1)
    poses = crowd.update(0.5)
    recipes = throng.Recipes(crowd.rig)
    recipes.append(crowd.recipes()[0])
    assert throng.Apply("blend_with_next", 0.5, "arm") in recipes[0]
    assert_array_equal(recipes.pose(), poses)


def test_edges_tell_of_themselves(crowd):
    name, one = "base: locomotion -> jump", crowd.characters()[0]
    assert crowd.rig.edges[name] == ["jump", "fade 0.12 s"]
    assert crowd.explain_edges(one)[name] == "jump is not set"
    crowd.watch_edges()
    crowd.set("jump", True, one)
    crowd.step(0.1)
    events = crowd.events()
    assert [crowd.event_names[key] for key in events[events["kind"] == EventKind.EDGE]["key"]] == [name]
