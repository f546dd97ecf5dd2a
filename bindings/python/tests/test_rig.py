import pickle

import numpy as np
import pytest
import throng
from numpy.testing import assert_allclose, assert_array_equal
from throng import Apply, Begin, Merge, Sample


def test_rig_tells_what_it_has(rig):
    assert len(rig.joints) == len(rig.skin_joints) == 53 and rig.parents[:2] == [None, 0]
    assert "jump" in rig.layers["base"] and "base/jump" in rig.nodes and "upper_body" in rig.masks
    assert rig.clip("walk")[1:4] == (1.0, False, [("left", 0.0), ("right", 0.5)])
    assert pickle.loads(pickle.dumps(rig)).pose_hash == rig.pose_hash and not rig.warnings


def test_skinned_meshes_lie_within_the_bounds(rig):
    pose = rig.evaluate("run", 0.2)
    (low, high), mesh = rig.bounds(pose)[0], rig.meshes()[0]
    vertices = mesh.vertices[mesh.triangles.ravel()]
    matrices = np.einsum("vj,vjrc->vrc", vertices["weights"], pose[0, mesh.first_matrix + vertices["joints"]])
    points = np.einsum("vrc,vc->vr", matrices[..., :3], vertices["position"]) + matrices[..., 3]
    assert (points >= low - 1e-5).all() and (points <= high + 1e-5).all() and 1.4 < (high - low)[1] < 2


def test_evaluate_takes_names_numbers_and_shared_rows(rig):
    times, numbers = (
        np.random.default_rng(1).random((70, 2)),
        [rig.clips.index("walk"), rig.clips.index("run")],
    )
    blends = rig.evaluate(["walk", "run"], times, [3, 1])
    assert_array_equal(blends, rig.evaluate([numbers] * 70, times, np.tile([3, 1], (70, 1)), threads=1))
    assert_allclose(rig.evaluate(numbers, times, [1, 0]), rig.evaluate("walk", times[:, 0]), atol=1e-6)
    recipes = throng.Recipes(rig)
    recipes.append([Sample("walk", times[69, 0], 3), Sample("run", times[69, 1])])
    assert_array_equal(recipes.pose()[0], blends[69])
    assert rig.evaluate([], []).shape == (0, 53, 3, 4)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (("wlak", 0), "walk"),
        (([0, 99], [0, 0]), r"clips\[1\]: there is no clip 99"),
        ((-1, 0), "-1"),
        ((0.5, 0), "uint32"),
        (([0, 1, 2], [0, 0]), r"shape \(2,\), not int64 of shape \(3,\)"),
        ((0, np.nan), "NaN"),
        ((0, 0, -1), "weight"),
        ((0, np.zeros((1, 1, 1))), "samples"),
    ],
)
def test_evaluate_refuses(rig, arguments, words):
    with pytest.raises(throng.Error, match=words):
        rig.evaluate(*arguments)


def test_recipes_go_out_and_in_again(crowd):
    crowd.set("wave", True)
    poses, copies = crowd.update(0.3, space="model"), throng.Recipes(crowd.rig)
    for tasks in crowd.recipes():
        copies.append(tasks)
    assert copies[-1][-1].mask == "upper_body"
    assert_array_equal(copies.pose(space="model"), poses)
    assert_allclose(copies.joints(["head"])[:, 0], poses[:, crowd.rig.joints.index("head")], atol=1e-5)
    nested = [Sample(throng.REST, 0), Begin(), Sample("run", 0.5), Merge(0.5), Begin(), Apply("blend", 0.25)]
    copies.append(nested)
    assert copies[9] == nested
    with pytest.raises(throng.InvalidError, match="2 poses"):
        copies.append([Begin()])


def test_files_are_named_in_errors(tmp_path):
    with pytest.raises(OSError, match="absent.glb"):
        throng.Rig.load(tmp_path / "absent.glb")
    with pytest.raises(ValueError, match=":2:.*graph"):
        throng.Rig.from_text("(version: 1,\ngrahp: 3)")


def test_real_files_give_poses_and_curves(assets):
    crowd = throng.Crowd(throng.Rig.load(assets / "gltf/Fox.glb"))
    crowd.spawn(2)
    crowd.set("clip", [0, 2])
    poses = crowd.update(0.5)
    assert_allclose(poses[1], crowd.rig.evaluate("Run", 0.5)[0], atol=1e-3)
    assert np.abs(poses[0] - poses[1]).max() > 1

    rig = throng.Rig.from_text('(version: 1, asset: "AnimatedMorphCube.gltf")', assets / "gltf")
    curves = np.zeros((20, len(rig.curves)), np.float32)
    rig.evaluate(0, np.linspace(0, rig.clip(0).length, 20), curves=curves)
    assert (curves.max(axis=0) > 0.8).all() and len(rig.curves) == 2
