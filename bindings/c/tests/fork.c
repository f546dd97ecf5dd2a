// A forked child has none of its parent's threads, and must not wait for them.
#define _POSIX_C_SOURCE 200809L
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <throng.h>
#include <unistd.h>

#define OK(call) if (throng_##call != THRONG_STATUS_OK) fprintf(stderr, "line %d: %s\n", __LINE__, throng_error()), exit(1)

enum { COUNT = 5000, SECONDS_TO_CALL_IT_A_HANG = 60 };

static void step(ThrongCrowd *crowd) {
    ThrongStats stats;
    OK(crowd_step(crowd, 0.1));
    OK(crowd_stats(crowd, &stats));
    if (stats.stepped != COUNT) exit(1);
}

static ThrongCrowd *stepped_crowd(ThrongRig *rig, size_t threads) {
    static uint64_t characters[COUNT];
    ThrongCrowd *crowd;
    OK(crowd_new(rig, threads, &crowd));
    OK(crowd_spawn(crowd, characters, COUNT));
    step(crowd);
    return crowd;
}

int main(void) {
    ThrongRig *rig;
    OK(rig_mannequin(&rig));
    for (size_t threads = 0; threads <= 2; threads += 2) {
        ThrongCrowd *crowd = stepped_crowd(rig, threads);
        pid_t child = fork();
        if (child == 0) {
            alarm(SECONDS_TO_CALL_IT_A_HANG);
            step(crowd);
            throng_crowd_free(crowd);
            throng_crowd_free(stepped_crowd(rig, threads));
            _exit(0);
        }
        int status;
        if (child < 0 || waitpid(child, &status, 0) != child || status != 0) return puts("the child failed"), 1;
        step(crowd);
        throng_crowd_free(crowd);
    }
    throng_rig_free(rig);
}
