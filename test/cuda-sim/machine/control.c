/* Branches, calls, barriers and the instructions that a warp does together. When a handler here runs, its
 * lanes already point at the next instruction. */
#include "warp.h"

#include <string.h>

/* Lanes that loop over this many volatile or atomic reads may be waiting for another thread. */
enum { POLLS_BEFORE_YIELD = 16 };

static void branch(struct warp *warp, const struct instruction *in, uint32_t lanes) {
    if (warp->polls >= POLLS_BEFORE_YIELD && in->targets[0] < warp->pc[__builtin_ctz(lanes)]) {
        warp->yielded |= lanes;
        warp->polls = 0;
    }
    each_lane(lane, lanes)
        warp->pc[lane] = in->targets[0];
}

static void branch_by_index(struct warp *warp, const struct instruction *in, uint32_t lanes) {
    each_lane(lane, lanes) {
        uint32_t index = operand(warp, in, 0)[lane];
        if (index >= in->target_count)
            fault(warp, in, lane, CUDA_ERROR_INVALID_PC, "branch to target %u of %zu", index,
                  in->target_count);
        warp->pc[lane] = in->targets[index];
    }
}

static void pass(struct warp *warp, const struct instruction *in, unsigned lane, const struct region *to,
                 const struct region *from) {
    if (!to || !from || to->size != from->size)
        fault(warp, in, lane, CUDA_ERROR_ILLEGAL_INSTRUCTION,
              "the call does not match the function's parameters");
    memcpy(private_storage(warp, to, lane), private_storage(warp, from, lane), to->size);
}

static void call(struct warp *warp, const struct instruction *in, uint32_t lanes) {
    const struct functions *functions = &warp->block->module->functions;
    each_lane(lane, lanes) {
        uint64_t index = operand(warp, in, 0)[lane] - FUNCTION_ADDRESSES;
        const struct function *callee = index < functions->len ? functions->at[index] : NULL;
        if (!callee || !callee->is_defined || callee->is_kernel ||
            callee->params.len != in->call->arguments.len)
            fault(warp, in, lane, CUDA_ERROR_INVALID_PC, "the callee is no device function of this type");

        enter_function(warp, callee, 1u << lane);
        const struct instruction **caller = &warp->frames[index]->called_from[lane];
        if (*caller)
            stop_unsupported("line %u: recursion in '%s'", in->line, callee->name);
        *caller = in;
        for (size_t i = 0; i < callee->params.len; i++)
            pass(warp, in, lane, callee->params.at[i], in->call->arguments.at[i]);
    }
}

/* Lanes that waited for these may now go on. */
static void exit_thread(struct warp *warp, const struct instruction *in, uint32_t lanes) {
    (void)in;
    warp->live &= ~lanes;
    warp->stalled = 0;
}

static void return_to_caller(struct warp *warp, const struct instruction *in, uint32_t lanes) {
    if (in->function->is_kernel) {
        exit_thread(warp, in, lanes);
        return;
    }
    struct frame *frame = warp->frames[in->function->index];
    each_lane(lane, lanes) {
        const struct instruction *caller = frame->called_from[lane];
        if (caller->call->result)
            pass(warp, caller, lane, caller->call->result, in->function->result);
        warp->pc[lane] = caller - warp->block->module->code.at + 1;
        frame->called_from[lane] = NULL;
    }
}

static void trap(struct warp *warp, const struct instruction *in, uint32_t lanes) {
    fault(warp, in, __builtin_ctz(lanes), CUDA_ERROR_LAUNCH_FAILED, "trap");
}

static void barrier(struct warp *warp, const struct instruction *in, uint32_t lanes) {
    if ((uint32_t)operand(warp, in, 0)[__builtin_ctz(lanes)] != 0)
        stop_unsupported("line %u: a barrier other than number 0", in->line);
    warp->at_barrier |= lanes;
}

static void nap(struct warp *warp, const struct instruction *in, uint32_t lanes) {
    (void)in;
    warp->yielded |= lanes;
}

/* ---- Warps ---- */

static void active_mask(struct warp *warp, const struct instruction *in, uint32_t lanes) {
    each_lane(lane, lanes)
        operand(warp, in, 0)[lane] = lanes;
}

/* The last operand names the lanes that take part. Those that have ended do not count. */
static uint32_t members(const struct warp *warp, const struct instruction *in, unsigned lane) {
    return operand(warp, in, strlen(in->opcode->shape) - 1)[lane] & warp->live;
}

/* Returns the lanes whose members are all here, and leaves the others waiting at this instruction. */
static uint32_t gather(struct warp *warp, const struct instruction *in, uint32_t lanes) {
    each_lane(lane, lanes) {
        uint32_t mask = members(warp, in, lane);
        if (!(mask >> lane & 1))
            fault(warp, in, lane, CUDA_ERROR_ILLEGAL_INSTRUCTION, "lane %u is not in its mask, %#x", lane,
                  mask);
        if (mask & ~lanes) {
            warp->stalled |= 1u << lane;
            warp->pc[lane]--;
        }
    }
    return lanes & ~warp->stalled;
}

static void warp_barrier(struct warp *warp, const struct instruction *in, uint32_t lanes) {
    if (gather(warp, in, lanes))
        warp->synced_at = ++warp->block->clock;
}

enum shuffle { UP, DOWN, BUTTERFLY, INDEX };

static void shuffle(struct warp *warp, const struct instruction *in, uint32_t lanes, enum shuffle mode) {
    row values;
    memcpy(values, operand(warp, in, 1), sizeof values);
    each_lane(lane, gather(warp, in, lanes)) {
        int self = lane, b = operand(warp, in, 2)[lane] & 31, c = (int)operand(warp, in, 3)[lane];
        int segment = c >> 8 & 31, first = self & segment, limit = first | (c & 31 & ~segment);
        const int sources[] = {
            [UP] = self - b, [DOWN] = self + b, [BUTTERFLY] = self ^ b, [INDEX] = first | (b & ~segment)};
        bool in_range = mode == UP ? sources[mode] >= limit : sources[mode] <= limit;
        int source = in_range ? sources[mode] : self;
        bool is_defined = members(warp, in, lane) >> source & 1;
        operand(warp, in, 0)[lane] = is_defined ? values[source] : POISON * UINT64_C(0x01010101);
        warp->rows[in->second_result][lane] = in_range;
    }
}

#define SHUFFLES(X) X(up, UP) X(down, DOWN) X(bfly, BUTTERFLY) X(idx, INDEX)
#define AS_SHUFFLE(name, mode)                                                                    \
    static void shuffle_##name(struct warp *warp, const struct instruction *in, uint32_t lanes) { \
        shuffle(warp, in, lanes, mode);                                                           \
    }
SHUFFLES(AS_SHUFFLE)

/* Each lane folds its members' values: the total starts from its own value, and takes each other's in turn.
 */
#define BIT(condition) ((uint64_t)(condition) << member)
#define FOLDS(X)                                                                             \
    X(all, "vote.sync.all", ONLY(PRED), 1, (total & other))                                  \
    X(any, "vote.sync.any", ONLY(PRED), 0, total | other)                                    \
    X(same, "vote.sync", ONLY(PRED), 1, (total && other == own)) /* .uni */                  \
    X(ballot, "vote.sync.ballot", ONLY(B32), 0, total | BIT(other))                          \
    X(match, "match.any.sync", BITS, 0, total | BIT(other == own))                           \
    X(add, "redux.sync.add", INTEGERS, 0, total + other)                                     \
    X(min, "redux.sync.min", INTEGERS, own, is_less(other, total, in->type) ? other : total) \
    X(max, "redux.sync.max", INTEGERS, own, is_less(total, other, in->type) ? other : total) \
    X(and, "redux.sync.and", ONLY(B32), own, (total & other))                                \
    X(or, "redux.sync.or", ONLY(B32), 0, total | other)                                      \
    X(xor, "redux.sync.xor", ONLY(B32), 0, total ^ other)

static void read_sources(const struct warp *warp, const struct instruction *in, row values) {
    enum type type = kiln_starts_with(in->text, "vote") ? PRED : in->type;
    for (unsigned lane = 0; lane < WARP_SIZE; lane++)
        values[lane] = extend(operand(warp, in, 1)[lane], type) ^ in->operand_negated;
}

#define AS_FOLD(tag, name, types, start, step)                                                \
    static void fold_##tag(struct warp *warp, const struct instruction *in, uint32_t lanes) { \
        row values;                                                                           \
        read_sources(warp, in, values);                                                       \
        each_lane(lane, gather(warp, in, lanes)) {                                            \
            uint64_t own = values[lane], total = start;                                       \
            (void)own;                                                                        \
            each_lane(member, members(warp, in, lane)) {                                      \
                uint64_t other = values[member];                                              \
                total = step;                                                                 \
            }                                                                                 \
            operand(warp, in, 0)[lane] = total;                                               \
        }                                                                                     \
    }
FOLDS(AS_FOLD)

#define AS_SHUFFLE_ROW(name, mode) {"shfl.sync." #name, "rrrrr", ONLY(B32), 0, shuffle_##name, true},
#define AS_FOLD_ROW(tag, name, types, start, step) {name, "rrr", types, HINT, fold_##tag, true},
const struct opcode control_opcodes[] = {
    {"bra", "l", NO_TYPE, HINT, branch, true},
    {"brx.idx", "rl", NO_TYPE, HINT, branch_by_index, true},
    {"call", "", NO_TYPE, HINT, call, true},
    {"ret", "", NO_TYPE, HINT, return_to_caller, true},
    {"exit", "", NO_TYPE, 0, exit_thread, true},
    {"trap", "", NO_TYPE, 0, trap, true},
    {"nanosleep", "r", ONLY(U32), 0, nap, true},
    {"bar.sync", "r", NO_TYPE, HINT, barrier, true},
    {"barrier.sync", "r", NO_TYPE, HINT, barrier, true},
    {"barrier.sync.aligned", "r", NO_TYPE, HINT, barrier, true},
    {"bar.warp.sync", "r", NO_TYPE, 0, warp_barrier, true},
    {"activemask", "r", ONLY(B32), 0, active_mask, false},
    SHUFFLES(AS_SHUFFLE_ROW) FOLDS(AS_FOLD_ROW){0},
};
