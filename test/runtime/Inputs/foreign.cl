struct line {
    char slope;
    long offsets[2];
};

kernel void swap_pairs(short bias, struct line given, global long *out, local long *values) {
    size_t i = get_local_id(0);
    values[i] = bias + given.slope * (long)i + given.offsets[1];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[i] = values[i ^ 1];
}
