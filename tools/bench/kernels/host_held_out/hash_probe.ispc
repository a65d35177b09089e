/* Look-ups in a hash table. A batch of keys takes each probe together, and those that go on are packed. The values
 * are fetched last. */
#include "../parts.isph"
#include "../cpu/pack.isph"

struct Slot {
    uint32 key;
    int value;
};

struct Args {
    int *found;
    uint32 *keys;
    Slot *table;
    uint32 mask;
    int count;
};

#define BATCH 1024

static inline uint32 hash(uint32 key) {
    key = (key ^ key >> 16) * 0x85ebca6bu;
    key = (key ^ key >> 13) * 0xc2b2ae35u;
    return key ^ key >> 16;
}

export void run_part(const uniform Args &arguments, const uniform Part &part) {
    const uniform Args a = arguments;
    uniform Packer packer;
    start_packer(packer);
    uniform int homes[BATCH], live[BATCH + programCount], hits[BATCH + programCount], places[BATCH + programCount];
    uniform Span span = share(part, a.count, 16);
    for (uniform int first = span.first; first < span.end; first += BATCH) {
        const uniform uint32 *uniform keys = a.keys + first;
        uniform int *uniform found = a.found + first;
        uniform int count = min(BATCH, span.end - first), live_count = 0, hit_count = 0;
        foreach (i = 0 ... count)
            homes[i] = hash(keys[i]) & a.mask;
        foreach (i = 0 ... count) {
            uint32 seen = a.table[homes[i]].key, key = keys[i];
            int value = a.table[homes[i]].value;
            found[i] = select(seen == key, value, 0);
            live_count += pack(packer, live + live_count, and(seen != key, seen != 0), i);
        }
        for (uniform int probe = 1; live_count > 0; probe++) {
            count = live_count;
            live_count = 0;
            foreach (k = 0 ... count) {
                int i = live[k];
                int at = (homes[i] + probe) & a.mask;
                uint32 seen = a.table[at].key, key = keys[i];
                pack(packer, places + hit_count, seen == key, at);
                hit_count += pack(packer, hits + hit_count, seen == key, i);
                live_count += pack(packer, live + live_count, and(seen != key, seen != 0), i);
            }
        }
        for (uniform int k = 0; k < hit_count; k++)
            found[hits[k]] = a.table[places[k]].value;
    }
}
