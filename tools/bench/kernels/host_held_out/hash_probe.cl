/* Each work-item looks up a key in a hash table with linear probing. An empty slot has the key 0. */
struct slot {
    unsigned key;
    int value;
};

static unsigned hash(unsigned key) {
    key = (key ^ key >> 16) * 0x85ebca6bu;
    key = (key ^ key >> 13) * 0xc2b2ae35u;
    return key ^ key >> 16;
}

__kernel void hash_probe(__global int *restrict found, __global const unsigned *restrict keys,
                         __global const struct slot *restrict table, unsigned mask, int count) {
    int i = get_global_id(0);
    if (i >= count)
        return;

    unsigned key = keys[i], at = hash(key) & mask;
    while (table[at].key != key && table[at].key != 0)
        at = (at + 1) & mask;
    found[i] = table[at].key == key ? table[at].value : 0;
}
