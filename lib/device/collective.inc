/* The collective operations on one type, T. */

/* Integers wrap, and NaN loses to any number. */
INLINE OVERLOAD T combine(int op, T a, T b) {
    if (op == KILN_ADD_)
        return (T)0.5 ? a + b : (T)((uint64_t)a + (uint64_t)b);
    return op == KILN_MIN_ ? __builtin_elementwise_min(a, b) : __builtin_elementwise_max(a, b);
}

INLINE OVERLOAD T neutral(int op, T x) {
    return KILN_NEUTRAL_(x, op);
}

OVERLOAD T kiln_subgroup_move_(T x, int from, unsigned n) {
    if (!ON_CUDA)
        return x;
    union {
        T value;
        uint32_t words[2];
    } parts = {.value = x};
    parts.words[0] = move_word(parts.words[0], from, n);
    if (sizeof x == 8)
        parts.words[1] = move_word(parts.words[1], from, n);
    return parts.value;
}

OVERLOAD T kiln_subgroup_fold_(T x, int kind, int op) {
    if (!ON_CUDA)
        return kind == KILN_EXCLUSIVE_ ? neutral(op, x) : x;
    unsigned lane = kiln_subgroup_lane(), size = kiln_subgroup_size();
    if (kind == KILN_REDUCE_) {
#pragma clang loop unroll(full)
        for (unsigned distance = WARP / 2; distance; distance /= 2) {
            T other = kiln_subgroup_move_(x, KILN_FROM_XOR_, distance);
            x = (lane ^ distance) < size ? combine(op, x, other) : x;
        }
        /* Where lanes are missing, only the first has heard from all the others. */
        return size == WARP ? x : kiln_subgroup_move_(x, KILN_FROM_LANE_, 0);
    }
#pragma clang loop unroll(full)
    for (unsigned distance = 1; distance < WARP; distance *= 2) {
        T other = kiln_subgroup_move_(x, KILN_FROM_BELOW_, distance);
        x = lane >= distance ? combine(op, other, x) : x;
    }
    if (kind == KILN_INCLUSIVE_)
        return x;
    T before = kiln_subgroup_move_(x, KILN_FROM_BELOW_, 1);
    return lane ? before : neutral(op, x);
}

OVERLOAD T kiln_group_move_(T x, unsigned item) {
    T *value = (T *)kiln_warp_values;
    if (item_number() == item)
        *value = x;
    kiln_barrier();
    T moved = *value;
    kiln_barrier();
    return moved;
}

/* Each warp folds its own values, then each work-item adds the totals of other warps. */
INLINE OVERLOAD T fold_by_warps(T x, int kind, int op) {
    T *totals = (T *)kiln_warp_values, own = kiln_subgroup_fold_(x, kind, op);
    unsigned warp = kiln_subgroup_id(), warps = kind == KILN_REDUCE_ ? kiln_subgroup_count() : warp;
    if (kiln_subgroup_lane() == kiln_subgroup_size() - 1)
        totals[warp] = kind == KILN_EXCLUSIVE_ ? (kiln_subgroup_lane() ? combine(op, own, x) : x) : own;
    kiln_barrier();
    if (kind != KILN_REDUCE_ && warps == 0)
        return own;
    T others = totals[0];
    for (unsigned i = 1; i < warps; i++)
        others = combine(op, others, totals[i]);
    return kind == KILN_REDUCE_                               ? others
           : kind == KILN_EXCLUSIVE_ && !kiln_subgroup_lane() ? others
                                                              : combine(op, others, own);
}

/* The first work-item of each run scans the run in place. A CPU is fastest with a single run. */
INLINE OVERLOAD T fold_by_runs(T x, int kind, int op) {
    T *values = sizeof x == 4 ? (T *)kiln_item_values_32 : (T *)kiln_item_values_64;
    unsigned item = item_number(), count = item_count();
    values[item] = x;
    kiln_barrier();
    unsigned first = ON_HOST ? 0 : item / WARP * WARP, end = ON_HOST ? count : smaller(first + WARP, count);
    if (item == first) {
        T running = values[first];
        for (unsigned i = first + 1; i < end; i++)
            values[i] = running = combine(op, running, values[i]);
    }
    kiln_barrier();
    if (kind == KILN_EXCLUSIVE_ && item == 0)
        return neutral(op, x);
    unsigned last = kind == KILN_REDUCE_ ? count - 1 : kind == KILN_INCLUSIVE_ ? item : item - 1;
    T result = values[last];
    for (unsigned run = 1; !ON_HOST && run <= last / WARP; run++)
        result = combine(op, result, values[run * WARP - 1]);
    return result;
}

/* For a group that items may have left. The first of those that remain scans their values. */
INLINE OVERLOAD T fold_apart(T x, int kind, int op) {
    T *values = (T *)kiln_apart_values;
    unsigned item = item_number(), count = item_count(), gap = item;
    values[item] = x;
    kiln_apart_is_here[item] = true;
    kiln_barrier();
    while (gap > 0 && !kiln_apart_is_here[gap - 1])
        gap--;
    T running = x;
    for (unsigned i = item + 1; gap == 0 && i < count; i++)
        values[i] = running = kiln_apart_is_here[i] ? combine(op, running, values[i]) : running;
    kiln_barrier();
    kiln_apart_is_here[item] = false;
    if (kind == KILN_EXCLUSIVE_)
        return gap == 0 ? neutral(op, x) : values[item - 1];
    return values[kind == KILN_REDUCE_ ? count - 1 : item];
}

INLINE OVERLOAD uint64_t to_bits(T x) {
    uint64_t bits = 0;
    __builtin_memcpy(&bits, &x, sizeof x);
    return bits;
}

/* The first argument only gives the type. */
INLINE OVERLOAD T from_bits(T x, uint64_t bits) {
    __builtin_memcpy(&x, &bits, sizeof x);
    return x;
}

OVERLOAD T kiln_group_fold_(T x, int kind, int op) {
    int type = _Generic(x KILN_COLLECTIVE_TYPES_(AS_TYPE_CHOICE));
    T result = !kiln_group_is_whole() ? from_bits(x, kiln_fold_if_apart(to_bits(x), type, kind, op))
               : ON_CUDA              ? fold_by_warps(x, kind, op)
                                      : fold_by_runs(x, kind, op);
    kiln_barrier();
    return result;
}

#undef T
