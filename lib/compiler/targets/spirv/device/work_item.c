/* The functions of <kiln/kernel.h>, as OpenCL's builtins. */
#include <kiln/kernel.h>

typedef size_t per_dimension __attribute__((ext_vector_type(4)));

/* OpenCL C defines other dimensions too, but SPIR-V reads a vector of three. With a branch for each, PoCL 7.1
 * would merge the calls into one with a variable argument, which it then cannot link. */
#define INDEX_FUNCTION(name, builtin, otherwise)                                               \
    size_t opencl_##name(unsigned dimension) __asm__(builtin) __attribute__((const));          \
    size_t kiln_##name(unsigned dimension) {                                                   \
        per_dimension all = {opencl_##name(0), opencl_##name(1), opencl_##name(2), otherwise}; \
        return all[dimension < 3 ? dimension : 3];                                             \
    }

INDEX_FUNCTION(global_id, "_Z13get_global_idj", 0)
INDEX_FUNCTION(local_id, "_Z12get_local_idj", 0)
INDEX_FUNCTION(group_id, "_Z12get_group_idj", 0)
INDEX_FUNCTION(global_size, "_Z15get_global_sizej", 1)
INDEX_FUNCTION(local_size, "_Z14get_local_sizej", 1)
INDEX_FUNCTION(num_groups, "_Z14get_num_groupsj", 1)
INDEX_FUNCTION(global_offset, "_Z17get_global_offsetj", 0)

unsigned opencl_work_dim(void) __asm__("_Z12get_work_dimv") __attribute__((const));

unsigned kiln_work_dim(void) {
    return opencl_work_dim();
}

enum { LOCAL_MEM_FENCE = 1, GLOBAL_MEM_FENCE = 2 };
void opencl_barrier(unsigned fences) __asm__("_Z7barrierj") __attribute__((convergent));

void kiln_barrier(void) {
    opencl_barrier(LOCAL_MEM_FENCE | GLOBAL_MEM_FENCE);
}
