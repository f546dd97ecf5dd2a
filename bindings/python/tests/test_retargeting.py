import numpy as np
import pytest
import throng
from numpy.testing import assert_allclose


def forearms(rig, clip):
    parts = rig.find_humanoid()
    places = rig.evaluate([clip] * 9, np.linspace(0, 1, 9), space="model")[..., 3]
    bones = [places[:, parts[f"{side}_hand"]] - places[:, parts[f"{side}_lower_arm"]] for side in ("left", "right")]
    return np.array(bones) / np.linalg.norm(bones, axis=-1, keepdims=True)


def test_rig_text_retargets_and_mirrors(rig):
    other = throng.Rig.from_text("""(
        version: 1, extends: "@mannequin", asset: "@mannequin", import: (scale: 100),
        clips: [(name: "southpaw", file: "@mannequin", import: (), source: "combo", retarget: Humanoid, mirror: true)],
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
