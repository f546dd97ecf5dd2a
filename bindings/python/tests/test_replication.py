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
