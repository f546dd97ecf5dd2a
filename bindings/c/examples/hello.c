// Poses a thousand characters for a second: hello [FILE]
#include <stdio.h>
#include <stdlib.h>
#include <throng.h>

#define CHECK(call) if ((call) != THRONG_STATUS_OK) return fprintf(stderr, "%s\n", throng_error()), 1
enum { COUNT = 1000 };

int main(int argc, char **argv) {
    ThrongRig *rig;
    ThrongCrowd *crowd;
    uint64_t characters[COUNT];
    float speeds[COUNT];
    uint32_t speed;
    size_t pose_len;
    CHECK(argc > 1 ? throng_rig_load(argv[1], &rig) : throng_rig_mannequin(&rig));
    CHECK(throng_rig_pose_len(rig, THRONG_SPACE_SKINNING, &pose_len));
    CHECK(throng_crowd_new(rig, 1, &crowd));
    CHECK(throng_crowd_spawn(crowd, characters, COUNT));
    CHECK(throng_crowd_parameter(crowd, "speed", THRONG_PARAMETER_FLOAT, &speed));
    for (int row = 0; row < COUNT; row++) speeds[row] = 4.0f * row / COUNT;
    CHECK(throng_crowd_set_all_floats(crowd, speed, speeds, COUNT));

    ThrongOutput out = {.space = THRONG_SPACE_SKINNING, .joints_len = COUNT * pose_len};
    out.joints = malloc(out.joints_len * sizeof(float));
    for (int frame = 0; frame < 60; frame++) CHECK(throng_crowd_update(crowd, 1.0 / 60, out));
    printf("%d poses of %zu matrices; the last float is %f\n", COUNT, pose_len / 12, out.joints[out.joints_len - 1]);

    free(out.joints);
    throng_crowd_free(crowd);
    throng_rig_free(rig);
}
