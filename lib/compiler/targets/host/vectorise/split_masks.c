/* Keep a mask in one piece for each register of data. The back end would hold 64 lanes in one mask register, and
 * join and part them in every turn of a loop.
 *   %m = fcmp <32 x float> %a, %b  ->  two of <16 x float>, which each other user joins for itself
 */
#include "ir/inspect.h"
#include "ir/shim.h"
#include "ir/shim_legalise.h"
#include "targets/host/vectorise/access.h"

struct splitter {
    struct vectoriser *v;
    unsigned lanes;         /* of a piece */
    struct kiln_map pieces; /* a mask that is split -> its list */
    struct kiln_map joined; /* the same for the masks that are made from those */
};

static bool is_split(const struct splitter *s, LLVMValueRef inst) {
    if (LLVMTypeOf(inst) != s->v->mask_type)
        return LLVMIsASelectInst(inst) && kiln_map_get(&s->pieces, LLVMGetOperand(inst, 0)) &&
               kiln_size_of(s->v->job, LLVMGetElementType(LLVMTypeOf(inst))) >= sizeof(float);
    if (LLVMIsACmpInst(inst))
        return kiln_size_of(s->v->job, LLVMGetElementType(LLVMTypeOf(LLVMGetOperand(inst, 0)))) >=
               sizeof(float);
    return LLVMIsAPHINode(inst) || LLVMIsABinaryOperator(inst) || LLVMIsAFreezeInst(inst) ||
           LLVMIsASelectInst(inst);
}

static LLVMValueRef piece_of(struct splitter *s, LLVMValueRef value, unsigned index);

static LLVMValueRef copy_for_piece(struct splitter *s, LLVMValueRef inst, unsigned index) {
    LLVMValueRef piece = LLVMInstructionClone(inst);
    for (int i = 0; i < LLVMGetNumOperands(inst); i++)
        LLVMSetOperand(piece, i, piece_of(s, LLVMGetOperand(inst, i), index));
    kiln_shim_set_type(piece, LLVMVectorType(LLVMGetElementType(LLVMTypeOf(inst)), s->lanes));
    LLVMInsertIntoBuilder(s->v->builder, piece);
    return piece;
}

static LLVMValueRef piece_of(struct splitter *s, LLVMValueRef value, unsigned index) {
    const struct kiln_values *pieces = kiln_map_get(&s->pieces, value);
    if (pieces || !kiln_is_vector(LLVMTypeOf(value)))
        return pieces ? pieces->at[index] : value;
    if (LLVMIsAGetElementPtrInst(value)) /* a gather must still see its base and its indices */
        return copy_for_piece(s, value, index);
    return kiln_vector_pick(s->v, value, NULL, (int)(index * s->lanes), 1, s->lanes);
}

static void split(struct splitter *s, LLVMValueRef inst) {
    struct kiln_job *job = s->v->job;
    struct kiln_values *pieces = kiln_new(job->arena, struct kiln_values, 1);
    LLVMTypeRef type = LLVMVectorType(LLVMGetElementType(LLVMTypeOf(inst)), s->lanes);
    kiln_build_before(job, inst);
    for (unsigned index = 0; index < s->v->width / s->lanes; index++)
        kiln_push(job->arena, pieces,
                  LLVMIsAPHINode(inst) ? LLVMBuildPhi(job->builder, type, "")
                                       : copy_for_piece(s, inst, index));
    if (LLVMTypeOf(inst) == s->v->mask_type)
        kiln_map_put(job->arena, &s->pieces, inst, pieces);
    else
        LLVMReplaceAllUsesWith(inst, kiln_vector_join(s->v, *pieces));
}

/* False unless it is a masked access whose mask is split. */
static bool split_access(struct splitter *s, LLVMValueRef call) {
    struct kiln_job *job = s->v->job;
    if (!kiln_starts_with(kiln_callee_name(call), "llvm.masked."))
        return false;
    bool stores = kiln_is_void(LLVMTypeOf(call));
    LLVMValueRef address = LLVMGetOperand(call, stores), value = stores ? LLVMGetOperand(call, 0) : NULL,
                 mask = LLVMGetOperand(call, stores + 1 + KILN_LLVM_MASKED_ACCESS_TAKES_ALIGNMENT);
    LLVMTypeRef type = LLVMVectorType(LLVMGetElementType(LLVMTypeOf(stores ? value : call)), s->lanes);
    if (!kiln_map_get(&s->pieces, mask) || kiln_size_of(job, LLVMGetElementType(type)) < sizeof(float))
        return false;
    struct kiln_values results = {0};
    kiln_build_before(job, call);
    for (unsigned index = 0; index < s->v->width / s->lanes; index++) {
        LLVMValueRef own = kiln_is_pointer(address)
                               ? kiln_vector_add_bytes(s->v, address, index * kiln_size_of(job, type))
                               : piece_of(s, address, index);
        kiln_push(job->arena, &results,
                  kiln_vector_masked(s->v, type, own, stores ? piece_of(s, value, index) : NULL,
                                     piece_of(s, mask, index)));
    }
    kiln_replace_and_erase(call, stores ? NULL : kiln_vector_join(s->v, results));
    return true;
}

static void connect_pieces(struct splitter *s, LLVMValueRef phi) {
    const struct kiln_values *pieces = kiln_map_get(&s->pieces, phi);
    for (unsigned i = 0; i < LLVMCountIncoming(phi); i++) {
        LLVMBasicBlockRef from = LLVMGetIncomingBlock(phi, i);
        kiln_build_before(s->v->job, LLVMGetBasicBlockTerminator(from));
        kiln_each_at(index, piece, *pieces) {
            LLVMValueRef value = piece_of(s, LLVMGetIncomingValue(phi, i), index);
            LLVMAddIncoming(piece, &value, &from, 1);
        }
    }
}

/* Whether any lane is set shows in the pieces or-ed together, and whether all are in the pieces and-ed. */
static void fold_test(struct splitter *s, LLVMValueRef test) {
    LLVMValueRef bits = LLVMIsAICmpInst(test) ? LLVMIsABitCastInst(LLVMGetOperand(test, 0)) : NULL;
    const struct kiln_values *pieces = bits ? kiln_map_get(&s->joined, LLVMGetOperand(bits, 0)) : NULL;
    if (!pieces || LLVMGetICmpPredicate(test) > LLVMIntNE)
        return;
    bool is_all = LLVMGetICmpPredicate(test) == LLVMIntEQ;
    LLVMValueRef (*compared)(LLVMTypeRef) = is_all ? LLVMConstAllOnes : LLVMConstNull;
    if (LLVMGetOperand(test, 1) != compared(LLVMTypeOf(bits)))
        return;
    struct kiln_job *job = s->v->job;
    kiln_build_before(job, test);
    LLVMOpcode opcode = is_all ? LLVMAnd : LLVMOr;
    LLVMValueRef halves[2] = {0};
    kiln_each_at(index, piece, *pieces)
        halves[index % 2] =
            index < 2 ? piece : LLVMBuildBinOp(job->builder, opcode, halves[index % 2], piece, "");
    bits = LLVMBuildBitCast(job->builder, LLVMBuildBinOp(job->builder, opcode, halves[0], halves[1], ""),
                            kiln_int_type(job, s->lanes), "");
    LLVMSetOperand(test, 0, bits);
    LLVMSetOperand(test, 1, compared(LLVMTypeOf(bits)));
}

static void join_operands(struct splitter *s, LLVMValueRef inst) {
    for (int i = 0; i < LLVMGetNumOperands(inst); i++) {
        struct kiln_values *pieces = kiln_map_get(&s->pieces, LLVMGetOperand(inst, i));
        if (pieces) {
            kiln_build_before(s->v->job, inst);
            LLVMSetOperand(inst, i, kiln_vector_join(s->v, *pieces));
            kiln_map_put(s->v->job->arena, &s->joined, LLVMGetOperand(inst, i), pieces);
        }
    }
}

void kiln_vector_split_masks(struct vectoriser *v, unsigned lanes) {
    struct splitter s = {.v = v, .lanes = lanes};
    kiln_shim_remove_unreachable_blocks(v->fn);
    kiln_shim_run_on_function(v->fn, "mem2reg,adce");
    struct kiln_places blocks = kiln_describe_flow(v->job, v->fn);
    struct kiln_values phis = {0};
    kiln_each(place, blocks) {
        for (LLVMValueRef inst = LLVMGetFirstInstruction(place.block), next; inst; inst = next) {
            next = LLVMGetNextInstruction(inst);
            if (split_access(&s, inst))
                continue;
            if (!is_split(&s, inst)) {
                join_operands(&s, inst);
                fold_test(&s, inst);
                continue;
            }
            split(&s, inst);
            if (LLVMIsAPHINode(inst))
                kiln_push(v->job->arena, &phis, inst);
        }
    }
    kiln_each(phi, phis)
        connect_pieces(&s, phi);
}
