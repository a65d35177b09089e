#include "analysis/call_targets.h"

#include "ir/inspect.h"
#include "ir/shim.h"

#define INDIRECT_MARK "kiln.indirect"

void kiln_mark_indirect(struct kiln_job *job, LLVMValueRef call, bool is_indirect) {
    LLVMSetMetadata(call, kiln_md_kind(job, INDIRECT_MARK), is_indirect ? kiln_md_node(job, NULL, 0) : NULL);
}

bool kiln_is_marked_indirect(struct kiln_job *job, LLVMValueRef inst) {
    return LLVMIsACallInst(inst) && LLVMHasMetadata(inst) && kiln_metadata(job, inst, INDIRECT_MARK);
}

/* ---- Types ---- */

/* Each class has a sequence of registers, or the stack, to itself. */
enum class { IN_INTEGER, IN_VECTOR, IN_MEMORY, CLASS_COUNT };

static LLVMTypeRef type_attribute(LLVMValueRef holder, unsigned param, const char *name) {
    LLVMAttributeRef attribute = kiln_attribute(holder, param + 1, name);
    return attribute ? LLVMGetTypeAttributeValue(attribute) : NULL;
}

/* The width of an integer or pointer, else 0. */
static unsigned word_bits(LLVMTypeRef type) {
    return LLVMGetTypeKind(type) == LLVMPointerTypeKind ? 64 : kiln_int_bits(type);
}

static enum class class_of(LLVMValueRef holder, unsigned param, LLVMValueRef value) {
    return type_attribute(holder, param, "byval") ? IN_MEMORY
           : word_bits(LLVMTypeOf(value))         ? IN_INTEGER
                                                  : IN_VECTOR;
}

static enum kiln_fit fit_of_value(LLVMTypeRef given, LLVMTypeRef wanted) {
    return given == wanted ? FIT_TYPE : word_bits(given) && word_bits(wanted) ? FIT_REGISTERS : FIT_NONE;
}

static enum kiln_fit fit_of_argument(struct kiln_job *job, LLVMValueRef call, unsigned argument,
                                     LLVMValueRef fn, unsigned param) {
    LLVMTypeRef given = type_attribute(call, argument, "byval"), wanted = type_attribute(fn, param, "byval");
    if (given)
        return kiln_size_of(job, given) == kiln_size_of(job, wanted) ? FIT_TYPE : FIT_NONE;
    if (!type_attribute(call, argument, "sret") != !type_attribute(fn, param, "sret"))
        return FIT_NONE;
    return fit_of_value(LLVMTypeOf(LLVMGetOperand(call, argument)), LLVMTypeOf(LLVMGetParam(fn, param)));
}

static enum kiln_fit fit_of_result(LLVMValueRef call, LLVMTypeRef result) {
    if (kiln_is_void(LLVMTypeOf(call)))
        return FIT_TYPE;
    /* The bits above a narrow result are not defined. */
    enum kiln_fit fit =
        word_bits(result) < word_bits(LLVMTypeOf(call)) ? FIT_NONE : fit_of_value(result, LLVMTypeOf(call));
    return fit || LLVMGetFirstUse(call) ? fit : FIT_REGISTERS;
}

static enum kiln_fit worse(enum kiln_fit a, enum kiln_fit b) {
    return a < b ? a : b;
}

enum kiln_fit kiln_fit_of(struct kiln_job *job, LLVMValueRef call, LLVMValueRef fn, unsigned *sources) {
    LLVMTypeRef type = LLVMGlobalGetValueType(fn), called = LLVMGetCalledFunctionType(call);
    unsigned count = LLVMGetNumArgOperands(call), params = LLVMCountParams(fn), next[CLASS_COUNT] = {0};
    if (LLVMGetInstructionCallConv(call) != LLVMGetFunctionCallConv(fn))
        return FIT_NONE;
    /* A call without a prototype has a variadic type, with all its arguments as parameters. */
    bool same_list = LLVMCountParamTypes(called) == params &&
                     (LLVMIsFunctionVarArg(type) ? LLVMIsFunctionVarArg(called) : count == params);
    enum kiln_fit fit =
        worse(same_list ? FIT_TYPE : FIT_REGISTERS, fit_of_result(call, LLVMGetReturnType(type)));
    for (unsigned i = 0; fit && i < params; i++) {
        enum class class = class_of(fn, i, LLVMGetParam(fn, i));
        unsigned at = next[class];
        while (at < count && class_of(call, at, LLVMGetOperand(call, at)) != class)
            at++;
        if (at == count || (at != i && LLVMIsFunctionVarArg(type)))
            return FIT_NONE;
        fit = worse(worse(fit, at == i ? FIT_TYPE : FIT_REGISTERS), fit_of_argument(job, call, at, fn, i));
        next[class] = at + 1;
        if (sources)
            sources[i] = at;
    }
    return fit;
}

bool kiln_calls_alike(LLVMValueRef a, LLVMValueRef b) {
    bool alike = LLVMGetCalledFunctionType(a) == LLVMGetCalledFunctionType(b) &&
                 LLVMGetInstructionCallConv(a) == LLVMGetInstructionCallConv(b) &&
                 LLVMGetNumArgOperands(a) == LLVMGetNumArgOperands(b) &&
                 !LLVMGetFirstUse(a) == !LLVMGetFirstUse(b);
    for (unsigned i = 0; alike && i < LLVMGetNumArgOperands(a); i++)
        alike = LLVMTypeOf(LLVMGetOperand(a, i)) == LLVMTypeOf(LLVMGetOperand(b, i)) &&
                type_attribute(a, i, "byval") == type_attribute(b, i, "byval") &&
                type_attribute(a, i, "sret") == type_attribute(b, i, "sret");
    return alike;
}

/* ---- Addresses ---- */

static void add_takers(struct kiln_job *job, LLVMValueRef constant, struct kiln_values *takers) {
    kiln_each_use(use, constant) {
        LLVMValueRef user = LLVMGetUser(use);
        if (LLVMIsACallInst(user) && use == LLVMGetOperandUse(user, LLVMGetNumOperands(user) - 1))
            continue;
        if (LLVMIsAInstruction(user) || LLVMIsAGlobalObject(user))
            kiln_push(job->arena, takers, LLVMIsAInstruction(user) ? kiln_function_of(user) : user);
        else if (!LLVMIsABlockAddress(user))
            add_takers(job, user, takers);
    }
}

struct kiln_values kiln_takers_of(struct kiln_job *job, LLVMValueRef fn) {
    struct kiln_values takers = {0};
    add_takers(job, fn, &takers);
    return takers;
}

struct kiln_values kiln_taken_functions(struct kiln_job *job) {
    struct kiln_values taken = {0};
    kiln_each_function(fn, job->module) {
        kiln_shim_remove_dead_constant_users(fn);
        if (kiln_is_address_taken(fn))
            kiln_push(job->arena, &taken, fn);
    }
    return taken;
}

/* ---- Targets ---- */

struct kiln_points_to *kiln_analyse_device_pointers(struct kiln_job *job, struct kiln_values exposed) {
    struct kiln_values roots = {0};
    kiln_each(fn, exposed)
        kiln_push(job->arena, &roots, fn);
    kiln_each_global(global, job->module)
        if (!LLVMIsGlobalConstant(global) && !LLVMIsThreadLocal(global) && !kiln_is_shared_variable(global))
            kiln_push(job->arena, &roots, global);
    return kiln_analyse_pointers(job, roots);
}

struct kiln_call_sites kiln_find_call_sites(struct kiln_job *job, struct kiln_points_to *analysis,
                                            struct kiln_values exposed) {
    struct kiln_call_sites sites = {0};
    struct kiln_values all = kiln_all_instructions(job), taken = kiln_taken_functions(job);
    struct kiln_map is_exposed = kiln_set_of(job, exposed);
    kiln_each(call, all) {
        if (!kiln_is_indirect_call(call))
            continue;
        struct kiln_pointees pointees = kiln_pointees_of(analysis, LLVMGetCalledValue(call));
        struct kiln_map traced = kiln_set_of(job, pointees.objects);
        struct kiln_call_site site = {call, .is_open = pointees.unknown || pointees.from_launch};
        kiln_each(fn, taken) {
            bool is_traced = kiln_map_get(&traced, fn);
            if (!is_traced && !(site.is_open && kiln_map_get(&is_exposed, fn)))
                continue;
            enum kiln_fit fit = kiln_fit_of(job, call, fn, NULL);
            if (fit == FIT_TYPE || (fit && (is_traced || kiln_tag(fn, KILN_FUNCTION_INDEX, KILN_TAG_CAST))))
                kiln_push(job->arena, &site.targets, fn);
        }
        kiln_push(job->arena, &sites, site);
    }
    return sites;
}

struct kiln_values kiln_compared_functions(struct kiln_job *job, struct kiln_points_to *analysis,
                                           LLVMValueRef inst) {
    struct kiln_values functions = {0};
    LLVMOpcode opcode = kiln_opcode(inst);
    for (unsigned side = 0; (opcode == LLVMICmp || opcode == LLVMSub || opcode == LLVMXor) && side < 2;
         side++) {
        LLVMValueRef other = LLVMGetOperand(inst, !side);
        struct kiln_pointees others = kiln_pointees_of(analysis, other);
        /* The analysis takes a narrow value from unknown memory for a number, but memcmp compares such. */
        if (!others.unknown && !others.from_launch && (others.objects.len || LLVMIsAConstant(other)))
            continue;
        struct kiln_pointees pointees = kiln_pointees_of(analysis, LLVMGetOperand(inst, side));
        kiln_each(object, pointees.objects)
            if (LLVMIsAFunction(object))
                kiln_push(job->arena, &functions, object);
    }
    return functions;
}
