/* Each group does a Fourier transform of 256 points in shared memory, in Stockham's passes of radix 2. */
#define POINTS 256
#define GROUP (POINTS / 2)

__kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void
fft(__global float2 *restrict out, __global const float2 *restrict in,
    __global const float2 *restrict twiddles) {
    __local float2 points[2][POINTS];
    int first = get_group_id(0) * POINTS;
    int t = get_local_id(0);

    points[0][t] = in[first + t];
    points[0][t + GROUP] = in[first + t + GROUP];
    barrier(CLK_LOCAL_MEM_FENCE);
    int side = 0;
    for (int span = 1; span < POINTS; span *= 2) {
        int k = t & (span - 1);
        float2 a = points[side][t], b = points[side][t + GROUP], w = twiddles[k * (GROUP / span)];
        float2 turned = (float2)(b.x * w.x - b.y * w.y, b.x * w.y + b.y * w.x);
        side ^= 1;
        points[side][2 * t - k] = a + turned;
        points[side][2 * t - k + span] = a - turned;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[first + t] = points[side][t];
    out[first + t + GROUP] = points[side][t + GROUP];
}
