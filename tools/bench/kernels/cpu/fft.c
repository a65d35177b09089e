/* Each group does a Fourier transform of 256 points in shared memory, in Stockham's passes of radix 2. */
#include <kiln/builtins.h>
#include <kiln/kernel.h>

#define POINTS 256
#define GROUP (POINTS / 2)

KILN_KERNEL KILN_REQD_WORK_GROUP_SIZE(GROUP, 1, 1) void fft(float2 *restrict out, const float2 *restrict in,
                                                            const float2 *restrict twiddles) {
    KILN_SHARED float2 points[2][POINTS];
    int first = kiln_group_id(0) * POINTS;
    int t = kiln_local_id(0);

    points[0][t] = in[first + t];
    points[0][t + GROUP] = in[first + t + GROUP];
    kiln_barrier();
    int side = 0;
    for (int span = 1; span < POINTS; span *= 2) {
        int k = t & (span - 1);
        float2 a = points[side][t], b = points[side][t + GROUP], w = twiddles[k * (GROUP / span)];
        float2 turned = (float2){b.x * w.x - b.y * w.y, b.x * w.y + b.y * w.x};
        side ^= 1;
        points[side][2 * t - k] = a + turned;
        points[side][2 * t - k + span] = a - turned;
        kiln_barrier();
    }
    out[first + t] = points[side][t];
    out[first + t + GROUP] = points[side][t + GROUP];
}
