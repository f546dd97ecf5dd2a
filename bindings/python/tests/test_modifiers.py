import numpy as np
import pytest
import throng

TEXT = """(version: 1, extends: "@mannequin", modifiers: [
    Feet, TwoBone(name: "reach", end: "left_hand", target: "goal", weight: "reaching")])"""


@pytest.fixture(scope="module")
def rig():
    return throng.Rig.from_text(TEXT)


def places(crowd, name, space="model"):
    return crowd.pose(space=space)[:, crowd.rig.joints.index(name), :, 3]


def test_hands_reach_their_targets_on_every_back_end(crowd, rig):
    goals = np.linspace([0.1, 1.2, 0.3], [0.4, 1.6, 0.2], 9, dtype=np.float32)
    crowd.set("goal", goals)
    crowd.set("reaching", 1)
    assert rig.parameters["goal"] == "vec3" and np.array_equal(crowd.get("goal"), goals)
    assert np.allclose(places(crowd, "hand_left"), goals, atol=1e-4)
    with pytest.raises(throng.InvalidError, match="not finite"):
        crowd.set("goal", [0, np.nan, 0], crowd.characters())
    poses = crowd.pose()
    throng.set_simd("portable")
    try:
        assert np.array_equal(crowd.pose(), poses)
    finally:
        throng.set_simd("auto")

    crowd.declare("other", "vec3")
    crowd.set_rows("other", [1, 2, 3], [4])
    assert crowd.get("other")[4].tolist() == [1, 2, 3]


def test_inputs_travel_in_recipes(crowd, rig):
    crowd.set("goal", [0.2, 1.3, 0.3])
    crowd.set("reaching", 1)
    copies = throng.Recipes(rig)
    for recipe in crowd.recipes():
        copies.append(recipe)
    assert throng.Input("reach.weight", 1.0) in copies[0] and "reach.target.x" in rig.modifier_inputs
    assert np.array_equal(copies.pose(), crowd.pose())
    with pytest.raises(throng.UnknownNameError, match=r"reach\.weight"):
        copies.append([throng.Input("reach.wieght", 1.0)])


def test_feet_follow_a_grid_or_the_hosts_own_planes(crowd, rig):
    crowd.set("speed", 0, snap=True)
    crowd.step(0)
    flat = places(crowd, "foot_left")
    x = np.linspace(-5, 5, 11)
    grid = throng.HeightGrid(np.tile(2 + 0.3 * x, (3, 1)), origin=(-5, -5), spacing=(1, 5))
    crowd.place_on_ground(grid)
    crowd.follow_ground(grid)
    followed = places(crowd, "foot_left", "world")
    wanted = 2 + 0.3 * flat[:, 0] + flat[:, 1] * np.hypot(1, 0.3)
    assert rig.feet == 2 and np.allclose(followed[:, 1], wanted, atol=1e-4)

    crowd.set_ground([[0, 2.1, 0]] * 2, [[0, 1, 0]] * 2)
    crowd.step(3)
    crowd.seek(0)
    assert np.allclose(places(crowd, "foot_left")[:, 1], flat[:, 1] + 0.1, atol=1e-4)
    with pytest.raises(throng.InvalidError, match="shape"):
        crowd.set_ground(np.zeros((9, 3, 3)), np.zeros((9, 2, 3)))
    with pytest.raises(throng.WrongTypeError, match="HeightGrid"):
        crowd.follow_ground(grid.heights)
    with pytest.raises(throng.InvalidError, match="no `Feet`"):
        throng.Crowd(throng.Rig.mannequin()).set_ground([], [])


def test_level_of_detail_fades_modifiers_out(crowd):
    crowd.set("goal", [0.2, 1.4, 0.3])
    crowd.set("reaching", 1)
    crowd.update(0)
    crowd.set_detail(throng.Detail(modifiers=False))
    heights = []
    for _ in range(4):
        crowd.step(0.1)
        heights.append(places(crowd, "hand_left")[crowd.pose_indices()[0], 1])
    assert 1.4 > heights[0] > heights[1] > heights[2] and heights[3] < 1
