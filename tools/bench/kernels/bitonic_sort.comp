#version 460
/* Each group sorts its own keys in shared memory with a bitonic network. */
#extension GL_GOOGLE_include_directive : require
#include "buffers.glsl"

#define GROUP 256

layout(local_size_x = GROUP) in;
layout(push_constant) uniform Arguments {
    Ints result;
    IntsIn source;
};
shared int keys[GROUP];

void main() {
    int i = int(gl_GlobalInvocationID.x);
    int t = int(gl_LocalInvocationID.x);

    keys[t] = source.at[i];
    barrier();
    for (int run = 2; run <= GROUP; run *= 2) {
        for (int gap = run / 2; gap > 0; gap /= 2) {
            int partner = t ^ gap;
            if (partner > t) {
                int low = keys[t], high = keys[partner];
                if ((low > high) == ((t & run) == 0)) {
                    keys[t] = high;
                    keys[partner] = low;
                }
            }
            barrier();
        }
    }
    result.at[i] = keys[t];
}
