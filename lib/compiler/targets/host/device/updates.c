/* A thread's table of the atomic updates that it has put off. An address has one slot. If another holds that, the update
 * is made at once. The table needs no clearing, as a slot counts only if its entry points back to it. */
#include "targets/host/kernel/contract.h"

#define INLINE static inline __attribute__((always_inline))

enum { SLOTS = 1024 };

struct kiln_host_deferred {
    size_t count;
    uint16_t entry_of[SLOTS];
    struct entry {
        char *address;
        uint64_t value;
    } entries[SLOTS];
};

#define UPDATE(Signed, Unsigned)                                                       \
    switch (kind) {                                                                    \
    case KILN_UPDATE_ADD:                                                              \
        return (void)__atomic_fetch_add((Unsigned *)address, value, __ATOMIC_RELAXED); \
    case KILN_UPDATE_AND:                                                              \
        return (void)__atomic_fetch_and((Unsigned *)address, value, __ATOMIC_RELAXED); \
    case KILN_UPDATE_OR:                                                               \
        return (void)__atomic_fetch_or((Unsigned *)address, value, __ATOMIC_RELAXED);  \
    case KILN_UPDATE_XOR:                                                              \
        return (void)__atomic_fetch_xor((Unsigned *)address, value, __ATOMIC_RELAXED); \
    case KILN_UPDATE_MAX:                                                              \
        return (void)__atomic_fetch_max((Signed *)address, value, __ATOMIC_RELAXED);   \
    case KILN_UPDATE_MIN:                                                              \
        return (void)__atomic_fetch_min((Signed *)address, value, __ATOMIC_RELAXED);   \
    case KILN_UPDATE_UMAX:                                                             \
        return (void)__atomic_fetch_max((Unsigned *)address, value, __ATOMIC_RELAXED); \
    default:                                                                           \
        return (void)__atomic_fetch_min((Unsigned *)address, value, __ATOMIC_RELAXED); \
    }

INLINE void update(char *address, uint64_t value, size_t kind, size_t bytes) {
    if (bytes == sizeof(uint32_t))
        UPDATE(int32_t, uint32_t)
    UPDATE(int64_t, uint64_t)
}

INLINE uint64_t combine(uint64_t a, uint64_t b, size_t kind) {
    switch (kind) {
    case KILN_UPDATE_ADD:
        return a + b;
    case KILN_UPDATE_AND:
        return a & b;
    case KILN_UPDATE_OR:
        return a | b;
    case KILN_UPDATE_XOR:
        return a ^ b;
    case KILN_UPDATE_MAX:
    case KILN_UPDATE_MIN:
        return ((int64_t)a > (int64_t)b) == (kind == KILN_UPDATE_MAX) ? a : b;
    default:
        return (a > b) == (kind == KILN_UPDATE_UMAX) ? a : b;
    }
}

INLINE size_t slot_of(const char *address, size_t bytes) {
    return (uintptr_t)address / bytes % SLOTS;
}

void kiln_host_defer(const struct kiln_host_group *group, char *address, uint64_t value, size_t kind,
                     size_t bytes) {
    struct kiln_host_deferred *table = group->deferred;
    size_t slot = slot_of(address, bytes), number = table->entry_of[slot] % SLOTS;
    struct entry *entry = &table->entries[number];
    bool is_used = number < table->count;
    if (__builtin_expect(is_used && entry->address == address, 1)) {
        entry->value = combine(entry->value, value, kind);
    } else if (is_used && slot_of(entry->address, bytes) == slot) {
        update(address, value, kind, bytes);
    } else {
        table->entry_of[slot] = table->count;
        table->entries[table->count++] = (struct entry){address, value};
    }
}

void kiln_host_run_deferring(KILN_RUN_PARAMS, size_t kind, size_t bytes) {
    struct kiln_host_deferred table;
    table.count = 0;
    kiln_host_run(launch, first, end, scratch, dynamic_shared, schedule, &table);
    for (size_t i = 0; i < table.count; i++)
        update(table.entries[i].address, table.entries[i].value, kind, bytes);
}
