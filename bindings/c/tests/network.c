// The C API's acknowledgements, reliable events, budgets and past, on the built-in character.
#include "check.h"

enum { COUNT = 40, SEEN = 30, MOST_EVENTS = 512 };

static ThrongRig *rig;
static ThrongCrowd *crowd;
static ThrongPackets *packets;
static uint64_t who[COUNT], hash;
static const uint8_t *bytes;
static size_t count, len;

static void reliable_events_of_those_seen_arrive_once(void) {
    ThrongSender *sender;
    ThrongReceiver *receiver;
    ThrongCapture *capture;
    ThrongEvent events[MOST_EVENTS];
    uint32_t own, footstep, ticks[MOST_EVENTS];
    uint64_t there[SEEN];
    uint8_t shown[SEEN];
    float worlds[2][COUNT][4];
    size_t raised = 0, heard = 0;
    OK(sender_new(crowd, 200, 1, &sender));
    OK(receiver_new(rig, hash, COUNT, 8, 1, &receiver));
    OK(capture_new(&capture));
    OK(crowd_event_key(crowd, "footstep", &own));
    OK(receiver_event_key(receiver, "footstep", &footstep));
    FAILS(UNKNOWN_NAME, "footstep", sender_send_reliably(sender, "footsteps"));
    FAILS(LIMIT, "64", sender_set_budget(sender, 1));
    FAILS(INVALID, "priorities[1]", sender_set_priorities(sender, (float[]){1, -1}, 2));
    FAILS(INVALID, "step", crowd_round_world_transforms(crowd, -1));
    OK(crowd_round_world_transforms(crowd, 0.001f));
    OK(sender_set_session(sender, 7));
    OK(sender_send_reliably(sender, "footstep"));
    OK(sender_send_departures(sender, 1));
    OK(sender_set_priorities(sender, (float[]){4, 2}, 2));
    for (uint32_t tick = 0; tick < 80; tick++) {
        size_t budget = tick < 60 ? 300 : 0, spent = 0;
        OK(sender_set_budget(sender, budget));
        if (tick == 77) {
            OK(crowd_teleport(crowd, who, 1, (float[]){2, 0, 0, 0}));
        }
        OK(crowd_step(crowd, tick < 50 ? 0.05 : 0));
        OK(crowd_events(crowd, events, MOST_EVENTS, &count));
        for (size_t index = 0; index < count; index++) {
            raised += events[index].key == own && (uint32_t)events[index].character < SEEN;
        }
        OK(sender_queue_events(sender, crowd));
        OK(capture_take(capture, crowd, tick, who, COUNT));
        OK(sender_write_captured(sender, capture, who, tick < 78 ? SEEN : SEEN - 1, packets, &count));
        for (size_t index = 0; index < count; index++) {
            OK(packets_get(packets, index, &bytes, &len));
            spent += len;
            if (tick >= 60 || (tick + index) % 3 > 0) {
                OK(receiver_receive(receiver, bytes, len));
            }
        }
        ASSERT(budget == 0 || spent <= budget);
        OK(receiver_acknowledgement(receiver, &bytes, &len));
        FAILS(INVALID, "checksum", sender_receive_acknowledgement(sender, bytes, len - 1));
        OK(sender_receive_acknowledgement(sender, bytes, len));
    }
    FAILS(BUFFER_SIZE, "room for 1", receiver_drain_due_events(receiver, 20, ticks, events, 1, &count));
    OK(receiver_drain_due_events(receiver, 20, ticks, events, MOST_EVENTS, &heard));
    ASSERT(heard == count && ticks[0] < ticks[heard - 1] && ticks[heard - 1] <= 20 && events[0].key == footstep);
    OK(receiver_drain_events(receiver, events, MOST_EVENTS, &count));
    ASSERT(raised > 100 && heard + count == raised);

    OK(crowd_worlds(crowd, worlds[0][0], COUNT));
    OK(receiver_worlds(receiver, 77, worlds[1][0], SEEN));
    ASSERT(memcmp(worlds[0], worlds[1], sizeof(float[SEEN][4])) == 0);
    OK(receiver_worlds(receiver, 76.5, worlds[1][0], SEEN));
    ASSERT(worlds[1][0][0] == 0);
    FAILS(INVALID, "above 0", receiver_set_teleport_distance(receiver, 0));
    OK(receiver_characters_at(receiver, 77, there, SEEN));
    ASSERT(there[SEEN - 1] == who[SEEN - 1]);
    OK(receiver_characters(receiver, there, SEEN));
    FAILS(INVALID, "mesh 99", receiver_rows_showing_mesh(receiver, 99, 79, shown, SEEN));
    OK(receiver_rows_showing_mesh(receiver, 0, 79, shown, SEEN));
    ASSERT(there[SEEN - 1] == THRONG_NO_CHARACTER && shown[0] == 1 && shown[SEEN - 1] == 0);
    throng_sender_free(sender), throng_receiver_free(receiver), throng_capture_free(capture);
}

static void parameters_settle_within_a_budget(void) {
    ThrongCrowd *mirror;
    ThrongParameterSender *sender;
    ThrongParameterReceiver *receiver;
    uint64_t schema, local[COUNT];
    uint32_t speed, tick = 0;
    int64_t number;
    float speeds[COUNT];
    OK(crowd_new(rig, 1, &mirror));
    OK(crowd_spawn(mirror, local, COUNT));
    OK(crowd_parameter(mirror, "speed", THRONG_PARAMETER_FLOAT, &speed));
    OK(crowd_freeze(mirror, &schema));
    OK(crowd_freeze(crowd, &schema));
    OK(parameter_sender_new(crowd, 1200, &sender));
    OK(parameter_receiver_new(mirror, schema, COUNT, &receiver));
    OK(parameter_sender_set_session(sender, 7));
    OK(parameter_sender_set_budget(sender, 100));
    OK(parameter_sender_set_priorities(sender, NULL, 0));
    OK(parameter_sender_set_trigger_lifetime(sender, 20));
    for (; tick < 40; tick++) {
        OK(parameter_sender_write(sender, crowd, tick, who, COUNT, packets, &count));
        if (count == 0) break;
        OK(packets_get(packets, 0, &bytes, &len));
        OK(parameter_receiver_receive(receiver, mirror, bytes, len, local, COUNT, &number));
        OK(parameter_receiver_acknowledgement(receiver, &bytes, &len));
        OK(parameter_sender_receive_acknowledgement(sender, bytes, len));
    }
    OK(crowd_get_all_floats(mirror, speed, speeds, COUNT));
    ASSERT(tick > 4 && tick < 40 && speeds[COUNT - 1] == 4);
    throng_crowd_free(mirror), throng_parameter_sender_free(sender), throng_parameter_receiver_free(receiver);
}

int main(void) {
    uint32_t speed;
    OK(rig_mannequin(&rig));
    OK(rig_pose_hash(rig, &hash));
    OK(crowd_new(rig, 1, &crowd));
    OK(crowd_keep_world_transforms(crowd));
    OK(crowd_spawn(crowd, who, COUNT));
    OK(crowd_parameter(crowd, "speed", THRONG_PARAMETER_FLOAT, &speed));
    for (size_t row = 0; row < COUNT; row++) {
        OK(crowd_snap_floats(crowd, speed, &who[row], 1, (float[]){4}, 1));
    }
    OK(packets_new(&packets));
    reliable_events_of_those_seen_arrive_once();
    parameters_settle_within_a_budget();
    throng_packets_free(packets), throng_crowd_free(crowd), throng_rig_free(rig);
}
