// What the tests check with.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <throng.h>

#define ASSERT(truth) \
    if (!(truth)) fprintf(stderr, "line %d: %s\nlast error: %s\n", __LINE__, #truth, throng_error()), exit(1)
#define OK(call) ASSERT(throng_##call == THRONG_STATUS_OK)
#define FAILS(status, words, call) ASSERT(throng_##call == THRONG_STATUS_##status && strstr(throng_error(), words))
