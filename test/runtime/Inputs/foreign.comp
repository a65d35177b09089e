// Another compiler's shader, with buffer references in push constants. The macros make ones that Kiln must refuse.
#version 460
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_scalar_block_layout : require

layout(local_size_x_id = 0, local_size_x = 32) in;

layout(buffer_reference, std430) buffer Numbers {
    int at[];
};

layout(push_constant, scalar) uniform Arguments {
    uint count;
    Numbers to;
    Numbers from;
    ivec3 weights;
    int offsets[2];
#ifdef MATRIX
    mat2 turn;
#endif
};

#ifdef DESCRIPTOR
layout(binding = 0) buffer Bound {
    int bound;
};
#endif

shared int tile[32];

void main() {
    uint i = gl_GlobalInvocationID.x, place = gl_LocalInvocationID.x;
    tile[place] = i < count ? from.at[i] : 0;
    barrier();
    if (i < count)
        to.at[i] = tile[place ^ 1] * weights.x + weights.z + offsets[1];
#ifdef DESCRIPTOR
    bound = 1;
#endif
}
