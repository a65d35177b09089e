kernel void cl_number(global uint *out) {
    size_t x = get_global_id(0) - get_global_offset(0), y = get_global_id(1) - get_global_offset(1);
    barrier(CLK_GLOBAL_MEM_FENCE);
    out[y * get_global_size(0) + x] += get_num_groups(0) * get_local_size(0) * get_global_size(1);
}

kernel void cl_shape(global uint *out) {
    out[0] = get_work_dim();
    out[1] = get_global_offset(2) + get_global_offset(3);
}
