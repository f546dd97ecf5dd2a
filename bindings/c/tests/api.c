// The C API's rigs, crowds and replication, on the built-in character.
#include "check.h"

enum { COUNT = 9, JOINTS = 53, POSE = 12 * JOINTS, FLOATS = COUNT * POSE };

static ThrongRig *rig;
static ThrongCrowd *crowd;
static uint64_t who[COUNT];
static uint32_t speed;
static float first[FLOATS], second[FLOATS];
static size_t count;

static ThrongOutput into(float *joints) { return (ThrongOutput){THRONG_SPACE_MODEL, joints, FLOATS, NULL, 0}; }
static int same(void) { return memcmp(first, second, sizeof first) == 0; }

static uint32_t find(uint32_t list, const char *name) {
    uint32_t number;
    OK(rig_find(rig, list, name, &number));
    return number;
}

static void rig_tells_what_it_has(void) {
    const char *name;
    uint32_t number, skin[JOINTS], combo = find(THRONG_LIST_CLIPS, "combo");
    int32_t parents[JOINTS];
    double length, start, end;
    ThrongMesh mesh;
    OK(rig_count(rig, THRONG_LIST_JOINTS, &number));
    OK(rig_name(rig, THRONG_LIST_CLIPS, combo, &name));
    ASSERT(number == JOINTS && strcmp(name, "combo") == 0 && strchr(throng_version(), '.'));
    OK(rig_parents(rig, parents, JOINTS, &count));
    OK(rig_skin_joints(rig, skin, JOINTS, &count));
    ASSERT(parents[0] == -1 && parents[1] == 0 && skin[5] == 5);
    OK(rig_clip_length(rig, find(THRONG_LIST_CLIPS, "walk"), &length));
    OK(rig_marker(rig, find(THRONG_LIST_CLIPS, "walk"), "right", &start));
    ASSERT(length == 1.0 && start == 0.5);
    OK(rig_region(rig, combo, "hit", &start, &end));
    OK(rig_mesh(rig, 0, &mesh));
    ASSERT(start < end && mesh.indices[mesh.index_count - 1] < mesh.vertex_count && mesh.vertices[0].weights[0] > 0);
    FAILS(UNKNOWN_NAME, "walk", rig_find(rig, THRONG_LIST_CLIPS, "wlak", &number));
    FAILS(INVALID, "list 99", rig_count(rig, 99, &number));

    ThrongRig *other = rig;
    uint64_t hash, other_hash;
    FAILS(IO, "absent.glb", rig_load("absent.glb", &other));
    ASSERT(other == NULL);
    FAILS(INVALID, "version", rig_from_text("()", ".", &other));
    FAILS(BUFFER_SIZE, "room for 0", rig_to_baked(rig, NULL, 0, &count));
    uint8_t *baked = malloc(count);
    OK(rig_to_baked(rig, baked, count, &count));
    FAILS(INVALID, "baked rig", rig_from_baked(baked, count - 1, &other));
    OK(rig_from_baked(baked, count, &other));
    OK(rig_pose_hash(rig, &hash));
    OK(rig_pose_hash(other, &other_hash));
    ASSERT(hash == other_hash);
    throng_rig_free(other);
    free(baked);
}

static void bad_calls_change_nothing(void) {
    float values[COUNT] = {1, NAN}, read[COUNT];
    uint64_t pair[2] = {who[0], who[8]}, handles[COUNT];
    ThrongOutput out = into(first);
    FAILS(INVALID, "`crowd` is null", crowd_step(NULL, 0.1));
    FAILS(INVALID, "`out` is null", crowd_spawn(crowd, NULL, 1));
    FAILS(INVALID, "`joints` is null", crowd_update(crowd, 0.1, into(NULL)));
    FAILS(INVALID, "longer than memory", crowd_despawn(crowd, who, SIZE_MAX));
    FAILS(INVALID, "not aligned", crowd_despawn(crowd, (uint64_t *)((char *)who + 1), 1));
    FAILS(INVALID, "not finite", crowd_update(crowd, NAN, out));
    FAILS(INVALID, "not finite", crowd_set_floats(crowd, speed, who, 2, values, 2));
    FAILS(BUFFER_SIZE, "rows", crowd_set_all_floats(crowd, speed, values, COUNT - 1));
    FAILS(WRONG_TYPE, "float", crowd_set_all_ints(crowd, speed, (int32_t[COUNT]){0}, COUNT));
    FAILS(INVALID, "parameter 99", crowd_set_all_floats(crowd, 99, values, COUNT));
    out.joints_len--;
    FAILS(BUFFER_SIZE, "floats", crowd_update(crowd, 0.1, out));
    out.curves = first + 1, out.curves_len = 1;
    FAILS(INVALID, "overlap", crowd_update(crowd, 0.1, out));
    OK(crowd_despawn(crowd, (uint64_t[]){who[8], who[8]}, 2));
    FAILS(STALE, "", crowd_despawn(crowd, pair, 2));
    FAILS(STALE, "", crowd_set_floats(crowd, speed, pair, 2, (float[]){1, 1}, 2));
    OK(crowd_get_all_floats(crowd, speed, read, COUNT));
    OK(crowd_characters(crowd, handles, COUNT));
    ASSERT(read[0] == 0 && handles[0] == who[0] && handles[8] == THRONG_NO_CHARACTER);
}

static void parameters_drive_events_and_travel(void) {
    uint32_t jump, footstep, changed, kind, seen = 0;
    int32_t ints[COUNT] = {0};
    float motions[COUNT][4], worlds[COUNT][4];
    ThrongEvent events[64];
    ThrongStats stats;
    char name[9];
    OK(crowd_parameter(crowd, "jump", THRONG_PARAMETER_TRIGGER, &jump));
    OK(crowd_parameter_type(crowd, jump, &kind));
    ASSERT(kind == THRONG_PARAMETER_TRIGGER && jump == find(THRONG_LIST_PARAMETERS, "jump"));
    OK(crowd_set_all_ints(crowd, jump, ints, COUNT));
    OK(crowd_set_ints(crowd, jump, &who[2], 1, (int32_t[]){7}, 1));
    OK(crowd_get_all_ints(crowd, jump, ints, COUNT));
    ASSERT(ints[1] == 0 && ints[2] == 1);
    float speeds[COUNT];
    OK(crowd_set_rows_floats(crowd, speed, (uint32_t[]){4, 3}, 2, (float[]){0.5f, 0.25f}, 2));
    FAILS(STALE, "row 99", crowd_set_rows_floats(crowd, speed, (uint32_t[]){4, 99}, 2, (float[]){1, 1}, 2));
    OK(crowd_get_all_floats(crowd, speed, speeds, COUNT));
    ASSERT(speeds[3] == 0.25f && speeds[4] == 0.5f);
    OK(crowd_set_rows_ints(crowd, jump, (uint32_t[]){1}, 1, (int32_t[]){1}, 1));
    OK(crowd_get_all_ints(crowd, jump, ints, COUNT));
    ASSERT(ints[0] == 0 && ints[1] == 1);
    OK(crowd_event_key(crowd, "footstep", &footstep));
    OK(crowd_event_name(crowd, footstep, name, sizeof name, &count));
    OK(crowd_watch(crowd, speed, &changed));
    OK(crowd_keep_world_transforms(crowd));
    OK(crowd_set_worlds(crowd, &who[8], 1, (float[]){5, 0, 0, 0}));
    OK(crowd_snap_floats(crowd, speed, &who[8], 1, (float[]){1.4f}, 1));
    OK(crowd_step(crowd, 1.0));
    OK(crowd_events(crowd, events, 64, &count));
    for (ThrongEvent *event = events; event < events + count; event++) {
        if (event->character == who[8] && event->key == footstep && event->kind == THRONG_EVENT_MARKER) seen |= 1;
        if (event->character == who[8] && event->key == changed && event->kind == THRONG_EVENT_CHANGED) seen |= 2;
    }
    OK(crowd_root_motions(crowd, motions[0], COUNT));
    OK(crowd_worlds(crowd, worlds[0], COUNT));
    OK(crowd_stats(crowd, &stats));
    ASSERT(seen == 3 && strcmp(name, "footstep") == 0 && stats.stepped == COUNT && stats.posed == 0);
    ASSERT(fabs(motions[8][2] - 1.4) < 1e-3 && fabs(worlds[8][0] - 5) < 1e-3 && worlds[8][2] == motions[8][2]);
}

static void host_plays_and_seeks(void) {
    uint32_t jump = find(THRONG_LIST_STATES, "base/jump");
    ThrongSlot slots[8];
    ThrongTimeInfo time;
    float weight;
    OK(crowd_play(crowd, who, 1, jump, 0.2, THRONG_FADE_LINEAR));
    OK(crowd_play_clip(crowd, &who[1], 1, 0, find(THRONG_LIST_CLIPS, "throw"), 0, THRONG_FADE_SMOOTH));
    OK(crowd_step(crowd, 0.05));
    OK(crowd_slots(crowd, who[0], 0, slots, 8, &count));
    OK(crowd_weight(crowd, who[0], find(THRONG_LIST_NODES, "base/jump"), &weight));
    ASSERT(count == 2 && slots[1].state == jump && fabs(weight - 0.25) < 1e-4 && slots[1].weight == weight);
    OK(crowd_seek(crowd, who, 1, 0, (double[]){0.2}));
    OK(crowd_sweep(crowd, who, 1, 0, (double[]){0.3}));
    OK(crowd_release(crowd, who, COUNT));
    FAILS(INVALID, "not playing", crowd_seek(crowd, who, 3, find(THRONG_LIST_NODES, "base/jump"), (double[3]){0}));
    OK(crowd_time_info(crowd, who[0], 0, &time));
    OK(crowd_slots(crowd, who[1], 0, slots, 8, &count));
    ASSERT(time.playing && fabs(time.position - 0.3) < 1e-6 && slots[count - 1].state == THRONG_NO_STATE);
}

static void detail_changes_what_is_posed(void) {
    uint32_t indices[COUNT];
    ThrongSizes sizes;
    ThrongRange written[4];
    ThrongDetail levels[] = {{0}, {.posing = THRONG_POSING_UNSEEN}};
    OK(crowd_set_details_by_distance(crowd, levels, 2, (float[]){10}, 0.1f, (float[COUNT]){50}, COUNT));
    OK(crowd_set_detail(crowd, &who[1], 1, levels[1]));
    FAILS(INVALID, "mask 7", crowd_set_detail(crowd, who, 1, (ThrongDetail){.mask = 7, .has_mask = 1}));
    FAILS(INVALID, "budget", crowd_set_time_budget(crowd, -1));
    OK(crowd_set_pose_budget(crowd, 1));
    OK(crowd_rewrite_poses(crowd));
    OK(crowd_pose(crowd, into(first)));
    OK(crowd_sizes(crowd, &sizes));
    OK(crowd_pose_indices(crowd, indices, COUNT));
    OK(crowd_written_poses(crowd, written, 4, &count));
    ASSERT(sizes.poses == COUNT - 2 && indices[0] == THRONG_NO_POSE && indices[2] < sizes.poses);
    ASSERT(count == 1 && written[0].start == 0 && written[0].end == sizes.poses);
    OK(crowd_name_output(crowd, 1));
    FAILS(LIMIT, "0 to 7", crowd_name_output(crowd, 8));
}

static void recipes_give_the_crowds_poses(void) {
    ThrongRecipes *recipes, *copies;
    ThrongEvaluator *evaluator;
    ThrongJointSet *set;
    ThrongTask tasks[32];
    uint32_t head = find(THRONG_LIST_JOINTS, "head"), walk = find(THRONG_LIST_CLIPS, "walk"), wave;
    float heads[COUNT][12], box[6];
    OK(recipes_new(rig, &recipes));
    OK(recipes_new(rig, &copies));
    OK(evaluator_new(rig, 1, &evaluator));
    OK(joint_set_new(rig, &head, 1, &set));
    OK(crowd_parameter(crowd, "wave", THRONG_PARAMETER_TRIGGER, &wave));
    OK(crowd_set_ints(crowd, wave, who, 1, (int32_t[]){1}, 1));
    OK(crowd_update(crowd, 0.3, into(first)));
    OK(crowd_write_recipes(crowd, who, COUNT, recipes));
    for (size_t index = 0; index < COUNT; index++) {
        OK(recipes_get(recipes, index, tasks, 32, &count));
        ASSERT(index > 0 || (tasks[count - 1].kind == THRONG_TASK_BLEND && tasks[count - 1].has_mask));
        OK(recipes_push(copies, tasks, count));
    }
    OK(evaluator_evaluate(evaluator, copies, into(second)));
    OK(evaluator_joints(evaluator, copies, set, heads[0], 12 * COUNT));
    ASSERT(same() && fabs(heads[8][7] - first[8 * POSE + 12 * head + 7]) < 1e-5);

    OK(recipes_clear(recipes));
    FAILS(INVALID, "kind of task 9", recipes_push(recipes, &(ThrongTask){.kind = 9}, 1));
    OK(recipes_push(recipes, &(ThrongTask){.clip = walk, .time = 0.3f, .weight = 1}, 1));
    OK(recipes_count(recipes, &count));
    OK(evaluator_evaluate(evaluator, recipes, into(first)));
    OK(evaluator_blend(evaluator, &walk, (float[]){0.3f}, (float[]){1}, 1, 1, into(second)));
    ASSERT(count == 1 && same());
    ThrongOutput skinning = {THRONG_SPACE_SKINNING, first, POSE, NULL, 0};
    OK(evaluator_blend(evaluator, (uint32_t[]){THRONG_REST}, (float[]){0}, (float[]){1}, 1, 1, skinning));
    OK(rig_bounds(rig, first, POSE, box, 1));
    ASSERT(fabs(box[1]) < 0.05 && fabs(box[4] - 1.8) < 0.05);
    throng_recipes_free(recipes), throng_recipes_free(copies), throng_evaluator_free(evaluator);
    throng_joint_set_free(set);
}

static void snapshots_and_saves_replay(void) {
    ThrongSnapshot *snapshot;
    ThrongSizes sizes;
    uint8_t saved[8192];
    uint64_t more[2];
    size_t len;
    OK(snapshot_new(&snapshot));
    FAILS(STALE, "snapshot", crowd_restore(crowd, snapshot));
    OK(crowd_snapshot(crowd, snapshot));
    OK(crowd_save(crowd, saved, sizeof saved, &len));
    OK(crowd_update(crowd, 0.3, into(first)));
    OK(crowd_restore(crowd, snapshot));
    OK(crowd_update(crowd, 0.3, into(second)));
    ASSERT(same());
    OK(crowd_load(crowd, saved, len));
    OK(crowd_snapshot_characters(crowd, who, COUNT, snapshot));
    OK(crowd_step(crowd, 0.1));
    OK(crowd_restore(crowd, snapshot));
    OK(crowd_update(crowd, 0.3, into(second)));
    ASSERT(same());
    OK(crowd_save_characters(crowd, who, 2, saved, sizeof saved, &len));
    FAILS(BUFFER_SIZE, "2 items", crowd_load_characters(crowd, saved, len, more, 1, &count));
    OK(crowd_load_characters(crowd, saved, len, more, 2, &count));
    OK(crowd_sizes(crowd, &sizes));
    ASSERT(sizes.characters == COUNT + 2 && (uint32_t)more[1] == COUNT + 1);
    throng_snapshot_free(snapshot);
}

static void packets_carry_poses_worlds_and_events(void) {
    ThrongSender *sender;
    ThrongReceiver *receiver;
    ThrongPackets *packets;
    ThrongRecipes *recipes;
    ThrongEvent events[64];
    const uint8_t *bytes;
    uint64_t hash, handles[COUNT];
    uint32_t footstep;
    int64_t newest;
    size_t len;
    float worlds[COUNT][4];
    OK(rig_pose_hash(rig, &hash));
    FAILS(MISMATCH, "another rig", receiver_new(rig, hash + 1, COUNT, 4, 1, &receiver));
    OK(receiver_new(rig, hash, COUNT, 4, 1, &receiver));
    OK(receiver_event_key(receiver, "footstep", &footstep));
    OK(crowd_keep_world_transforms(crowd));
    OK(sender_new(crowd, 1200, 1, &sender));
    OK(packets_new(&packets));
    OK(recipes_new(rig, &recipes));
    OK(crowd_update(crowd, 0.6, into(first)));
    OK(sender_queue_events(sender, crowd));
    OK(sender_write(sender, crowd, 5, who, COUNT, packets, &count));
    FAILS(INVALID, "packet 1", packets_get(packets, count, &bytes, &len));
    OK(packets_get(packets, 0, &bytes, &len));
    FAILS(INVALID, "", receiver_receive(receiver, bytes, len - 1));
    OK(receiver_receive(receiver, bytes, len));
    FAILS(BUFFER_SIZE, "room for 0", receiver_drain_events(receiver, NULL, 0, &count));
    OK(receiver_drain_events(receiver, events, 64, &count));
    ASSERT(count > 0 && events[0].key == footstep);
    OK(receiver_pose(receiver, 5, into(second)));
    OK(receiver_worlds(receiver, 5, worlds[0], COUNT));
    OK(receiver_write_recipes(receiver, who, 2, 5, recipes));
    OK(receiver_record(receiver, crowd, 6));
    OK(receiver_newest_tick(receiver, &newest));
    OK(receiver_rows(receiver, &count));
    ASSERT(same() && worlds[8][2] > 0.5 && newest == 6 && count == COUNT);
    OK(receiver_forget_before(receiver, 7));
    OK(receiver_characters(receiver, handles, COUNT));
    ASSERT(handles[0] == THRONG_NO_CHARACTER);
    throng_sender_free(sender), throng_receiver_free(receiver), throng_packets_free(packets);
    throng_recipes_free(recipes);
}

static void packets_carry_parameters(void) {
    ThrongCrowd *mirror;
    ThrongParameterSender *sender;
    ThrongParameterReceiver *receiver;
    ThrongPackets *packets;
    const uint8_t *bytes;
    uint64_t hash, local[COUNT];
    int64_t number;
    size_t len;
    float read[COUNT];
    OK(crowd_new(rig, 1, &mirror));
    OK(crowd_spawn(mirror, local, COUNT));
    OK(crowd_freeze(mirror, &hash));
    OK(crowd_freeze(crowd, &hash));
    OK(parameter_sender_new(crowd, 1200, &sender));
    OK(parameter_receiver_new(mirror, hash, COUNT, &receiver));
    OK(packets_new(&packets));
    OK(parameter_sender_write(sender, crowd, 0, who, COUNT, packets, &count));
    OK(packets_get(packets, 0, &bytes, &len));
    OK(parameter_receiver_receive(receiver, mirror, bytes, len, local, COUNT, &number));
    OK(parameter_sender_acknowledge(sender, (uint32_t)number));
    OK(parameter_sender_write(sender, crowd, 1, who, COUNT, packets, &count));
    OK(crowd_get_all_floats(mirror, speed, read, COUNT));
    ASSERT(read[8] == 4 && count == 0);
    throng_crowd_free(mirror), throng_packets_free(packets);
    throng_parameter_sender_free(sender), throng_parameter_receiver_free(receiver);
}

static void formats_hold_the_same_pose(void) {
    static float columns[COUNT][JOINTS][16];
    size_t len;
    uint32_t skin, space = THRONG_SPACE_WORLD | THRONG_AS_MATRIX_4X4;
    ThrongOutput out = {space, &columns[0][0][0], COUNT * JOINTS * 16, NULL, 0};
    FAILS(INVALID, "world transforms", crowd_pose(crowd, out));
    OK(crowd_keep_world_transforms(crowd));
    OK(crowd_update(crowd, 0.3, into(first)));
    OK(crowd_set_worlds(crowd, &who[4], 1, (float[]){10, 0, 0, 0}));
    OK(crowd_pose(crowd, out));
    const float *rows = first + 4 * POSE + 12 * 5, *moved = columns[4][5];
    ASSERT(fabsf(moved[12] - rows[3] - 10) < 1e-5f && fabsf(moved[4] - rows[1]) < 1e-6f && moved[15] == 1);
    OK(rig_pose_len(rig, THRONG_SPACE_SKINNING | THRONG_AS_DUAL_QUATERNION | THRONG_WITHOUT_REPEATED_SKINS, &len));
    ThrongSkinPlace place;
    OK(rig_skin_places(rig, THRONG_SPACE_SKINNING | THRONG_WITHOUT_REPEATED_SKINS, &place, 1, &count));
    OK(rig_mesh_skin(rig, 0, &skin));
    ASSERT(len == 8 * JOINTS && place.start == 0 && place.vertex_transform[5] == 1 && count == 1 && skin == 0);
    FAILS(INVALID, "more than one", rig_pose_len(rig, space | THRONG_AS_DUAL_QUATERNION, &len));

    ThrongCrowd *narrow;
    uint64_t others[COUNT];
    FAILS(UNKNOWN_NAME, "avx512", set_simd("avx3"));
    OK(set_simd("portable"));
    ASSERT(strcmp(throng_simd(), "portable") == 0);
    OK(crowd_new(rig, 1, &narrow));
    OK(set_simd("auto"));
    OK(crowd_spawn(narrow, others, COUNT));
    OK(crowd_snap_floats(narrow, speed, &others[4], 1, (float[]){2}, 1));
    OK(crowd_update(narrow, 0.3, into(second)));
    ASSERT(memcmp(first + 4 * POSE, second + 4 * POSE, POSE * sizeof(float)) == 0);
    throng_crowd_free(narrow);
}

static void sockets_follow_their_joints(void) {
    ThrongJointSet *set;
    ThrongRecipes *recipes;
    ThrongEvaluator *evaluator;
    float drawn[COUNT][12], exact[COUNT][12], offset[10] = {0, 0.5f, 0, 0, 0, 0, 1, 1, 1, 1};
    FAILS(UNKNOWN_NAME, "head", socket_set_new(rig, (const char *[]){"haed"}, offset, 1, &set));
    OK(socket_set_new(rig, (const char *[]){"left_hand"}, offset, 1, &set));
    ThrongOutputs out = {sizeof out, into(first), NULL, drawn[0], 12 * COUNT, NULL, 0};
    FAILS(INVALID, "`socket_set` is null", crowd_update_into(crowd, 0.3, &out));
    out.socket_set = set;
    OK(crowd_update_into(crowd, 0.3, &out));
    const float *hand = first + 7 * POSE + 12 * find(THRONG_LIST_JOINTS, "hand_left");
    ASSERT(fabsf(drawn[7][7] - hand[7] - 0.5f * hand[5]) < 1e-5f);
    OK(crowd_set_detail(crowd, who, COUNT, (ThrongDetail){.posing = THRONG_POSING_UNSEEN}));
    FAILS(BUFFER_SIZE, "floats", crowd_sockets(crowd, set, THRONG_SPACE_MODEL, exact[0], 12 * COUNT - 1));
    OK(crowd_sockets(crowd, set, THRONG_SPACE_MODEL, exact[0], 12 * COUNT));
    ASSERT(memcmp(drawn, exact, sizeof exact) == 0);
    OK(recipes_new(rig, &recipes));
    OK(evaluator_new(rig, 1, &evaluator));
    OK(crowd_write_recipes(crowd, &who[7], 1, recipes));
    OK(evaluator_sockets(evaluator, recipes, set, THRONG_SPACE_MODEL, exact[0], 12));
    ASSERT(memcmp(drawn[7], exact[0], sizeof exact[0]) == 0);
    throng_recipes_free(recipes), throng_evaluator_free(evaluator), throng_joint_set_free(set);
}

static void camera_and_instances_serve_a_renderer(void) {
    static ThrongInstance records[4 * 64], untouched[4 * 64];
    ThrongDetail levels[] = {{0}, {.pose_every = 2}, {.posing = THRONG_POSING_UNSEEN}}, hero = {.priority = 9};
    // It looks along -Z, and sees 45 degrees to each side.
    float boundaries[] = {35, INFINITY}, view[16] = {1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, -1, 0, 0, 1, 0};
    ThrongCamera camera = {sizeof camera, {0, 0, 0}, 0.1f, levels, 3, boundaries, &hero, view, 1};
    ThrongRange ranges[4];
    uint32_t indices[COUNT], seen = 0;
    OK(crowd_keep_world_transforms(crowd));
    for (int row = 0; row < COUNT; row++) OK(crowd_set_worlds(crowd, &who[row], 1, (float[]){0, 0, 15 - 10.0f * row, 0}));
    OK(crowd_set_detail(crowd, who, 1, hero));
    OK(crowd_set_details_by_camera(crowd, &camera));
    OK(crowd_instance_count(crowd, &count));
    ASSERT(count == 4 * 64);

    ThrongSizes sizes;
    OK(crowd_sizes(crowd, &sizes));
    ThrongOutputs out = {sizeof out, into(first), NULL, NULL, 0, records, count - 1};
    out.poses.joints_len = sizes.poses * POSE;
    out.poses.joints = calloc(out.poses.joints_len, sizeof(float));
    FAILS(BUFFER_SIZE, "instance", crowd_pose_into(crowd, &out));
    out.instances = (ThrongInstance *)((char *)records + 2);
    FAILS(INVALID, "`instances` is not aligned", crowd_pose_into(crowd, &out));
    out.instances = (ThrongInstance *)out.poses.joints;
    FAILS(INVALID, "`joints` and `instances` overlap", crowd_pose_into(crowd, &out));
    out.instances = records, out.instances_len = count, out.size = 0;
    FAILS(INVALID, "sizeof", crowd_pose_into(crowd, &out));
    for (size_t at = 0; at < out.poses.joints_len; at++) ASSERT(out.poses.joints[at] == 0);
    ASSERT(memcmp(records, untouched, sizeof records) == 0);

    out.size = sizeof out;
    OK(crowd_pose_into(crowd, &out));
    OK(crowd_pose_indices(crowd, indices, COUNT));
    for (ThrongInstance *record = records; record < records + count; record++) {
        if (record->scale == 0) continue;
        seen++;
        ASSERT(record->pose == indices[record->row] && record->position[2] == 15 - 10.0f * record->row);
        ASSERT((record->pose == THRONG_NO_POSE) == (record->row == 1) && record->cosine == 1);
    }
    OK(crowd_written_instances(crowd, ranges, 4, &count));
    ASSERT(seen == COUNT && count == 1 && ranges[0].start == 0 && ranges[0].end == 4 * 64);
    free(out.poses.joints);

    ThrongReceiver *receiver;
    uint64_t hash;
    OK(rig_pose_hash(rig, &hash));
    OK(receiver_new(rig, hash, COUNT, 4, 1, &receiver));
    OK(receiver_record(receiver, crowd, 0));
    out.poses = into(first);
    OK(receiver_pose_into(receiver, 0, &out));
    ASSERT(records[3].row == 3 && records[3].pose == 3 && records[3].position[2] == -15);
    throng_receiver_free(receiver);
}

static void phases_are_read_and_written(void) {
    float phases[COUNT], wanted[COUNT];
    for (int row = 0; row < COUNT; row++) wanted[row] = 0.1f * row;
    OK(crowd_step(crowd, 0));
    OK(crowd_seek_phases(crowd, 0, wanted, COUNT));
    wanted[3] = 0.65f, wanted[4] = NAN;
    OK(crowd_sweep_phases(crowd, 0, wanted, COUNT));
    OK(crowd_phases(crowd, 0, phases, COUNT));
    ASSERT(fabsf(phases[3] - 0.65f) < 1e-5f && fabsf(phases[4] - 0.4f) < 1e-5f);
    OK(crowd_step(crowd, 0));
    FAILS(BUFFER_SIZE, "room for 0", crowd_events(crowd, NULL, 0, &count));
    wanted[4] = 2;
    FAILS(INVALID, "row 4", crowd_sweep_phases(crowd, 0, wanted, COUNT));
}

static void edges_tell_of_themselves(void) {
    const char *edge;
    char text[512];
    uint32_t jump, fired = 0;
    ThrongEvent events[64];
    OK(rig_name(rig, THRONG_LIST_EDGES, 0, &edge));
    OK(crowd_explain_edges(crowd, who[0], text, sizeof text, &count));
    ASSERT(strcmp(edge, "base: locomotion -> jump: jump, fade 0.12 s") == 0 && strstr(text, "jump is not set\n"));
    OK(crowd_watch_edges(crowd));
    OK(crowd_parameter(crowd, "jump", THRONG_PARAMETER_TRIGGER, &jump));
    OK(crowd_set_ints(crowd, jump, who, 1, (int32_t[]){1}, 1));
    OK(crowd_step(crowd, 0));
    OK(crowd_events(crowd, events, 64, &count));
    for (size_t at = 0, all = count; at < all; at++) {
        if (events[at].kind != THRONG_EVENT_EDGE) continue;
        OK(crowd_event_name(crowd, events[at].key, text, sizeof text, &count));
        fired += strcmp(text, "base: locomotion -> jump") == 0;
    }
    ASSERT(fired == 1);
}

static void humanoids_share_clips(void) {
    ThrongRig *other;
    uint32_t joint, clip;
    double time;
    OK(rig_find_part(rig, "left_lower_arm", &joint));
    ASSERT(joint == find(THRONG_LIST_JOINTS, "forearm_left"));
    FAILS(UNKNOWN_NAME, "left_hand", rig_find_part(rig, "tail", &joint));
    OK(rig_from_text("(version: 1, extends: \"@mannequin\", clips: [(name: \"m\", source: \"walk\", mirror: true)])",
                     ".", &other));
    OK(rig_find(other, THRONG_LIST_CLIPS, "m", &clip));
    OK(rig_marker(other, clip, "left", &time));
    ASSERT(time == 0.5);
    throng_rig_free(other);

    FILE *file = fopen("body.bvh", "w");
    fputs("HIERARCHY ROOT Hips { OFFSET 0 1 0 CHANNELS 3 Zrotation Xrotation Yrotation\n", file);
    for (int limb = 0; limb < 4; limb++) {
        const char *side = limb % 2 ? "Right" : "Left";
        fprintf(file, "JOINT %s%s { OFFSET %g %g 0 CHANNELS 0\n", side, limb < 2 ? "Arm" : "UpLeg",
                limb % 2 ? -0.2 : 0.2, limb < 2 ? 0.5 : 0.0);
        fprintf(file, "JOINT %s%s { OFFSET 0 -0.4 0 CHANNELS 0 End Site { OFFSET 0 -0.4 0 } } }\n", side,
                limb < 2 ? "ForeArm" : "Leg");
    }
    fputs("}\nMOTION\nFrames: 1\nFrame Time: 0.1\n0 0 0\n", file);
    fclose(file);
    OK(rig_mannequin_on("body.bvh", &other));
    remove("body.bvh");
    OK(rig_find(other, THRONG_LIST_CLIPS, "walk", &clip));
    OK(rig_find_part(other, "right_lower_leg", &joint));
    ASSERT(joint == 11);
    throng_rig_free(other);
    FAILS(IO, "body.bvh", rig_mannequin_on("body.bvh", &other));
}

static void modifiers_reach_and_follow_the_ground(void) {
    ThrongRig *reacher;
    ThrongCrowd *one;
    uint32_t goal, feet, input, hand = find(THRONG_LIST_JOINTS, "hand_left"), foot = find(THRONG_LIST_JOINTS, "foot_left");
    OK(rig_from_text("(version: 1, extends: \"@mannequin\", modifiers: [Feet, TwoBone(end: \"left_hand\", target: \"goal\")])",
                     ".", &reacher));
    OK(rig_feet(reacher, &feet));
    OK(rig_find(reacher, THRONG_LIST_MODIFIER_INPUTS, "1.target.y", &input));
    ASSERT(feet == 2 && input == 14);
    OK(crowd_new(reacher, 1, &one));
    OK(crowd_keep_world_transforms(one));
    OK(crowd_spawn(one, who, 1));
    OK(crowd_parameter(one, "goal", THRONG_PARAMETER_VEC3, &goal));
    OK(crowd_set_floats(one, goal, who, 1, (float[]){0.2f, 1.3f, 0.3f}, 3));
    FAILS(INVALID, "not finite", crowd_set_floats(one, goal, who, 1, (float[]){0, NAN, 0}, 3));
    OK(crowd_update(one, 0, into(first)));
    ASSERT(fabsf(first[12 * hand + 7] - 1.3f) < 1e-4f);

    ThrongHeightGrid grid = {sizeof grid, (float[]){2.1f, 2.1f, 2.1f, 2.1f}, 2, 2, {-5, -5}, {10, 10}};
    OK(crowd_place_on_ground(one, &grid));
    grid.heights = (float[]){2, 2, 2, 2};
    OK(crowd_follow_ground(one, &grid));
    OK(crowd_update(one, 0, into(second)));
    ASSERT(fabsf(first[12 * foot + 7] - second[12 * foot + 7] - 0.1f) < 1e-4f);
    OK(crowd_set_ground(one, (float[12]){0}, 12));
    FAILS(BUFFER_SIZE, "each ground has 6", crowd_set_ground(one, (float[12]){0}, 11));
    FAILS(INVALID, "no `Feet`", crowd_follow_ground(crowd, &grid));

    OK(crowd_set_detail(one, who, 1, (ThrongDetail){.posing = THRONG_POSING_WITHOUT_MODIFIERS}));
    OK(crowd_update(one, 1, into(second)));
    ASSERT(second[12 * hand + 7] < 1);
    throng_crowd_free(one);
    throng_rig_free(reacher);
}

int main(void) {
    void (*tests[])(void) = {
        rig_tells_what_it_has,      bad_calls_change_nothing,     parameters_drive_events_and_travel,
        host_plays_and_seeks,       detail_changes_what_is_posed, recipes_give_the_crowds_poses,
        snapshots_and_saves_replay, packets_carry_parameters,     packets_carry_poses_worlds_and_events,
        formats_hold_the_same_pose, sockets_follow_their_joints,  camera_and_instances_serve_a_renderer,
        phases_are_read_and_written, edges_tell_of_themselves,    humanoids_share_clips,
        modifiers_reach_and_follow_the_ground,
    };
    float speeds[COUNT];
    for (int row = 0; row < COUNT; row++) speeds[row] = 0.5f * row;
    OK(rig_mannequin(&rig));
    for (size_t test = 0; test < sizeof tests / sizeof *tests; test++) {
        OK(crowd_new(rig, 1, &crowd));
        OK(crowd_spawn(crowd, who, COUNT));
        OK(crowd_parameter(crowd, "speed", THRONG_PARAMETER_FLOAT, &speed));
        OK(crowd_snap_floats(crowd, speed, who, COUNT, speeds, COUNT));
        tests[test]();
        throng_crowd_free(crowd);
    }
    throng_rig_free(rig);
    throng_rig_free(NULL);
}
