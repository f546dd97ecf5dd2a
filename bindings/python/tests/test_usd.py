import numpy as np
import pytest
import throng

pytest.importorskip("pxr", reason="install the `usd` extra to test it")

import throng.usd  # noqa: E402
from pxr import Usd, UsdGeom, UsdSkel, UsdUtils, UsdValidation  # noqa: E402

FRAMES = 5


def record(rig):
    """Three characters, and by frame and mesh their vertices in the world."""
    crowd, recorder = throng.Crowd(rig, world_transforms=True), throng.Recorder(rig, 10)
    crowd.spawn(3)
    crowd.set_worlds([[0, 0, 0, 0], [1, 0, 0, 1], [0, 0, 2, -2.5]])
    crowd.seek_phases([0, 0.2, 0.4])
    skinner, curves, wanted = throng.Skinner(rig), np.zeros((3, len(rig.curves)), np.float32), []
    for _ in range(FRAMES):
        poses = crowd.update(0.1, space="world_skinning", curves=curves)
        wanted.append([skinner.skin(mesh, poses, curves)[:, :, 0] for mesh in range(len(rig.mesh_skins))])
        recorder.record(crowd)
    return recorder, wanted


def assert_plays_back(rig, path):
    """USD skins the meshes itself."""
    recorder, wanted = record(rig)
    throng.usd.save(recorder, path)
    stage = Usd.Stage.Open(str(path))
    context = UsdValidation.ValidationContext(UsdValidation.ValidationRegistry().GetOrLoadAllValidators())
    faults = [fault.GetMessage() for fault in context.Validate(stage)]
    # usd-core comes with no definitions of shaders.
    assert [fault for fault in faults if "not found in sdrRegistry" not in fault] == []
    assert UsdUtils.ComputeAllDependencies(str(path))[2] == []
    if path.suffix != ".usda":
        assert path.stat().st_size < throng.usd.estimate(recorder, 3, FRAMES)

    flat = Usd.Stage.Open(stage.Flatten())
    assert UsdSkel.BakeSkinning(flat.Traverse())
    size = np.ptp(np.concatenate([mesh[0] for mesh in wanted[0]]), axis=0).max()
    for character in range(3):
        children = flat.GetPrimAtPath(f"/Crowd/character_{character}").GetChildren()
        meshes = [UsdGeom.Mesh(prim) for prim in children if prim.IsA(UsdGeom.Mesh)]
        for frame, vertices in enumerate(wanted):
            for mesh, own in zip(meshes, vertices, strict=True):
                world = np.array(mesh.ComputeLocalToWorldTransform(frame))
                points = np.array(mesh.GetPointsAttr().Get(frame)) @ world[:3, :3] + world[3, :3]
                assert np.abs(points - own[character]).max() < 1e-3 * size
    return stage


@pytest.mark.parametrize("name", ["a crowd é.usda", "crowd.usdc", "crowd.usd", "crowd.usdz"])
def test_morphs_textures_and_names_are_kept(arm, tmp_path, name):
    stage = assert_plays_back(throng.Rig.from_asset(arm), tmp_path / name)
    mesh = next(prim for prim in stage.Traverse() if prim.IsA(UsdGeom.Mesh))
    assert mesh.GetDisplayName() == 'sleeve "@/<b>'
    assert list(mesh.GetAttribute("primvars:st").Get()[2]) == [0, 0]
    skeleton = stage.GetPrimAtPath("/Crowd/character_0/Skeleton")
    assert list(skeleton.GetCustomDataByKey("jointNames")) == ["shoulder", "el bow/é"]
    assert len(list(tmp_path.rglob("*.png"))) == (0 if name.endswith("z") else 1)


def test_built_in_crowd_plays_back(tmp_path):
    text = '(version: 1, extends: "@mannequin", scale: 0.8, parameters: [(key: "speed", value: Float(3))])'
    assert_plays_back(throng.Rig.from_text(text), tmp_path / "crowd.usdc")


@pytest.mark.parametrize(
    "name", ["gltf/Fox_gltfpack.glb", "gltf/RobotExpressive_quantized.glb", "gltf/AnimatedMorphCube.gltf"]
)
def test_real_files_play_back(assets, tmp_path, name):
    stage = assert_plays_back(throng.Rig.load(assets / name), tmp_path / "crowd.usdz")
    # Blender drops a bind's scale.
    binds = UsdSkel.Skeleton.Get(stage, "/Crowd/character_0/Skeleton").GetBindTransformsAttr().Get()
    np.testing.assert_allclose(np.linalg.det(binds), 1, atol=1e-3)


def test_avatar_of_seven_skins_has_one_skeleton(assets, tmp_path):
    stage = assert_plays_back(
        throng.Rig.mannequin(assets / "characters/valid-avatar.glb"), tmp_path / "a.usdc"
    )
    assert sum(prim.IsA(UsdSkel.Skeleton) for prim in stage.Traverse()) == 3


def test_character_is_seen_only_while_it_is_recorded(crowd, tmp_path):
    recorder = throng.Recorder(throng.Rig.from_baked(crowd.rig.to_baked(meshes=False)))
    for count in 1, 2, 2, 1, 2:
        recorder.record_recipes(crowd.recipes(crowd.characters()[:count]))
    throng.usd.save(recorder, tmp_path / "crowd.usda")
    stage = Usd.Stage.Open(str(tmp_path / "crowd.usda"))
    visitor = UsdGeom.Imageable(stage.GetPrimAtPath("/Crowd/character_1/Skeleton"))
    assert [visitor.ComputeVisibility(frame) != "invisible" for frame in range(5)] == [0, 1, 1, 0, 1]
    sizes = [visitor.ComputeLocalToWorldTransform(time)[1][1] for time in (0, 0.9, 1, 2.9, 3, 4)]
    assert sizes == [0, 0, 1, 1, 0, 1]


def test_failure_leaves_the_old_file_and_nothing_else(arm, tmp_path):
    (recorder, _), path = record(throng.Rig.from_asset(arm)), tmp_path / "crowd.usdc"
    path.write_text("old")
    with pytest.raises(ZeroDivisionError):
        throng.usd.save(recorder, path, progress=lambda *_: 1 / 0)
    with pytest.raises(throng.FileError, match="absent"):
        throng.usd.save(recorder, tmp_path / "absent/crowd.usdc")
    with pytest.raises(throng.InvalidError, match="must end in"):
        throng.usd.save(recorder, tmp_path / "crowd.abc")
    with pytest.raises(throng.InvalidError, match="no character"):
        throng.usd.save(throng.Recorder(recorder.rig), path)
    assert path.read_text() == "old" and list(tmp_path.iterdir()) == [path]
