// The blend2 workload through the C API, for compare.py: blend2 RIG COUNT WARM_UP FRAMES
//
// It reads each character's speed, change and phase from standard input, and writes each frame's nanoseconds as
// doubles and then the last poses to standard output.
#include <stdio.h>
#include <stdlib.h>
#include <throng.h>
#include <time.h>

#define CHECK(call) if ((call) != THRONG_STATUS_OK) return fprintf(stderr, "%s\n", throng_error()), 1

int main(int argc, char **argv) {
    if (argc != 5) return fputs("compare.py runs this\n", stderr), 1;
    size_t count = strtoul(argv[2], NULL, 10), pose_len;
    int warm_up = atoi(argv[3]), frames = atoi(argv[4]);
    float *speeds = calloc(3 * count, sizeof(float)), *changes = speeds + count, *phases = changes + count;
    if (fread(speeds, sizeof(float), 3 * count, stdin) != 3 * count) return fputs("too little input\n", stderr), 1;

    ThrongRig *rig;
    ThrongCrowd *crowd;
    ThrongTimeInfo time;
    uint64_t *characters = calloc(count, sizeof(uint64_t));
    uint32_t speed;
    CHECK(throng_rig_load(argv[1], &rig));
    CHECK(throng_rig_pose_len(rig, THRONG_SPACE_SKINNING, &pose_len));
    CHECK(throng_crowd_new(rig, 1, &crowd));
    CHECK(throng_crowd_spawn(crowd, characters, count));
    CHECK(throng_crowd_parameter(crowd, "speed", THRONG_PARAMETER_FLOAT, &speed));
    for (size_t row = 0; row < count; row++) {
        CHECK(throng_crowd_time_info(crowd, characters[row], 0, &time));
        CHECK(throng_crowd_seek(crowd, &characters[row], 1, 0, (double[]){phases[row] * time.length}));
    }

    ThrongOutput out = {.space = THRONG_SPACE_SKINNING, .joints_len = count * pose_len};
    out.joints = aligned_alloc(64, (out.joints_len / 16 + 1) * 64);
    for (int frame = -warm_up; frame < frames; frame++) {
        struct timespec start, end;
        timespec_get(&start, TIME_UTC);
        for (size_t row = 0; row < count; row++) {
            float next = speeds[row] + changes[row];
            changes[row] = next >= 0.01f && next <= 1.99f ? changes[row] : -changes[row];
            speeds[row] += changes[row];
        }
        CHECK(throng_crowd_set_all_floats(crowd, speed, speeds, count));
        CHECK(throng_crowd_update(crowd, 1.0 / 60, out));
        timespec_get(&end, TIME_UTC);
        double took = 1e9 * (double)(end.tv_sec - start.tv_sec) + (double)(end.tv_nsec - start.tv_nsec);
        if (frame >= 0) fwrite(&took, sizeof took, 1, stdout);
    }
    fwrite(out.joints, sizeof(float), out.joints_len, stdout);
}
