import pytest
import throng
from numpy.testing import assert_allclose, assert_array_equal


def test_receiver_has_the_senders_poses_worlds_and_events(crowd, rig):
    sender = throng.Sender(crowd, packet_limit=100, world_transforms=True)
    receiver = throng.Receiver(rig, rig.pose_hash, 9)
    footstep = receiver.event_key("footstep")
    poses = crowd.update(0.6, space="model")
    sender.queue_events()
    packets = sender.write(3)
    assert len(packets) > 1 and max(map(len, packets)) <= 100 and receiver.newest_tick is None
    for packet in reversed(packets):
        with pytest.raises(throng.InvalidError):
            receiver.receive(packet[:-1])
        receiver.receive(packet)
    heard = (receiver.drain_events()["key"] == footstep).sum()
    assert heard == (crowd.events()["key"] == crowd.event_key("footstep")).sum() > 0
    assert_array_equal(receiver.pose(3, space="model"), poses)
    assert_array_equal(receiver.worlds(3), crowd.worlds())
    assert_array_equal(receiver.characters(), crowd.characters())

    crowd.step(0.1)
    receiver.record(crowd, 4)
    assert_allclose(receiver.recipes(3).joints(["head"])[:, 0], poses[:, rig.joints.index("head")], atol=1e-5)
    receiver.forget_before(5)
    assert len(receiver.characters()) == 0 and receiver.rows == 9
    with pytest.raises(throng.MismatchError, match="another rig"):
        throng.Receiver(rig, rig.pose_hash ^ 1, 9)


def test_parameters_are_sent_until_acknowledged(crowd, rig):
    mirror = throng.Crowd(rig)
    local = mirror.spawn(9)[::-1]
    mirror.freeze()
    receiver, sender = throng.ParameterReceiver(mirror, crowd.freeze(), 9), throng.ParameterSender(crowd)
    (lost,) = sender.write(0)
    (packet,) = sender.write(1)
    sender.acknowledge(receiver.receive(packet, local))
    assert_array_equal(mirror.get("speed")[::-1], crowd.get("speed"))
    assert len(lost) == len(packet) and sender.write(2) == []


def test_client_hears_only_what_it_sees(crowd, rig):
    sender, receiver = throng.Sender(crowd), throng.Receiver(rig, rig.pose_hash, 9)
    receiver.event_key("footstep")
    crowd.step(2)
    sender.queue_events()
    for packet in sender.write(0, crowd.characters()[6:8]):
        receiver.receive(packet)
    assert set(receiver.drain_events()["character"]) == set(crowd.characters()[6:8])


def test_reliable_events_arrive_once_within_a_budget(crowd, rig):
    with pytest.raises(throng.UnknownNameError, match="footstep"):
        throng.Sender(crowd, reliable_events=["footsteps"])
    crowd.round_world_transforms(0.001)
    sender = throng.Sender(crowd, world_transforms=True, reliable_events=["footstep"], session=3)
    receiver, capture = throng.Receiver(rig, rig.pose_hash, 9), throng.Capture()
    receiver.event_key("footstep")
    sender.set_priorities(range(9))
    raised = []
    for tick in range(80):
        sender.set_budget(120 if tick < 70 else None)
        crowd.step(0.05 if tick < 50 else 0)
        raised += [tick] * int((crowd.events()["key"] == crowd.event_key("footstep")).sum())
        sender.queue_events()
        capture.take(crowd, tick)
        packets = sender.write_captured(capture, crowd.characters())
        assert tick >= 70 or sum(map(len, packets)) <= 120
        for packet in 2 * packets if tick % 3 else []:
            receiver.receive(packet)
        with pytest.raises(throng.InvalidError):
            sender.receive_acknowledgement(receiver.acknowledgement()[:-1])
        sender.receive_acknowledgement(receiver.acknowledgement())
    (early, events), (late, _) = receiver.drain_due_events(20.5), receiver.drain_due_events(99)
    assert [*early, *late] == raised and len(events) == len(early) > 10 and early[-1] <= 20 < late[0]
    assert_array_equal(receiver.worlds(79), crowd.worlds())


def test_past_stays_right_through_departures_and_teleports(crowd, rig):
    who, sender = crowd.characters(), throng.Sender(crowd, world_transforms=True, departures=True)
    receiver = throng.Receiver(rig, rig.pose_hash, 9, teleport_distance=3)
    receiver.receive(*sender.write(0))
    crowd.teleport([[2, 0, 0, 0]], who[:1])
    crowd.set_worlds([[2, 0, 0, 0], [4, 0, 0, 0]], who[1:3])
    receiver.receive(*sender.write(1, who[:8]))
    assert list(receiver.worlds(0.5)[:3, 0]) == [0, 1, 0]
    assert list(receiver.characters(0.5)) == list(who) and list(receiver.characters()) == list(who[:8])
    assert list(receiver.shown_meshes(1)[:, 0]) == 8 * [True] + [False]


def test_triggers_are_counted_and_expire(crowd, rig):
    mirror = throng.Crowd(rig)
    local = mirror.spawn(9)
    mirror.freeze()
    receiver, jumps = throng.ParameterReceiver(mirror, crowd.freeze(), 9), []
    sender = throng.ParameterSender(crowd, trigger_lifetime=5, session=3)
    sender.set_budget(1000)
    sender.set_priorities([1, 2])
    for tick in range(30):
        crowd.set("jump", tick in (2, 4, 15))
        packets = sender.write(tick)
        for packet in [] if tick in (2, 3, *range(15, 25)) else packets:
            receiver.receive(packet, local)
        sender.receive_acknowledgement(receiver.acknowledgement())
        jumps += [tick] * int(mirror.get("jump")[0])
        crowd.step(0.05)
        mirror.step(0.05)
    assert jumps == [4, 5] and packets == []
