/* Collapsed loops, which clang joins into one whose counter it divides. Where work-items take turns over such a
 * loop on the host, a turn ends with its row. The quotient is then the same for all lanes, and the rest consecutive.
 *   row = (turn + lane) / width  ->  row = turn / width;  room = width - 1 - turn % width;  if (lane <= room) ...
 */
#include "passes/openmp/kmpc.h"

#define ROW_MARK "kiln.room"
/* A constant that is smaller is cheap to divide by, and would leave lanes idle. */
enum { NARROWEST_ROW = 16 };

static LLVMValueRef division_of(LLVMValueRef dividend) {
    kiln_each_use(use, dividend) {
        LLVMValueRef user = LLVMGetUser(use);
        if ((kiln_opcode(user) == LLVMSDiv || kiln_opcode(user) == LLVMUDiv) &&
            LLVMGetOperand(user, 0) == dividend)
            return user;
    }
    return NULL;
}

/* Only clang's own code reads the counter, so these divisions leave no remainder of the whole count. */
unsigned kiln_count_divisions(LLVMValueRef counter) {
    unsigned count = 0;
    kiln_each_use(load, counter) {
        if (!count && division_of(LLVMGetUser(load)))
            count = 1;
        kiln_each_use(use, LLVMGetUser(load))
            if (kiln_opcode(LLVMGetUser(use)) == LLVMSub && division_of(LLVMGetUser(use)))
                return 2;
    }
    return count;
}

struct split kiln_find_split(LLVMValueRef whole) {
    LLVMValueRef quotient = division_of(whole), divisor = quotient ? LLVMGetOperand(quotient, 1) : NULL;
    int64_t constant;
    size_t divisions = 0;
    kiln_each_use(use, whole)
        divisions += kiln_is_division(LLVMGetUser(use));
    if (divisions != 1 || !quotient || (kiln_read_constant(divisor, &constant) && constant < NARROWEST_ROW))
        return (struct split){0};
    kiln_each_use(use, whole) {
        LLVMValueRef rest = LLVMGetUser(use);
        LLVMValueRef product = kiln_opcode(rest) == LLVMSub ? LLVMGetOperand(rest, 1) : NULL;
        if (product && kiln_opcode(product) == LLVMMul && LLVMGetOperand(product, 0) == quotient &&
            LLVMGetOperand(product, 1) == divisor)
            return (struct split){whole, quotient, divisor, rest};
    }
    return (struct split){0};
}

LLVMValueRef kiln_build_row_mark(struct kiln_job *job, LLVMValueRef turn, LLVMValueRef lane) {
    const char *name = kiln_format(job->arena, ROW_MARK ".%u", kiln_bits_of(turn));
    return kiln_build_call(job, name, LLVMTypeOf(turn), KILN_VALUES(turn, lane));
}

static LLVMValueRef counter_of(LLVMValueRef mark) {
    kiln_each_use(use, LLVMGetOperand(mark, 1))
        if (kiln_opcode(LLVMGetUser(use)) == LLVMAdd &&
            LLVMGetOperand(LLVMGetUser(use), 0) == LLVMGetOperand(mark, 0))
            return LLVMGetUser(use);
    return NULL;
}

/* Clang works out a row's width anew in each iteration, from values that were known before the loop. */
static bool hoist(struct kiln_job *job, LLVMValueRef value, LLVMValueRef counter, LLVMValueRef mark) {
    if (!LLVMIsAInstruction(value) || LLVMGetInstructionParent(value) != LLVMGetInstructionParent(counter))
        return true;
    if (value == counter || !(LLVMIsABinaryOperator(value) || LLVMIsACastInst(value)))
        return false;
    for (int i = 0; i < LLVMGetNumOperands(value); i++)
        if (!hoist(job, LLVMGetOperand(value, i), counter, mark))
            return false;
    LLVMInstructionRemoveFromParent(value);
    kiln_build_before(job, mark);
    LLVMInsertIntoBuilder(job->builder, value);
    return true;
}

static LLVMValueRef build_room(struct kiln_job *job, LLVMValueRef mark) {
    LLVMBuilderRef builder = job->builder;
    LLVMValueRef counter = counter_of(mark), turn = LLVMGetOperand(mark, 0),
                 any = LLVMConstAllOnes(LLVMTypeOf(turn));
    struct KILN_LIST(struct split) splits = {0};
    for (struct split split = counter ? kiln_find_split(counter) : (struct split){0}; split.whole;
         split = kiln_find_split(split.rest)) {
        if (LLVMGetInstructionParent(split.quotient) != LLVMGetInstructionParent(counter) ||
            !hoist(job, split.divisor, counter, mark))
            break;
        kiln_push(job->arena, &splits, split);
    }
    if (!splits.len)
        return any;
    kiln_build_before(job, mark);
    LLVMValueRef is_host = kiln_build_is_host(job), room = any;
    LLVMValueRef rest =
        LLVMBuildSelect(builder, is_host, turn, LLVMBuildAdd(builder, turn, LLVMGetOperand(mark, 1), ""), "");
    kiln_each(split, splits) {
        LLVMValueRef quotient = LLVMBuildUDiv(builder, rest, split.divisor, "");
        rest = LLVMBuildSub(builder, rest, LLVMBuildMul(builder, quotient, split.divisor, ""), "");
        room = LLVMBuildAdd(builder, LLVMBuildSub(builder, split.divisor, rest, ""), any, "");
        kiln_replace_and_erase(split.quotient, quotient);
    }
    return LLVMBuildSelect(builder, is_host, room, any, "");
}

void kiln_keep_turns_in_rows(struct kiln_job *job, LLVMValueRef fn) {
    struct kiln_values marks = kiln_calls_in(job, fn, ROW_MARK);
    if (marks.len)
        kiln_shim_run_on_function(fn, "sroa<preserve-cfg>,early-cse");
    marks = kiln_calls_in(job, fn, ROW_MARK);
    kiln_each(mark, marks)
        kiln_replace_and_erase(mark, build_room(job, mark));
}
