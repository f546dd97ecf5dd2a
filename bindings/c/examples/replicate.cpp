// A server's crowd, and a client that runs no graph yet gets the same poses.
#include <throng.h>

#include <iostream>
#include <memory>
#include <stdexcept>
#include <vector>

static void check(ThrongStatus status) {
    if (status != THRONG_STATUS_OK) throw std::runtime_error(throng_error());
}

// Calls a function that makes a handle, and owns the handle.
template <class T, class Make, class... Arguments>
static auto owned(void (*free)(T *), Make make, Arguments... arguments) {
    T *handle;
    check(make(arguments..., &handle));
    return std::unique_ptr<T, void (*)(T *)>(handle, free);
}

int main() try {
    const size_t count = 500;
    auto rig = owned(throng_rig_free, throng_rig_mannequin);
    auto crowd = owned(throng_crowd_free, throng_crowd_new, rig.get(), 2);
    std::vector<uint64_t> characters(count);
    check(throng_crowd_spawn(crowd.get(), characters.data(), count));

    uint32_t speed;
    std::vector<float> speeds(count);
    for (size_t row = 0; row < count; row++) speeds[row] = 4.0f * row / count;
    check(throng_crowd_parameter(crowd.get(), "speed", THRONG_PARAMETER_FLOAT, &speed));
    check(throng_crowd_set_all_floats(crowd.get(), speed, speeds.data(), count));

    uint64_t hash;
    size_t pose_len, sent = 0;
    check(throng_rig_pose_hash(rig.get(), &hash));
    check(throng_rig_pose_len(rig.get(), THRONG_SPACE_SKINNING, &pose_len));
    auto sender = owned(throng_sender_free, throng_sender_new, crowd.get(), 1200, 0);
    auto receiver = owned(throng_receiver_free, throng_receiver_new, rig.get(), hash, count, 4, 1);
    auto packets = owned(throng_packets_free, throng_packets_new);
    std::vector<float> server(count * pose_len), client(count * pose_len);
    auto into = [](std::vector<float> &floats) {
        return ThrongOutput{THRONG_SPACE_SKINNING, floats.data(), floats.size(), nullptr, 0};
    };

    const uint32_t ticks = 20;
    for (uint32_t tick = 0; tick < ticks; tick++) {
        size_t written, len;
        check(throng_crowd_update(crowd.get(), 0.05, into(server)));
        check(throng_sender_write(sender.get(), crowd.get(), tick, characters.data(), count, packets.get(), &written));
        for (size_t index = 0; index < written; index++, sent += len) {
            const uint8_t *bytes;
            check(throng_packets_get(packets.get(), index, &bytes, &len));
            check(throng_receiver_receive(receiver.get(), bytes, len));
        }
        check(throng_receiver_pose(receiver.get(), tick, into(client)));
        if (client != server) throw std::runtime_error("the client's poses are not the server's");
    }
    std::cout << "the same poses from " << sent / (ticks * count) << " bytes a character\n";
} catch (const std::exception &error) {
    std::cerr << error.what() << "\n";
    return 1;
}
