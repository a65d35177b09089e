/* Counting primes: the work-items of a group add up their answers in shared memory. */
#include <kiln/kiln.h>
#include <stdbool.h>
#include <stdio.h>

static bool is_prime(int n) {
    for (int divisor = 2; divisor * divisor <= n; divisor++)
        if (n % divisor == 0)
            return false;
    return n > 1;
}

enum { GROUP = 128 };

KILN_KERNEL KILN_REQD_WORK_GROUP_SIZE(GROUP, 1, 1) void count_primes(int *counts, int limit) {
    KILN_SHARED int found[GROUP];
    int n = kiln_global_id(0), me = kiln_local_id(0);

    found[me] = n < limit && is_prime(n);
    for (int half = GROUP / 2; half > 0; half /= 2) {
        kiln_barrier();
        if (me < half)
            found[me] += found[me + half];
    }
    if (me == 0)
        counts[kiln_group_id(0)] = found[0];
}

int main(void) {
    enum { LIMIT = 10000, GROUPS = (LIMIT + GROUP - 1) / GROUP };
    int counts[GROUPS];

    kiln_device *device = kiln_device_open(NULL);
    kiln_stream *stream = kiln_stream_create(device);
    int *device_counts = kiln_alloc(device, sizeof counts);
    if (!stream || !device_counts)
        return fprintf(stderr, "%s\n", kiln_last_error()), 1;

    kiln_launch(stream, KILN_RANGE(.global = {LIMIT}), count_primes, device_counts, LIMIT);
    kiln_copy(stream, counts, device_counts, sizeof counts);
    if (kiln_stream_wait(stream) != KILN_OK)
        return fprintf(stderr, "%s\n", kiln_last_error()), 1;

    int total = 0;
    for (int group = 0; group < GROUPS; group++)
        total += counts[group];
    printf("%d primes below %d\n", total, LIMIT);
    kiln_device_close(device);
}
