/* OpenCL C 1.2, as it is written for any OpenCL driver. */
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable

__constant int weights[] = {1, 2, 4};

int weigh(__global const int *at, __constant int *by) {
    return at[0] * by[0] + at[1] * by[1] + at[2] * by[2];
}

__kernel void filter(__global int *out, __global const int *in, __constant int *extra, int n) {
    int i = get_global_id(0);
    if (i < n)
        out[i] = weigh(in + i, weights) + weigh(in + i, extra) + get_work_dim() + get_global_offset(0);
}

__kernel __attribute__((reqd_work_group_size(16, 1, 1))) __attribute__((vec_type_hint(int4))) void
reverse(__global int *data) {
    __local int tile[16];
    tile[get_local_id(0)] = data[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    data[get_global_id(0)] = tile[get_local_size(0) - 1 - get_local_id(0)];
}

/* Two local arguments must not overlap each other, nor the kernel's own array. */
__kernel void sum_groups(__global long *sums, __local char *small, __local long *large, int base) {
    __local short own[32];
    size_t item = get_local_id(0);
    small[item] = item, own[item] = 100 * item, large[item] = base + 10000 * get_global_id(0);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item == 0) {
        long sum = 0;
        for (size_t i = 0; i < get_local_size(0); i++)
            sum += small[i] + own[i] + large[i];
        sums[get_group_id(0)] = sum;
    }
}

__kernel void count(__global int *counts, __global ulong *total, __global float *last) {
    __local uint largest;
    int i = get_global_id(0);
    if (get_local_id(0) == 0)
        largest = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_max(&largest, i);
    atomic_inc(&counts[0]);
    atomic_dec(&counts[1]);
    atomic_min(&counts[2], 5 - i);
    atomic_or(&counts[3], 1 << i % 20);
    for (int seen = 0, now; (now = atomic_cmpxchg(&counts[4], seen, seen + 3)) != seen;)
        seen = now;
    atom_add(total, 1UL << 32);
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) == 0)
        atomic_add(&counts[5], largest);
    if (i == 0)
        last[1] = atomic_xchg(last, 2.5f);
}

/* Gathers every third element, and scatters to every second. */
__kernel void restride(__global int2 *out, __global const int2 *in, __global int2 *plain) {
    __local int2 tile[21];
    prefetch(in, 63);
    event_t copied = async_work_group_strided_copy(tile, in, 21, 3, 0);
    wait_group_events(1, &copied);
    copied = async_work_group_strided_copy(out, tile, 21, 2, 0);
    async_work_group_copy(plain, tile, 21, copied);
    wait_group_events(1, &copied);
}

__kernel void builtins(__global float *out, __constant float *in, float4 scale) {
    float4 v = vload4(0, in) * scale;
    float whole;
    vstore4(clamp(v.wzyx, 0.0f, 10.0f), 0, out);
    out[4] = dot(v.xy, (float2)(1, 10));
    out[5] = fract(in[0], &whole) + 10 * whole;
    out[6] = convert_uchar_sat(300.0 * in[1]) + mad24(3, 4, 5);
}

typedef struct {
    float x, y, z;
} point;

typedef struct {
    int index;
    float weight;
    double more;
} mixed;

typedef struct {
    long values[5];
} large;

/* The C calling convention passes each of these in its own way. The last two find the registers used up. */
__kernel void by_value(__global double *out, point p, char c, uchar4 bytes, mixed m, float2 pair, large l,
                       int3 triple, float8 wide, mixed again, short s, mixed late, char3 tiny) {
    double values[] = {p.x,     p.y,        p.z,    c,          bytes.x,     bytes.w,
                       m.index, m.weight,   m.more, pair.y,     l.values[4], triple.z,
                       wide.s7, again.more, s,      late.index, late.more,   tiny.z};
    for (int i = 0; i < 18; i++)
        out[i] = values[i];
}
