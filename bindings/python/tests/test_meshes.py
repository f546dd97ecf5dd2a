import numpy as np
import pytest
import throng


def test_asset_from_arrays_is_posed_and_skinned(arm):
    rig, curves = throng.Rig.from_asset(arm), np.zeros((2, 1), np.float32)
    poses = rig.evaluate("bend", [0, 1], curves=curves)
    skinned = throng.Skinner(rig).skin(0, poses, curves)
    np.testing.assert_allclose(skinned[:, 2], [[[0, 2, 0], [0, 0, 1]], [[-1, 1, 0.25], [0, 0, 1]]], atol=1e-3)
    assert throng.Skinner(rig).skin(0, poses)[1, 2, 0, 2] == 0
    assert throng.Skinner(rig, unit_normals=False).skin(0, 2 * poses)[0, 0, 1, 2] == 2

    (surface,), (image,) = rig.surfaces(), rig.images()
    assert (surface.alpha, surface.cutoff, surface.colors) == ("cutout", 0.5, None)
    assert surface.texture == throng.Texture(0, ("repeat", "repeat"), False) and surface.uvs[1, 0] == 1
    assert rig.curves[surface.morphs[0].curve] == "swell" and surface.morphs[0].offsets["vertex"] == [2]
    assert (image.media_type, image.width, len(image.data)) == ("image/x-tga", 1, 21)
    assert not throng.Rig.from_baked(rig.to_baked(images=False)).images()
    assert not throng.Rig.from_baked(rig.to_baked(meshes=False)).meshes()


def test_arrays_read_from_a_rig_make_that_rig_again(rig):
    rest, times = rig.evaluate(throng.REST, [0], space="local")[0], np.linspace(0, 1, 61)
    keys, mesh = rig.evaluate("walk", times, space="local"), rig.meshes()[0]
    asset = throng.Asset(rig.joints, rig.parents, translations=rest[:, :3], rotations=rest[:, 3:7])
    asset.add_clip("walk", times, translations=keys[..., :3], rotations=keys[..., 3:7], scales=keys[..., 7:])
    vertices = mesh.vertices
    asset.add_mesh("skin", vertices["position"], mesh.triangles, vertices["weights"], vertices["joints"])
    again = throng.Rig.from_asset(asset)
    got, wanted = (throng.Skinner(one).skin(0, one.evaluate("walk", times[::7])) for one in (again, rig))
    np.testing.assert_allclose(got, wanted, atol=3e-3)
    # It is a body like any other, and takes the built-in graph.
    assert "speed" in throng.Rig.from_asset(asset, '(version: 1, extends: "@mannequin")').parameters


def test_root_alone_can_travel(arm):
    arm.add_clip("slide", [0, 2], root_translations=[[0, 0, 0], [4, 0, 0]])
    elbow = throng.Rig.from_asset(arm).evaluate("slide", [1], space="model")[0, 1, :, 3]
    np.testing.assert_allclose(elbow, [2, 1, 0], atol=1e-5)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"triangles": [[0, 1, 3]]}, "a triangle has a corner"),
        ({"triangles": [[0, 1, -1]]}, "triangles has -1"),
        ({"positions": [[0, 0, np.nan]] * 3}, "`positions` has NaN"),
        ({"weights": [[1, 0], [0, 0], [0, 1]]}, "vertex 1 has no weight"),
        ({"weights": [[1, -1]] * 3}, "vertex 0 has a weight of -1"),
        ({"weights": np.ones((3, 4))}, "weights must be float32 of shape (3, 2)"),
        ({"joints": [[0, 2]] * 3}, "for joint 2"),
        ({"colors": [255, 128, 0, 255]}, "a colour is from 0 to 1"),
        ({"image": b"<html>"}, "`image`: it is not a PNG"),
        ({"morphs": {"smile": np.ones((2, 3))}}, "smile must be float32 of shape (3, 3)"),
        ({"inverse_binds": np.ones((2, 4, 4))}, "(2, 3, 4)"),
    ],
)
def test_bad_mesh_is_refused_and_not_added(arm, change, words):
    arrays = {"positions": np.eye(3), "triangles": [[0, 1, 2]], "weights": np.ones((3, 2))} | change
    with pytest.raises(throng.InvalidError) as refusal:
        arm.add_mesh("hat", **arrays)
    assert words in str(refusal.value)
    rig = throng.Rig.from_asset(arm)
    assert len(rig.meshes()) == 1 and len(rig.skin_joints) == 2


def test_bad_skeletons_and_clips_are_refused(arm):
    with pytest.raises(throng.InvalidError, match='the parent of "a" must come before it'):
        throng.Asset(["a", "b"], np.array([1, -1]))
    with pytest.raises(throng.InvalidError, match='"nod": `rotations` of joint "shoulder": key 0 is a zero'):
        arm.add_clip("nod", [0, 1], rotations=np.zeros((2, 2, 4)))
    with pytest.raises(throng.InvalidError, match="out of order"):
        arm.add_clip("nod", [1, 0], curves={"swell": [0, 1]})
    assert throng.Rig.from_asset(arm).clips == ["bend"]


def test_each_character_chooses_its_meshes():
    text = '(version: 1, asset: "@mannequin", meshes: [Choice(parameter: "top", options: ["shirt", []])])'
    crowd = throng.Crowd(throng.Rig.from_text(text))
    crowd.spawn(3)
    crowd.set("top", [0, 1, 0])
    assert crowd.shown_meshes().tolist() == [[True] * 4, [True, False, True, True], [True] * 4]


def test_recording_is_written_whole_or_not_at_all(crowd, tmp_path):
    recorder, path, told = throng.Recorder(crowd.rig, 20), tmp_path / "crowd.glb", []
    for _ in range(4):
        crowd.step(0.05)
        recorder.record(crowd)
    recorder.record_recipes(crowd.recipes())
    recorder.truncate(3)
    recorder.save_glb(path, progress=lambda *counts: told.append(counts))
    written = path.read_bytes()
    assert told[-1] == (len(written),) * 2 and 0.9 < recorder.estimate_glb(9, 3) / len(written) < 1.1
    loaded = throng.Rig.load(path)
    assert len(loaded.meshes()) == 36 and loaded.clip("crowd").length == pytest.approx(0.1)

    recorder.record(crowd)
    with pytest.raises(ZeroDivisionError):
        recorder.save_glb(path, progress=lambda *_: 1 / 0)
    assert path.read_bytes() == written and list(tmp_path.iterdir()) == [path]
    with pytest.raises(throng.LimitError):
        recorder.estimate_glb(10_000, 10_000)
