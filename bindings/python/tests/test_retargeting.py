import numpy as np
import pytest
import throng
from numpy.testing import assert_allclose


def forearms(rig, clip):
    parts = rig.find_humanoid()
    places = rig.evaluate([clip] * 9, np.linspace(0, 1, 9), space="model")[..., 3]
    hands, elbows = ([parts[f"left_{bone}"], parts[f"right_{bone}"]] for bone in ("hand", "lower_arm"))
    bones = (places[:, hands] - places[:, elbows]).swapaxes(0, 1)
    return bones / np.linalg.norm(bones, axis=-1, keepdims=True)


def test_rig_text_retargets_and_mirrors(rig):
    other = throng.Rig.from_text("""(
        version: 1, extends: "@mannequin", asset: "@mannequin", import: (scale: 100),
        clips: [
            (name: "combo", file: "@mannequin", import: (), retarget: Humanoid),
            (name: "southpaw", source: "combo", mirror: true),
        ],
        graph: "southpaw",
    )""")
    assert_allclose(forearms(other, "southpaw"), forearms(rig, "combo")[::-1] * [-1, 1, 1], atol=0.01)
    assert other.joints[other.find_humanoid()["left_toes"]] == "toe_left"


def test_any_humanoid_gets_the_built_in_graph(rig, assets):
    avatar = throng.Rig.mannequin(assets / "characters/valid-avatar.glb")
    assert avatar.parameters == rig.parameters and len(avatar.joints) == 84
    assert_allclose(forearms(avatar, "run"), forearms(rig, "run"), atol=0.01)
    with pytest.raises(throng.InvalidError, match="left_upper_arm"):
        throng.Rig.mannequin(assets / "gltf/Fox.glb")
    with pytest.raises(throng.InvalidError, match="not a humanoid"):
        throng.Rig.load(assets / "gltf/Fox.glb").find_humanoid()
