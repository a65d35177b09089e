/* Dividing a loop whose counter has the type T. U is its unsigned twin. Each function narrows *lower and *upper,
 * both of which are iterations, to a sharer's first part, and says whether that sharer runs the last iteration. */

/* `first` and `end` count from *lower, and may lie beyond the loop. */
static inline void NAMED(narrow)(T *lower, T *upper, uint64_t first, uint64_t end) {
    U last = (U)*upper - (U)*lower;
    T start = *lower;
    bool is_empty = *upper < start || first > last;
    *lower = is_empty ? (T)((U)*upper + 1) : (T)((U)start + (U)first);
    *upper = is_empty || end >= last ? *upper : (T)((U)start + (U)end);
}

/* One block each, of sizes that differ by at most one. */
void NAMED(block)(int32_t *is_last, T *lower, T *upper, T *stride, uint32_t part, uint32_t parts) {
    U count = (U)*upper - (U)*lower + 1, each = count / parts, longer = count - each * parts;
    U first = part * each + (part < longer ? part : longer), size = each + (part < longer);
    *is_last = size && first + size == count;
    *stride = (T)count;
    NAMED(narrow)(lower, upper, first, (uint64_t)first + size - 1);
}

/* These two leave a block whose iterations go to *stride sharers in turn, and return this one's place among them. */
T NAMED(interleave)(int32_t *is_last, const T *lower, const T *upper, T *stride, uint32_t part, uint32_t parts) {
    *is_last = *lower <= *upper && ((U)*upper - (U)*lower) % parts == part;
    *stride = (T)parts;
    return (T)part;
}

/* Among all work-items. A CPU runs a group on one thread, and is fastest if that has one stretch of memory. */
T NAMED(spread)(int32_t *is_last, T *lower, T *upper, T *stride, uint32_t item, uint32_t items) {
    if (kiln_library_target() != KILN_TARGET_HOST)
        return NAMED(interleave)(is_last, lower, upper, stride, item, items);
    U last = (U)*upper - (U)*lower, lanes = (U)kiln_local_size(0), lane = (U)kiln_local_id(0);
    uint64_t size = (uint64_t)(last / items + 1) * lanes, first = kiln_group_id(0) * size;
    *is_last = *lower <= *upper && first <= last && last - first < size && last % lanes == lane;
    *stride = (T)lanes;
    NAMED(narrow)(lower, upper, first, first + size - 1);
    return (T)lane;
}

/* Chunks in turn. */
void NAMED(chunks)(int32_t *is_last, T *lower, T *upper, T *stride, uint32_t part, uint32_t parts, T chunk) {
    U last = (U)*upper - (U)*lower, size = chunk > 0 ? (U)chunk : 1;
    uint64_t first = saturated_product(size, part), round = saturated_product(size, parts);
    *is_last = *lower <= *upper && last / size % parts == part;
    *stride = (T)(round > last ? last + 1 : (U)round);
    NAMED(narrow)(lower, upper, first, first + size - 1);
}

/* A dynamic schedule may give any chunk to any thread, so the threads take turns here too. */
void NAMED(dispatch)(struct dispatch *state, int kind, T lower, T upper, T chunk, uint32_t part, uint32_t parts) {
    U last = (U)upper - (U)lower, size = chunk > 0 ? (U)chunk : 1;
    kind &= WITHOUT_MODIFIERS;
    if (kind == SCHEDULE_OF_RUN_TIME || kind == ORDERED_OF_RUN_TIME)
        size = schedule_chunk ? (U)schedule_chunk : (schedule & WITHOUT_MODIFIERS) == SCHEDULE_STATIC ? last / parts + 1 : 1;
    *state = (struct dispatch){(U)lower, upper < lower ? UINT64_MAX : saturated_product(size, part),
                               upper < lower ? 0 : last, size, saturated_product(size, parts)};
}

int NAMED(next)(struct dispatch *state, int32_t *is_last, T *lower, T *upper) {
    if (state->next > state->last)
        return false;
    uint64_t left = state->last - state->next;
    *is_last = left < state->chunk;
    *lower = (T)(state->lower + state->next);
    *upper = (T)(state->lower + (*is_last ? state->last : state->next + state->chunk - 1));
    state->next = left < state->stride ? UINT64_MAX : state->next + state->stride;
    return true;
}

#undef T
#undef U
#undef SUFFIX
