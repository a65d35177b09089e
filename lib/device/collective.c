/* <kiln/collective.h>, and the group's fence. A sub-group is a warp on CUDA, and one work-item elsewhere. */
#include "device/device.h"
#include <kiln/abi/bundle.h>

enum { WARP = 32 };

#define ON_CUDA (kiln_library_target() == KILN_TARGET_CUDA)
#define ON_HOST (kiln_library_target() == KILN_TARGET_HOST)
#define INLINE static inline __attribute__((always_inline))

#define SHUFFLE(mode)                                                 \
    uint32_t shuffle_##mode(uint32_t members, uint32_t x, uint32_t n, \
                            uint32_t bound) __asm__("llvm.nvvm.shfl.sync." #mode ".i32");
SHUFFLE(idx)
SHUFFLE(bfly)
SHUFFLE(up)
SHUFFLE(down)
uint32_t warp_ballot(uint32_t members, bool condition) __asm__("llvm.nvvm.vote.ballot.sync");
void warp_barrier(uint32_t members) __asm__("llvm.nvvm.bar.warp.sync");
void block_fence(void) __asm__("llvm.nvvm.membar.cta");

INLINE unsigned item_count(void) {
    return (unsigned)kiln_local_size(0) * (unsigned)kiln_local_size(1) * (unsigned)kiln_local_size(2);
}

INLINE unsigned item_number(void) {
    unsigned row = (unsigned)kiln_local_id(2) * (unsigned)kiln_local_size(1) + (unsigned)kiln_local_id(1);
    return row * (unsigned)kiln_local_size(0) + (unsigned)kiln_local_id(0);
}

INLINE unsigned smaller(unsigned a, unsigned b) {
    return a < b ? a : b;
}

unsigned kiln_subgroup_max_size(void) {
    return ON_CUDA ? WARP : 1;
}

/* The first test is a constant for a kernel with a required size. */
unsigned kiln_subgroup_size(void) {
    unsigned full = kiln_subgroup_max_size(), count = item_count();
    unsigned own = smaller(full, count - kiln_subgroup_id() * full);
    return __builtin_unpredictable(count % full == 0) ? full : own;
}

unsigned kiln_subgroup_lane(void) {
    return item_number() % kiln_subgroup_max_size();
}

unsigned kiln_subgroup_id(void) {
    return item_number() / kiln_subgroup_max_size();
}

unsigned kiln_subgroup_count(void) {
    return (item_count() + kiln_subgroup_max_size() - 1) / kiln_subgroup_max_size();
}

INLINE uint32_t members(void) {
    return UINT32_MAX >> (WARP - kiln_subgroup_size());
}

void kiln_subgroup_barrier(void) {
    if (ON_CUDA)
        warp_barrier(members());
}

unsigned long kiln_subgroup_ballot(bool condition) {
    return ON_CUDA ? warp_ballot(members(), condition) : condition;
}

/* The host runs a whole group on one thread. */
void kiln_group_fence(void) {
    if (ON_CUDA)
        block_fence();
    else if (ON_HOST)
        __atomic_signal_fence(__ATOMIC_SEQ_CST);
    else
        kiln_device_fence();
}

/* The hardware gives the caller's own value for a lane beyond the warp, but looks at only five bits of n, and
 * knows nothing of a last warp that is not full. */
INLINE uint32_t move_word(uint32_t x, int from, unsigned n) {
    unsigned lane = kiln_subgroup_lane(), size = kiln_subgroup_size();
    uint32_t moved = from == KILN_FROM_LANE_    ? shuffle_idx(members(), x, n, WARP - 1)
                     : from == KILN_FROM_XOR_   ? shuffle_bfly(members(), x, n, WARP - 1)
                     : from == KILN_FROM_BELOW_ ? shuffle_up(members(), x, n, 0)
                                                : shuffle_down(members(), x, n, WARP - 1);
    unsigned highest = from == KILN_FROM_LANE_    ? n
                       : from == KILN_FROM_XOR_   ? lane ^ n
                       : from == KILN_FROM_BELOW_ ? lane
                                                  : lane + n;
    return n < WARP && (size == WARP || highest < size) ? moved : x;
}

/* Each operation ends with a barrier, so all of them can use the same memory. */
KILN_LIBRARY_SHARED uint64_t kiln_warp_values[KILN_MAX_GROUP_SIZE / WARP];
KILN_LIBRARY_SHARED uint32_t kiln_item_values_32[KILN_MAX_GROUP_SIZE];
KILN_LIBRARY_SHARED uint64_t kiln_item_values_64[KILN_MAX_GROUP_SIZE];
KILN_LIBRARY_SHARED uint64_t kiln_apart_values[KILN_MAX_GROUP_SIZE];
KILN_LIBRARY_SHARED bool kiln_apart_is_here[KILN_MAX_GROUP_SIZE];

/* kiln-bind-collectives lowers these two. Where items may have dropped out, the second is kiln_fold_apart,
 * and the kernel starts with kiln_start_apart. */
bool kiln_group_is_whole(void);
uint64_t kiln_fold_if_apart(uint64_t bits, int type, int kind, int op);

#define AS_TYPE_NUMBER(suffix, T) TYPE_##suffix,
enum { KILN_COLLECTIVE_TYPES_(AS_TYPE_NUMBER) };
#define AS_TYPE_CHOICE(suffix, T) , T : TYPE_##suffix

#define OVERLOAD __attribute__((overloadable))

#define T int
#include "collective.inc"
#define T unsigned
#include "collective.inc"
#define T long
#include "collective.inc"
#define T unsigned long
#include "collective.inc"
#define T float
#include "collective.inc"
#define T double
#include "collective.inc"

void kiln_start_apart(void) {
    kiln_apart_is_here[item_number()] = false;
}

uint64_t kiln_fold_apart(uint64_t bits, int type, int kind, int op) {
#define AS_CASE(suffix, T) \
    case TYPE_##suffix:    \
        return to_bits(fold_apart(from_bits((T)0, bits), kind, op));
    switch (type) { KILN_COLLECTIVE_TYPES_(AS_CASE) }
    __builtin_unreachable();
}
