/* Refuse what a GPU cannot run. Every fault is reported, with the calls that lead to it and a way out.
 * Needs: unreachable code removed, and calls not yet inlined.  Leaves: the module as it was.
 *   call ptr @fopen(...)  ->  error: 'fopen' has no device definition
 */
#include <dlfcn.h>
#include <string.h>

#include "analysis/builtins.h"
#include "analysis/libc.h"
#include "cpu/cpu.h"
#include "ir/address.h"
#include "ir/inspect.h"
#include "passes/check/check.h"
#include "passes/lower/lower.h"

enum { LARGEST_PRIVATE_ARRAY = 512 * 1024 }; /* CUDA's limit on local memory for one thread */

/* What every back end takes, directly or through its target's legalising. */
static const char *const portable_intrinsics[] = {
    "abs.",
    "smax.",
    "smin.",
    "umax.",
    "umin.",
    "scmp.",
    "ucmp.",
    "ctpop.",
    "ctlz.",
    "cttz.",
    "bswap.",
    "bitreverse.",
    "fshl.",
    "fshr.",
    "sadd.",
    "uadd.",
    "ssub.",
    "usub.",
    "smul.with.",
    "umul.with.",
    "sshl.sat.",
    "ushl.sat.",
    "fptosi.sat.",
    "fptoui.sat.",
    "vector.reduce.",
    "fmuladd.",
    "is.fpclass.",
    "minimum.",
    "maximum.",
    "memcpy.",
    "memmove.",
    "memset.",
    "lifetime.",
    "assume",
    "expect.",
    "dbg.",
    "experimental.noalias.",
    "sideeffect",
    "stacksave",
    "stackrestore",
    "trap",
#define KILN_EXACT(name, intrinsic, arity) #intrinsic ".",
#include "device/math.def"
};

static void refuse(struct kiln_job *job, LLVMValueRef inst, const char *problem, const char *way_out) {
    kiln_error(job, inst, "%s", problem);
    kiln_note_call_chain(job, inst);
    kiln_note(job, NULL, "%s", way_out);
}

static bool may_be_native(LLVMValueRef inst) {
    return kiln_tag(kiln_function_of(inst), KILN_FUNCTION_INDEX, KILN_TAG_NATIVE);
}

static bool starts_with_own(const char *name, const char *start) {
    return start && kiln_starts_with(name, start);
}

/* Such IR may call the vendor's library, and its assembly is the target's. */
static bool is_vendors_ir(struct kiln_job *job, LLVMValueRef inst) {
    const char *source = kiln_tag(kiln_function_of(inst), KILN_FUNCTION_INDEX, KILN_TAG_SOURCE);
    return job->target->own_functions && source && strcmp(source, job->target->name) == 0;
}

static void check_intrinsic(struct kiln_job *job, LLVMValueRef call) {
    const char *name = kiln_callee_name(call), *operation = name + strlen("llvm.");
    if (kiln_starts_with_any(operation, portable_intrinsics, KILN_COUNT(portable_intrinsics)) ||
        starts_with_own(name, job->target->own_intrinsics) || kiln_starts_with(operation, "va_"))
        return; /* one that is left belongs to a function that is refused */
    if (kiln_starts_with(name, kiln_cpu.intrinsics))
        refuse(job, call,
               kiln_format(job->arena, "the %s intrinsic '%s' cannot run in a kernel", kiln_cpu.family, name),
               kiln_format(job->arena,
                           "use plain C; a library usually has a -D switch that turns its %s code off",
                           kiln_cpu.vector_sets));
    else if (kiln_starts_with(operation, "experimental.constrained."))
        refuse(job, call, "a kernel has no floating-point environment",
               "compile this file without -frounding-math, -ftrapping-math and FENV_ACCESS");
    else
        refuse(job, call,
               kiln_format(job->arena, "the builtin '%s' is not available on the %s target", name,
                           job->target->platform),
               "use plain C instead, or call it on the host");
}

static void check_undefined_callee(struct kiln_job *job, LLVMValueRef call) {
    const char *name = kiln_callee_name(call);
    bool is_math =
        kiln_is_math_function(name) && kiln_math_function_type(job, name) == LLVMGetCalledFunctionType(call);
    if (is_math || kiln_is_target_function(name) || kiln_is_setjmp(kiln_callee(call)) ||
        kiln_is_longjmp(kiln_callee(call)) || job->session->options.partial || may_be_native(call) ||
        (job->target->runs_in_process && kiln_starts_with(name, KILN_HOSTS_OWN)) ||
        (starts_with_own(name, job->target->own_functions) && is_vendors_ir(job, call)))
        return;
    static const char define_it[] =
        "define it in a file that kilncc compiles and links into this program, or call it on the host";
    const char *way_out = define_it;
    if (kiln_starts_with(name, "kiln_launch"))
        way_out =
            "only host code can launch; to run a kernel's body in this work-item, call it like a function";
    if (kiln_starts_with(name, "_Z") &&
        kiln_tag(kiln_function_of(call), KILN_FUNCTION_INDEX, KILN_TAG_SOURCE))
        way_out = "IR may use only the simpler of OpenCL's builtins; for the rest, give kilncc the .cl file";
    refuse(job, call, kiln_format(job->arena, "'%s' has no device definition", name), way_out);
    /* Nothing in the IR tells an inline function from another, but the C library's are none. */
    if (way_out == define_it && !dlsym(RTLD_DEFAULT, name))
        kiln_note(job, NULL,
                  "if it is defined 'inline', write 'static inline'; without that it has no body at -O0");
}

static void check_call(struct kiln_job *job, LLVMValueRef call) {
    LLVMValueRef callee = kiln_callee(call);
    if (kiln_is_inline_ptx(call)) {
        if (!job->target->takes_inline_ptx)
            refuse(job, call, "inline PTX runs only on the cuda target",
                   "put it under 'if (kiln_target() == KILN_TARGET_CUDA)'");
    } else if (kiln_inline_asm_of(call)) {
        if (!may_be_native(call) && !is_vendors_ir(job, call))
            refuse(job, call, "the host's asm cannot run in a kernel",
                   "write it in C, or put it under 'if (kiln_target() == KILN_TARGET_HOST)'");
    } else if (!callee) {
        refuse(job, call, "a kernel cannot call through a function pointer whose targets are unknown",
               "call the function by name, or pass a number and choose with a switch");
    } else if (LLVMGetIntrinsicID(callee)) {
        check_intrinsic(job, call);
    } else if (LLVMGetCalledFunctionType(call) != LLVMGlobalGetValueType(callee) &&
               (!LLVMIsDeclaration(callee) || kiln_is_target_function(kiln_name(callee)))) {
        refuse(job, call,
               kiln_format(job->arena, "this call does not match the definition of '%s'", kiln_name(callee)),
               "declare it with a prototype, in a header that both files include");
    } else if (LLVMIsDeclaration(callee)) {
        check_undefined_callee(job, call);
    } else if (LLVMIsFunctionVarArg(LLVMGlobalGetValueType(callee)) &&
               LLVMGetFunctionCallConv(callee) != LLVMCCallConv) {
        refuse(job, call,
               kiln_format(job->arena, "'%s' takes variable arguments by another system's convention",
                           kiln_name(callee)),
               "remove its ms_abi attribute");
    }
}

static void check_alloca(struct kiln_job *job, LLVMValueRef alloca) {
    unsigned long long size = kiln_is_dynamic_alloca(alloca) ? 0 : kiln_alloca_size(job, alloca);
    if (size > LARGEST_PRIVATE_ARRAY)
        refuse(job, alloca,
               kiln_format(job->arena, "a local variable of %llu bytes is over a work-item's limit of %d",
                           size, LARGEST_PRIVATE_ARRAY),
               "allocate it with kiln_alloc, and give each work-item a part");
}

static bool is_long_double(LLVMValueRef value) {
    LLVMTypeKind kind = LLVMGetTypeKind(kiln_scalar_type(LLVMTypeOf(value)));
    return kind == LLVMX86_FP80TypeKind || kind == LLVMFP128TypeKind || kind == LLVMPPC_FP128TypeKind;
}

static bool uses_long_double(LLVMValueRef inst) {
    bool found = is_long_double(inst);
    for (int i = 0; !found && i < LLVMGetNumOperands(inst); i++)
        found = is_long_double(LLVMGetOperand(inst, i));
    return found;
}

static void check_write(struct kiln_job *job, LLVMValueRef inst, LLVMValueRef pointer) {
    LLVMValueRef global = LLVMIsAGlobalVariable(kiln_object_of(pointer));
    if (global && kiln_marked_space(global) == SPACE_CONSTANT)
        refuse(job, inst,
               kiln_format(job->arena, "a kernel cannot write to '%s', which is in constant memory",
                           kiln_name(global)),
               "keep data that changes in memory from kiln_alloc");
}

static void check_instruction(struct kiln_job *job, LLVMValueRef inst) {
    if (kiln_written_address(inst))
        check_write(job, inst, kiln_written_address(inst));
    switch (kiln_opcode(inst)) {
    case LLVMCall:
        check_call(job, inst);
        break;
    case LLVMAlloca:
        check_alloca(job, inst);
        break;
    case LLVMIndirectBr:
    case LLVMCallBr:
        refuse(job, inst, "a kernel cannot jump to a computed label", "use a switch");
        break;
    case LLVMInvoke:
        refuse(job, inst, "a kernel cannot handle exceptions", "compile this file without -fexceptions");
        break;
    default:
        break;
    }
}

static void refuse_initialiser(struct kiln_job *job, LLVMValueRef use, LLVMValueRef variable) {
    const char *name = kiln_source_name(job, variable);
    kiln_error(job, variable, "the shared variable '%s' cannot have an initialiser", name);
    kiln_note(job, use, "'%s' is used here", name);
    kiln_note_call_chain(job, use);
    kiln_note(job, NULL, "assign to it in the kernel, then call kiln_barrier()");
}

static void refuse_host_variable(struct kiln_job *job, LLVMValueRef use, LLVMValueRef variable) {
    bool in_program = job->session->options.in_program;
    const char *cause =
        in_program ? "its object has no symbol for it" : "this device code is no part of the program";
    refuse(
        job, use,
        kiln_format(job->arena, "'%s' is a host variable that the program may write, and %s",
                    kiln_source_name(job, variable), cause),
        in_program
            ? "compile its file again with this kilncc"
            : "make it const, pass its value to the kernel, or mark it KILN_GLOBAL to keep it on the device");
    const char *change = kiln_variable_tag(job, variable, KILN_TAG_CHANGE);
    if (change)
        kiln_note(job, NULL, "%s", change);
}

/* Checks the variables and function addresses in a constant that inst uses. Each is reported once. */
static void check_constant(struct kiln_job *job, LLVMValueRef inst, LLVMValueRef constant,
                           struct kiln_map *seen) {
    if (!LLVMIsAConstant(constant) || LLVMIsABlockAddress(constant) ||
        !kiln_set_add(job->arena, seen, constant))
        return;
    const char *name = kiln_name(constant);
    bool is_listed = LLVMIsAGlobalObject(constant) && job->session->options.in_program &&
                     kiln_variable_tag(job, constant, KILN_TAG_LISTED);
    /* What is left of a function that was called through a pointer is the address of the host's. */
    if (LLVMIsAFunction(constant) && LLVMIsDeclaration(constant) && job->target->runs_in_process)
        return;
    if (LLVMIsAFunction(constant) || LLVMIsAGlobalIFunc(constant)) {
        refuse(job, inst,
               kiln_format(job->arena, "a kernel cannot use the address of function '%s' here", name),
               "call the function by name, or pass a number and choose with a switch");
        return;
    }
    if (!LLVMIsAGlobalVariable(constant) || is_listed) {
        /* Only its operands matter. */
    } else if (LLVMIsDeclaration(constant)) {
        if (!job->session->options.partial && !may_be_native(inst))
            refuse(
                job, inst, kiln_format(job->arena, "the variable '%s' has no device definition", name),
                "define it in a file that kilncc compiles and links into this program, declare it with its "
                "size, or pass its value to the kernel");
    } else if (kiln_marked_space(constant) == SPACE_SHARED) {
        if (kiln_is_initialised_shared(constant))
            refuse_initialiser(job, inst, constant);
    } else if (!LLVMIsGlobalConstant(constant) && !kiln_is_device_variable(constant) &&
               !LLVMIsThreadLocal(constant) && !job->session->options.partial) {
        refuse_host_variable(job, inst, constant);
    }
    for (int i = 0; i < LLVMGetNumOperands(constant); i++)
        check_constant(job, inst, LLVMGetOperand(constant, i), seen);
}

struct walk {
    struct kiln_map entered, constants;
};

static void check_function(struct kiln_job *job, LLVMValueRef fn, struct walk *walk) {
    kiln_set_add(job->arena, &walk->entered, fn);
    bool long_double_seen = kiln_tag(fn, KILN_FUNCTION_INDEX, KILN_TAG_NATIVE);
    kiln_each_instruction(inst, fn) {
        if (kiln_is_sanitizer_report(inst))
            continue;
        if (!uses_long_double(inst))
            check_instruction(job, inst);
        else if (!long_double_seen && (long_double_seen = true))
            refuse(job, inst, "long double is not available in a kernel",
                   "use double; a constant with the suffix L is a long double too");

        for (int i = 0; i < LLVMGetNumOperands(inst) - (LLVMIsACallInst(inst) != NULL); i++)
            check_constant(job, inst, LLVMGetOperand(inst, i), &walk->constants);

        LLVMValueRef callee = kiln_callee(inst);
        if (callee && !kiln_map_get(&walk->entered, callee))
            check_function(job, callee, walk);
    }
}

static void check_signature(struct kiln_job *job, LLVMValueRef kernel) {
    const char *name = kiln_name(kernel);
    LLVMTypeRef type = LLVMGlobalGetValueType(kernel);
    if (!kiln_is_void(LLVMGetReturnType(type)) || kiln_attribute(kernel, 1, "sret")) {
        kiln_error(job, kernel, "kernel '%s' must return void", name);
        kiln_note(job, NULL, "store the result through a pointer parameter");
    }
    if (LLVMIsFunctionVarArg(type)) {
        kiln_error(job, kernel, "kernel '%s' cannot be variadic", name);
        kiln_note(job, NULL, "give it a fixed list of parameters, or pass an array");
    }
    struct kiln_signature signature = kiln_signature_of(job, kernel);
    for (unsigned i = 0; i < signature.count; i++) {
        if (is_long_double(LLVMGetParam(kernel, i)))
            kiln_error(job, kernel, "parameter %u of kernel '%s' is a long double; use double", i + 1, name);
        if (signature.params[i].align > KILN_MAX_ALIGN)
            kiln_error(job, kernel,
                       "parameter %u of kernel '%s' is aligned to %u bytes, over the limit of %d", i + 1,
                       name, signature.params[i].align, KILN_MAX_ALIGN);
    }
    if (signature.size > KILN_MAX_ARGS_SIZE) {
        kiln_error(job, kernel, "the parameters of kernel '%s' take %u bytes, over the limit of %d", name,
                   signature.size, KILN_MAX_ARGS_SIZE);
        kiln_note(job, NULL, "copy large data to memory from kiln_alloc, and pass a pointer");
    }
}

static void check_group(struct kiln_job *job, LLVMValueRef kernel) {
    uint32_t size[3];
    kiln_group_size(kernel, KILN_TAG_REQD, size);
    if ((double)size[0] * size[1] * size[2] > KILN_MAX_GROUP_SIZE)
        kiln_error(job, kernel,
                   "kernel '%s' requires groups of %u x %u x %u work-items, over the limit of %d",
                   kiln_name(kernel), size[0], size[1], size[2], KILN_MAX_GROUP_SIZE);
    unsigned long long shared = kiln_shared_bytes(job, kernel);
    if (shared > KILN_MAX_STATIC_SHARED) {
        kiln_error(job, kernel, "kernel '%s' uses %llu bytes of shared memory, over the limit of %d",
                   kiln_name(kernel), shared, KILN_MAX_STATIC_SHARED);
        kiln_note(job, NULL,
                  "use smaller tiles, or kiln_dynamic_shared(), which may be as large as the device allows");
    }
}

bool kiln_check(struct kiln_job *job) {
    struct walk walk = {0};
    struct kiln_values kernels = kiln_kernels(job);
    kiln_each(kernel, kernels) {
        check_signature(job, kernel);
        check_group(job, kernel);
        check_function(job, kernel, &walk);
    }
    return false;
}
