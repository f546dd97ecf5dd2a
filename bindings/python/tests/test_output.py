import numpy as np
import pytest
import throng
from throng import INSTANCE, NO_POSE, Detail, Format, Socket, Sockets


def square(rows):
    last = np.broadcast_to([0, 0, 0, 1], (*rows.shape[:-2], 1, 4))
    return np.concatenate([rows, last], axis=-2)


def placements(crowd):
    x, y, z, yaw = crowd.worlds().T
    sine, cosine, zero, one = np.sin(yaw), np.cos(yaw), 0 * yaw, 0 * yaw + 1
    rows = [[cosine, zero, sine, x], [zero, one, zero, y], [-sine, zero, cosine, z]]
    return square(np.moveaxis(np.array(rows), -1, 0))[:, None]


@pytest.fixture
def placed(crowd):
    """The nine stand in a line along Z, from 15 to -65, and are in mid stride."""
    crowd.update(0.3)
    crowd.set_worlds([[0, 0, 15 - 10 * row, 0.4 * row] for row in range(9)])
    return crowd


def test_formats_hold_the_same_pose(placed):
    skinning = square(placed.pose())
    columns = placed.pose(space=Format("world_skinning", "matrix4x4"))
    np.testing.assert_allclose(columns.swapaxes(-1, -2), placements(placed) @ skinning, atol=1e-4)
    real, dual = np.moveaxis(placed.pose(space=Format(encoding="dual_quaternion")), -2, 0)
    (vector, w), (dual_vector, dual_w) = ((part[..., :3], part[..., 3:]) for part in (real, dual))
    translation = 2 * (w * dual_vector - dual_w * vector + np.cross(vector, dual_vector))
    np.testing.assert_allclose(translation, skinning[..., :3, 3], atol=1e-5)
    with pytest.raises(throng.InvalidError, match="encoding must be one of"):
        placed.pose(space=Format(encoding="quaternion"))
    with pytest.raises(throng.InvalidError, match="[Ll]ocal"):
        placed.pose(space=Format("local", "matrix4x4"))
    with pytest.raises(throng.InvalidError, match="[Ll]ocal"):
        placed.rig.pose_buffer(1, Format("local", "matrix4x4"))
    with pytest.raises(TypeError, match="name or a Format"):
        placed.pose(space=2)


def test_repeated_skins_can_be_left_out(assets):
    rig, once = throng.Rig.load(assets / "characters/valid-avatar.glb"), Format(repeated_skins=False)
    whole, short = (rig.evaluate(throng.REST, [0.0], space=space)[0] for space in ("skinning", once))
    assert len(whole) == 7 * len(short)
    for mesh, skin in zip(rig.meshes(), rig.mesh_skins, strict=True):
        joints, place = mesh.vertices["joints"][:, 0].astype(int), rig.skin_places(once)[skin]
        assert rig.skin_places()[skin].start == mesh.first_matrix
        moved = short[place.start + joints] @ np.vstack([place.vertex_transform, [0, 0, 0, 1]])
        assert np.allclose(whole[mesh.first_matrix + joints], moved, atol=1e-5)


def test_every_back_end_gives_the_same_bits(placed):
    widest, name = placed.pose(), throng.simd()
    throng.set_simd("portable")
    assert throng.simd() == "portable"
    assert placed.pose().tobytes() == widest.tobytes()
    with pytest.raises(throng.UnknownNameError, match="avx512"):
        throng.set_simd("avx3")
    throng.set_simd("auto")
    assert throng.simd() == name


def test_sockets_follow_their_joints_at_any_detail(rig, placed):
    sockets = Sockets(rig, ["head", Socket("head", translation=[0, 0.5, 0], scale=2)])
    drawn = np.zeros((9, len(sockets), 3, 4), np.float32)
    head = square(placed.pose(space="model", sockets=(sockets, drawn)))[:, rig.joints.index("head")]
    offset = [[2, 0, 0, 0], [0, 2, 0, 0.5], [0, 0, 2, 0], [0, 0, 0, 1]]
    np.testing.assert_allclose(square(drawn), np.stack([head, head @ offset], axis=1), atol=1e-5)
    placed.set_detail(Detail(posing="unseen"))
    assert (placed.sockets(sockets) == drawn).all()
    in_world = placed.sockets(sockets, space="world")
    np.testing.assert_allclose(square(in_world), placements(placed) @ square(drawn), atol=1e-4)
    assert (placed.recipes().sockets(sockets, space="world") == in_world).all()
    with pytest.raises(TypeError, match="not None"):
        placed.pose(sockets=(sockets, None))
    with pytest.raises(throng.UnknownNameError, match=r"sockets\[1\].*head"):
        Sockets(rig, ["head", "haed"])


def test_a_part_names_its_joint(rig, placed):
    names = ["left_hand", "hand_left"]
    for hands in (placed.sockets(Sockets(rig, names)), placed.recipes().joints(names)):
        assert hands.any() and (hands[:, 0] == hands[:, 1]).all()


def test_camera_and_instances_serve_a_renderer(rig, placed):
    levels, hero = [Detail(), Detail(posing="shared"), Detail(posing="unseen")], Detail(priority=9)
    down_z = [[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 0, 1], [0, 0, -1, 0]]
    placed.set_detail(hero, placed.characters()[0])
    placed.set_details_by_camera(
        levels, [30, np.inf], [0, 0, 0], world_to_clip=down_z, radius=1, exception=hero
    )
    instances = np.zeros(placed.instance_count, INSTANCE)
    placed.pose(instances=instances)
    assert placed.written_instances() == [(0, len(instances))]
    by_row = np.sort(instances[instances["scale"] == 1], order="row")
    assert (by_row["pose"] == placed.pose_indices()).all()
    assert list(np.flatnonzero(by_row["pose"] == NO_POSE)) == [1]
    np.testing.assert_allclose(by_row["position"], placed.worlds()[:, :3])
    np.testing.assert_allclose(by_row["sine"], np.sin(placed.worlds()[:, 3]), atol=1e-6)

    receiver, received = throng.Receiver(rig, rig.pose_hash, 9), np.zeros(9, INSTANCE)
    receiver.record(placed, 0)
    receiver.pose(0, instances=received)
    np.testing.assert_allclose(received["position"], by_row["position"], atol=1e-2)
    assert list(received["pose"]) == list(range(9))


def test_a_new_array_of_instances_is_written_whole(placed):
    for _ in range(4):
        instances = np.zeros(placed.instance_count, INSTANCE)
        placed.pose(instances=instances)
        assert instances["scale"].sum() == 9
        del instances
        placed.pose()


@pytest.mark.parametrize(
    ("instances", "words"),
    [
        (np.zeros(63, INSTANCE), "64 or more"),
        (np.zeros((64, 8), np.float32), "INSTANCE"),
        (np.zeros(128, INSTANCE)[::2], "contiguous"),
        (np.zeros(64 * 32 + 1, np.uint8)[1:].view(INSTANCE), "aligned"),
    ],
)
def test_a_wrong_buffer_is_refused_and_nothing_is_written(rig, placed, instances, words):
    out, before = rig.pose_buffer(9), placed.save()
    with pytest.raises(throng.Error, match=words):
        placed.update(0.1, out=out, instances=instances)
    assert not out.any() and not any(instances.tobytes()) and placed.save() == before
