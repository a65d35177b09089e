#version 460
/* The first step of a prefix sum: each group scans its own values, and writes their total. */
#extension GL_GOOGLE_include_directive : require
#extension GL_KHR_shader_subgroup_arithmetic : require
#include "buffers.glsl"

#define GROUP 256

layout(local_size_x = GROUP) in;
layout(push_constant) uniform Arguments {
    Ints sums, totals;
    IntsIn x;
    int n;
};
shared int subgroup_totals[GROUP];

void main() {
    int i = int(gl_GlobalInvocationID.x);
    int sum = subgroupInclusiveAdd(i < n ? x.at[i] : 0);
    if (gl_SubgroupInvocationID == gl_SubgroupSize - 1)
        subgroup_totals[gl_SubgroupID] = sum;
    barrier();
    for (uint other = 0; other < gl_SubgroupID; other++)
        sum += subgroup_totals[other];
    if (i < n)
        sums.at[i] = sum;
    if (gl_LocalInvocationID.x == GROUP - 1)
        totals.at[gl_WorkGroupID.x] = sum;
}
