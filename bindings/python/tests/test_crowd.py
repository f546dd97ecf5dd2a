import gc
import multiprocessing
import pickle
import sys
import threading

import numpy as np
import pytest
import throng
from numpy.testing import assert_allclose, assert_array_equal
from throng import Detail, EventKind


def test_parameters_of_each_type_go_in_and_come_out(crowd):
    chosen = crowd.characters()[[7, 2]]
    crowd.declare("team", "int")
    crowd.declare("armed", "bool")
    for key, values in [("speed", [3, 1]), ("direction", [[1, 0], [0, -1]]), ("team", [-4, 9])]:
        crowd.set(key, values, chosen)
        assert_array_equal(crowd.get(key)[throng.row(chosen)], values)
    for key in "armed", "jump":
        crowd.set(key, True, int(chosen[0]))
        assert crowd.get(key).dtype == bool and crowd.get(key).nonzero()[0].tolist() == [7]
    crowd.set("direction", (0.5, 1))
    assert_array_equal(crowd.get("direction"), [[0.5, 1]] * 9)
    assert crowd.parameters["team"] == "int" and "team" not in crowd.rig.parameters


def test_rows_take_values_of_each_type(crowd):
    crowd.declare("team", "int")
    rows = np.flatnonzero(np.arange(9) % 5 == 2)[::-1]
    cases = [("speed", [3, 1]), ("direction", [[1, 0], [0, -1]]), ("team", [-4, 9]), ("jump", True)]
    for key, values in cases:
        expected = crowd.get(key)
        expected[rows] = values
        crowd.set_rows(key, values, rows)
        crowd.set_rows(key, expected[:0], [])
        assert_array_equal(crowd.get(key), expected)


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (
            lambda c: c.set("speed", np.zeros(8)),
            ValueError,
            r"float32 of shape \(9,\), not float64 of shape \(8,\)",
        ),
        (
            lambda c: c.set("speed", np.zeros(9, complex)),
            TypeError,
            r"float32 .* not complex128 of shape \(9,\)",
        ),
        (lambda c: c.set("jump", np.ones(9)), TypeError, "bool"),
        (lambda c: c.set("speed", [1, np.nan], c.characters()[:2]), ValueError, "not finite"),
        (lambda c: c.set("speed", 1e300), ValueError, "not finite"),
        (lambda c: c.set("speed", 1, [0, 2**63]), throng.StaleError, None),
        (lambda c: c.set("speed", 1, [-1]), ValueError, "-1"),
        (lambda c: c.set_rows("speed", 1, [0, 9]), throng.StaleError, "row 9"),
        (lambda c: c.set_rows("speed", 1, [0, -1]), ValueError, "-1"),
        (lambda c: c.set_rows("speed", 1, np.ones(9, bool)), TypeError, "uint32"),
        (lambda c: c.set_rows("speed", [1, np.nan], [0, 1]), ValueError, "row 1 is not finite"),
        (lambda c: c.name_output(8), throng.LimitError, "0 to 7"),
        (lambda c: c.despawn(np.ones(9, bool)), TypeError, "uint64"),
        (lambda c: c.set("speeed", 1), throng.UnknownNameError, '"speed"'),
        (lambda c: c.declare("speed", "int"), TypeError, "float, not int"),
        (lambda c: c.update(float("inf")), ValueError, "not finite"),
        (lambda c: c.update(1, space="wrold"), ValueError, "skinning"),
        (
            lambda c: c.update(1, out=np.zeros((9, 53, 3, 4))),
            TypeError,
            r"float32 .* not float64 of shape \(9,",
        ),
        (
            lambda c: c.update(1, out=c.rig.pose_buffer(8)),
            ValueError,
            r"\(9 or more, 53, 3, 4\), not float32",
        ),
        (lambda c: c.update(1, out=c.rig.pose_buffer(18)[::2]), ValueError, "contiguous"),
        (lambda c: c.update(1, out=[]), TypeError, "list"),
        (lambda c: c.seek([0.3] * 8 + [np.inf]), ValueError, "not finite"),
        (lambda c: c.set_worlds([[1, 0, 0, 0]] * 8 + [[np.nan] * 4]), ValueError, "not finite"),
        (lambda c: c.play("jmup"), LookupError, "jump"),
        (lambda c: c.set_detail(Detail(pose_every=0)), ValueError, "pose_every"),
        (lambda c: c.set_budget(seconds=-1), ValueError, "budget"),
        (lambda c: c.spawn(2**40), throng.LimitError, "limit"),
        (lambda c: c.load(c.save()[:-1]), ValueError, "saved crowd"),
    ],
)
def test_refusal_says_why_and_changes_nothing(crowd, call, error, words):
    before = crowd.save()
    with pytest.raises(error, match=words) as caught:
        call(crowd)
    assert isinstance(caught.value, throng.Error) and crowd.save() == before


def test_poses_go_to_out_and_outlive_their_crowd(rig):
    crowd = throng.Crowd(rig)
    assert crowd.update(0.1).shape == (0, 53, 3, 4)
    crowd.spawn(3)
    out = np.full((4, 53, 3, 4), 7, np.float32)
    assert crowd.update(0.1, out=out) is out and (out[3] == 7).all()
    fresh, local = crowd.pose(), crowd.pose(space="local")
    del crowd
    gc.collect()
    assert_array_equal(fresh, out[:3])
    assert_allclose(np.linalg.norm(local[..., 3:7], axis=-1), 1, atol=1e-5)


def test_events_and_root_motion(crowd):
    walker = crowd.characters()[3]
    changed = crowd.watch("speed")
    crowd.set("speed", 1.4, walker, snap=True)
    crowd.set_worlds([5, 0, 0, np.pi / 2], walker)
    crowd.step(0.9)
    events = crowd.events()
    own = events[events["character"] == walker]
    steps = own[own["key"] == crowd.event_key("footstep")]
    assert_allclose(steps["time"], [0, 0.5], atol=1e-5)
    assert (steps["kind"] == EventKind.MARKER).all() and crowd.event_names[changed] == "speed"
    assert own[own["key"] == changed]["kind"].tolist() == [EventKind.CHANGED]
    assert_allclose(crowd.root_motions()[3], [0, 0, 1.26, 0], atol=1e-3)
    assert_allclose(crowd.worlds()[3, :3], [6.26, 0, 0], atol=1e-3)


def test_host_plays_seeks_and_reads_slots(crowd):
    one, other = crowd.characters()[:2]
    crowd.play("jump", one, fade=0.2)
    crowd.play_clip("throw", other)
    crowd.step(0.05)
    assert [round(slot.weight, 4) for slot in crowd.slots(one)] == [0.75, 0.25]
    assert crowd.weight(one, "base/jump") == pytest.approx(0.25) and crowd.slots(other)[-1].state == "throw"
    crowd.seek(0.2, one)
    crowd.sweep(0.3, one)
    assert crowd.time_info(one).position == pytest.approx(0.3) and crowd.time_info(other, "base/jump") is None
    crowd.step(5)
    assert crowd.slots(other)[-1].state == "throw"
    crowd.release(other)
    crowd.step(5)
    assert crowd.slots(other)[-1].state != "throw"


def test_reduced_rates_never_leave_a_new_array_empty(crowd):
    levels = [Detail(pose_every=4), Detail(posing="shared"), Detail(posing="unseen")]
    crowd.set_details_by_distance(levels, [10, 100], [1] * 3 + [50] * 3 + [500] * 3)
    crowd.set_budget(poses=1)
    for _ in range(8):
        poses, indices = crowd.update(0.01, space="model"), crowd.pose_indices()
        assert (indices[6:] == throng.NO_POSE).all()
        assert (poses[indices[:6], crowd.rig.joints.index("head"), 1, 3] > 1.3).all()
        del poses
    out = crowd.pose()
    written = [len(crowd.update(0.01, out=out)) and crowd.stats().posed for _ in range(4)]
    assert sorted(written) == [0, 0, 0, 3]
    crowd.rewrite_poses()
    crowd.pose(out=out)
    assert crowd.written_poses()[0][0] == 0


def test_named_outputs_keep_their_savings(crowd):
    crowd.set_detail(Detail(pose_every=8))
    outs, posed = [crowd.rig.pose_buffer(9) for _ in range(2)], []
    for frame in range(24):
        crowd.name_output(frame % 2)
        crowd.update(0.01, out=outs[frame % 2])
        posed.append(crowd.stats().posed)
    assert sorted(posed[-8:]) == [0] * 6 + [9] * 2


def test_snapshots_saves_and_pickles_replay(crowd):
    gone = crowd.characters()[4]
    crowd.despawn([gone, gone])
    crowd.set("attack", True)
    crowd.step(0.05)
    assert gone not in crowd and len(crowd) == 8 and crowd.rows == 9

    def later(crowd):
        return crowd.update(0.3)[crowd.pose_indices()[throng.row(crowd.characters())]]

    snapshot, saved, pickled = crowd.snapshot(), crowd.save(), pickle.dumps(crowd)
    expected = later(crowd)
    crowd.restore(snapshot)
    assert crowd.snapshot(crowd.characters(), out=snapshot) is snapshot
    assert_array_equal(later(crowd), expected)
    crowd.load(saved)
    assert_array_equal(later(crowd), expected)
    assert_array_equal(later(pickle.loads(pickled)), expected)
    assert throng.row(crowd.load_characters(crowd.save(crowd.characters()[:2]))).tolist() == [4, 9]


def test_other_threads_run_during_a_frame(rig):
    crowd, seen, is_done = throng.Crowd(rig, threads=1), threading.Event(), False
    crowd.spawn(5_000)
    out = rig.pose_buffer(5_000)

    def look():
        # The crowd is borrowed only while a call is at work on it.
        while not is_done:
            try:
                len(crowd)
            except RuntimeError:
                seen.set()

    thread = threading.Thread(target=look)
    thread.start()
    # With `step`, no Python runs within the call, so the GIL has no other chance to pass.
    for _ in range(10_000):
        if not seen.is_set():
            crowd.step(0.01)
    is_done = True
    thread.join()
    assert seen.is_set() and crowd.pose(out=out).any()


@pytest.mark.skipif(sys.platform != "linux", reason="it forks")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_forked_child_gets_threads_of_its_own(rig):
    crowd = throng.Crowd(rig, threads=2)
    crowd.spawn(500)
    poses = crowd.update(0.1)

    def work():
        assert_array_equal(crowd.pose(), poses)
        assert throng.Rig.mannequin().pose_hash == rig.pose_hash

    child = multiprocessing.get_context("fork").Process(target=work)
    child.start()
    child.join(60)
    child.kill()
    assert child.exitcode == 0
