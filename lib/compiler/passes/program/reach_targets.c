/* Have each kernel name the functions that it may call through pointers, so that it keeps them alive and gets
 * the parameters and flags that they need. A pointer that may come from the host may lead to any function of
 * its type whose address host code takes.
 * Needs: the whole program, host code included, after kiln-freeze-tables.  Leaves: KILN_TAG_EXPOSED and
 * KILN_TAG_CAST on functions.
 *   define void @k(ptr %f) { call %f(1) }  ->  define void @k(ptr %f) { call @kiln_may_call(@twice); call %f(1) }
 *
 * The pointers are traced in a copy of the device code, in the form that kiln-lower-function-pointers will meet.
 * A target can only take code away from that, so it finds no call that is not foreseen here.
 */
#include <stdlib.h>
#include <string.h>

#include "analysis/address_uses.h"
#include "analysis/builtins.h"
#include "analysis/call_targets.h"
#include "ir/inspect.h"
#include "passes/check/refusals.h"
#include "passes/lower/lower.h"
#include "passes/lower/pointers.h"
#include "passes/program/program.h"

#define TAG_ORIGINAL "kiln.original"
/* Of host code that only a pointer may lead to, in instructions. */
enum { MOST_HOST_CODE = 60000 };

struct search {
    struct kiln_job *job;
    struct kiln_values functions; /* a copy's TAG_ORIGINAL is a place here */
    struct kiln_values offered;   /* those whose address host code may hand to a kernel */
    struct kiln_map launchers;    /* the functions that name a kernel */
    struct kiln_map launching;    /* and those that lead to a launch, which are host code for certain */
    struct kiln_map exposed;
    struct kiln_values guests; /* those that are offered, and fit an open call */
    struct kiln_map is_guest;
    uint64_t host_code;
    bool is_full;
};

/* ---- What the host offers ---- */

/* These call their argument, and give it to nobody. */
static bool keeps_to_itself(LLVMValueRef call) {
    static const char *const prefixes[] = {"kiln_",   "pthread_", "thrd_create", "call_once",    "qsort",
                                           "bsearch", "atexit",   "on_exit",     "__cxa_atexit", "__kmpc_"};
    return kiln_callee(call) && LLVMIsDeclaration(kiln_callee(call)) &&
           kiln_starts_with_any(kiln_callee_name(call), prefixes, KILN_COUNT(prefixes));
}

static bool is_given_away(LLVMValueRef fn) {
    kiln_each_use(use, fn) {
        LLVMValueRef user = LLVMGetUser(use);
        if (!LLVMIsACallInst(user) ||
            (use != LLVMGetOperandUse(user, LLVMGetNumOperands(user) - 1) && !keeps_to_itself(user)))
            return true;
    }
    return false;
}

static bool is_taken_within(struct kiln_job *job, LLVMValueRef fn, const struct kiln_map *set) {
    struct kiln_values takers = kiln_takers_of(job, fn);
    kiln_each(taker, takers)
        if (kiln_map_get(set, taker) && LLVMGetLinkage(taker) != LLVMAppendingLinkage)
            return true;
    return false;
}

static bool is_launch(LLVMValueRef value) {
    return LLVMIsDeclaration(value) && kiln_starts_with(kiln_name(value), "kiln_launch");
}

static void find_offered(struct search *search) {
    struct kiln_job *job = search->job;
    struct kiln_values roots = kiln_host_roots(job), kernels = kiln_kernels(job);
    struct kiln_map host = kiln_reached_by_host(job, roots), is_root = kiln_set_of(job, roots);
    kiln_each(fn, search->functions) {
        bool is_named_outside =
            kiln_map_get(&is_root, fn) && !LLVMIsDeclaration(fn) && strcmp(kiln_name(fn), "main") != 0;
        if (!kiln_is_kernel(fn) &&
            (is_named_outside || (is_given_away(fn) && is_taken_within(job, fn, &host))))
            kiln_push(job->arena, &search->offered, fn);
    }
    search->launching = kiln_reaching(job, is_launch);
    kiln_each(kernel, kernels) {
        struct kiln_values takers = kiln_takers_of(job, kernel);
        kiln_each(taker, takers)
            kiln_set_add(job->arena, &search->launchers, taker);
    }
}

static bool is_among(struct kiln_values calls, LLVMValueRef call) {
    kiln_each(other, calls)
        if (kiln_calls_alike(other, call))
            return true;
    return false;
}

static enum kiln_fit best_fit(struct kiln_job *job, struct kiln_values calls, LLVMValueRef fn) {
    enum kiln_fit best = FIT_NONE;
    kiln_each(call, calls) {
        enum kiln_fit fit = kiln_fit_of(job, call, fn, NULL);
        best = fit > best ? fit : best;
    }
    return best;
}

static void mark_cast_functions(const struct search *search) {
    struct kiln_job *job = search->job;
    struct kiln_values all = kiln_all_instructions(job), calls = {0}, taken = kiln_taken_functions(job);
    kiln_each(inst, all)
        if (kiln_is_indirect_call(inst) && !is_among(calls, inst))
            kiln_push(job->arena, &calls, inst);
    kiln_each(fn, taken)
        if (best_fit(job, calls, fn) == FIT_REGISTERS || is_taken_within(job, fn, &search->launchers))
            kiln_set_tag(fn, KILN_FUNCTION_INDEX, KILN_TAG_CAST, "");
}

/* A call of the library grows into much more. All targets' locals may end up in one work-item's frame. */
static uint64_t weigh_instruction(struct kiln_job *job, LLVMValueRef inst) {
    enum { LIBRARY_CALL = 25, BYTES_AS_ONE = 8 };
    if (LLVMIsAAllocaInst(inst) && !kiln_is_dynamic_alloca(inst))
        return kiln_alloca_size(job, inst) / BYTES_AS_ONE;
    return kiln_callee(inst) && LLVMIsDeclaration(kiln_callee(inst)) && !LLVMIsAIntrinsicInst(inst)
               ? LIBRARY_CALL
               : 1;
}

/* Variables count too, since each launch compares them with the device's copy. */
static uint64_t weigh(struct kiln_job *job, struct kiln_values functions, const struct kiln_map *device) {
    struct kiln_values reached = kiln_reached_until(job, functions, NULL);
    enum { BYTES_AS_ONE = 64 };
    uint64_t weight = 0;
    kiln_each(value, reached) {
        if (kiln_map_get(device, value) || LLVMIsDeclaration(value))
            continue;
        if (LLVMIsAFunction(value))
            kiln_each_instruction(inst, value)
                weight += weigh_instruction(job, inst);
        else if (kiln_is_variable(value))
            weight += kiln_variable_size(job, value) / BYTES_AS_ONE;
    }
    return weight;
}

/* Where the host's functions are too much to compile for every device, only those get in whose address device
 * code takes too, or a function that names a kernel. */
static bool invite_guests(struct search *search, struct kiln_values open_calls) {
    struct kiln_job *job = search->job;
    struct kiln_values roots = kiln_kernels(job), fitting = {0};
    kiln_each(guest, search->guests)
        kiln_push(job->arena, &roots, guest);
    struct kiln_map device = kiln_set_of(job, kiln_reached_until(job, roots, NULL));
    size_t before = search->guests.len;
    kiln_each(fn, search->offered) {
        enum kiln_fit fit = kiln_map_get(&search->is_guest, fn) ? FIT_NONE : best_fit(job, open_calls, fn);
        if (!fit || (fit != FIT_TYPE && !kiln_tag(fn, KILN_FUNCTION_INDEX, KILN_TAG_CAST)))
            continue;
        if (!kiln_map_get(&device, fn) && kiln_map_get(&search->launching, fn))
            continue;
        bool is_near = is_taken_within(job, fn, &search->launchers);
        if (kiln_map_get(&device, fn) || (is_near && fit == FIT_TYPE))
            kiln_push(job->arena, &search->guests, fn);
        else if ((is_near || fit == FIT_TYPE) && !search->is_full)
            kiln_push(job->arena, &fitting, fn);
    }
    search->host_code += weigh(job, fitting, &device);
    search->is_full = search->host_code > MOST_HOST_CODE;
    if (search->is_full && fitting.len)
        kiln_remark_missed(
            job, fitting.at[0],
            "kernels cannot call '%s' and %zu other functions through pointers from the host, as "
            "they are too much code; take the address in a function that launches a kernel",
            kiln_name(fitting.at[0]), fitting.len - 1);
    for (size_t i = 0; !search->is_full && i < fitting.len; i++)
        kiln_push(job->arena, &search->guests, fitting.at[i]);
    for (size_t i = before; i < search->guests.len; i++) {
        kiln_set_add(job->arena, &search->is_guest, search->guests.at[i]);
        kiln_set_add(job->arena, &search->exposed, search->guests.at[i]);
    }
    return search->guests.len > before;
}

/* ---- The copy ---- */

static LLVMValueRef add_may_call(struct kiln_job *job, LLVMValueRef kernel, struct kiln_values targets) {
    LLVMTypeRef type = LLVMFunctionType(LLVMVoidTypeInContext(job->context), NULL, 0, true);
    LLVMValueRef fn = LLVMGetNamedFunction(job->module, KILN_MAY_CALL);
    kiln_build_at_start(job, kernel);
    return LLVMBuildCall2(job->builder, type, fn ? fn : LLVMAddFunction(job->module, KILN_MAY_CALL, type),
                          targets.at, targets.len, "");
}

/* NULL for a function that only the device library has. */
static LLVMValueRef original_of(const struct search *search, LLVMValueRef fn) {
    const char *place = kiln_tag(fn, KILN_FUNCTION_INDEX, TAG_ORIGINAL);
    return place ? search->functions.at[strtoul(place, NULL, 10)] : NULL;
}

static struct kiln_job copy_device_code(struct search *search) {
    static const struct kiln_target most_cautious = {.platform = "",
                                                     .runs_in_process = true}; /* it may keep its locals */
    struct kiln_job *job = search->job;
    LLVMValueRef keeper = add_may_call(job, kiln_kernels(job).at[0], search->guests);
    struct kiln_job copy = kiln_job_begin(job->session, LLVMCloneModule(job->module), &most_cautious);
    LLVMInstructionEraseFromParent(keeper);
    struct kiln_values functions = kiln_functions(&copy);
    for (size_t i = 0; i < search->functions.len; i++)
        kiln_set_tag(functions.at[i], KILN_FUNCTION_INDEX, TAG_ORIGINAL, kiln_format(job->arena, "%zu", i));
    kiln_extract_device_code(&copy);
    kiln_restore_params(&copy);
    kiln_lower_printf(&copy);
    kiln_lower_math(&copy);
    kiln_link_common_library(&copy);
    kiln_mark_indirect_calls(&copy);
    kiln_lower_cast_calls(&copy);
    kiln_lower_empty_asm(&copy);
    kiln_simplify(&copy);
    kiln_opt_callbacks(&copy);
    kiln_take_may_calls(&copy);
    return copy;
}

static struct kiln_values exposed_in(const struct search *search, struct kiln_job *copy) {
    struct kiln_values taken = kiln_taken_functions(copy), exposed = {0};
    kiln_each(fn, taken)
        if (original_of(search, fn) && kiln_map_get(&search->exposed, original_of(search, fn)))
            kiln_push(copy->arena, &exposed, fn);
    return exposed;
}

static bool expose(struct search *search, LLVMValueRef fn) {
    LLVMValueRef original = original_of(search, fn);
    return original && kiln_set_add(search->job->arena, &search->exposed, original);
}

/* A function that is exposed may be called with anything, so more may escape through it. */
static struct kiln_call_sites trace(struct search *search, struct kiln_job *copy) {
    struct kiln_values taken = kiln_taken_functions(copy), all = kiln_all_instructions(copy);
    for (;;) {
        struct kiln_points_to *analysis = kiln_analyse_device_pointers(copy, exposed_in(search, copy));
        kiln_each(fn, taken)
            if (kiln_escape_of(analysis, fn))
                expose(search, fn);
        bool is_settled = true;
        kiln_each(inst, all) {
            struct kiln_values compared = copy->session->options.in_program
                                              ? kiln_compared_functions(copy, analysis, inst)
                                              : (struct kiln_values){0};
            kiln_each(fn, compared)
                is_settled &= !expose(search, fn);
        }
        if (is_settled)
            return kiln_find_call_sites(copy, analysis, exposed_in(search, copy));
    }
}

/* ---- The result ---- */

/* A callback that has become a direct call fails only where it leads to something that is refused. */
static bool may_be_refused(struct kiln_job *copy, struct kiln_values reached) {
    struct kiln_values callbacks = {0};
    kiln_each(fn, reached)
        if (LLVMIsAFunction(fn))
            kiln_each_instruction(inst, fn)
                if (kiln_is_marked_indirect(copy, inst) && kiln_callee(inst))
                    kiln_push(copy->arena, &callbacks, kiln_callee(inst));
    reached = kiln_reached_until(copy, callbacks, NULL);
    kiln_each(fn, reached)
        if (LLVMIsAFunction(fn))
            kiln_each_instruction(inst, fn)
                if (kiln_refusal_of(copy, inst).problem)
                    return true;
    return false;
}

/* The call also gets the kernel its log, which it needs where a pointer or a callback may fail. */
static void name_targets(struct search *search, struct kiln_job *copy, struct kiln_call_sites sites,
                         LLVMValueRef kernel) {
    struct kiln_values roots = {0}, targets = {0}, values = {0};
    struct kiln_map named = {0};
    bool may_fail = false, *is_done = kiln_new(copy->arena, bool, sites.len + 1);
    kiln_push(copy->arena, &roots, kernel);
    for (size_t known = 0; known < roots.len;) {
        known = roots.len;
        values = kiln_reached_until(copy, roots, NULL);
        struct kiln_map reached = kiln_set_of(copy, values);
        kiln_each_at(i, site, sites) {
            if (is_done[i] || !kiln_map_get(&reached, kiln_function_of(site.call)))
                continue;
            may_fail = is_done[i] = true;
            kiln_each(fn, site.targets)
                if (kiln_set_add(copy->arena, &named, fn))
                    kiln_push(copy->arena, &roots, fn);
        }
    }
    for (size_t i = 1; i < roots.len; i++)
        if (original_of(search, roots.at[i]))
            kiln_push(copy->arena, &targets, original_of(search, roots.at[i]));
    if (may_fail || may_be_refused(copy, values))
        add_may_call(search->job, original_of(search, kernel), targets);
}

static bool uses_function_pointers(LLVMValueRef value) {
    static const char *const library[] = {"qsort", "bsearch"};
    if (!LLVMIsAFunction(value))
        return false;
    kiln_each_instruction(inst, value)
        if (kiln_is_indirect_call(inst))
            return true;
    return kiln_starts_with_any(kiln_name(value), library, KILN_COUNT(library)) ||
           (!kiln_is_kernel(value) && kiln_is_address_taken(value));
}

static bool is_needed(struct kiln_job *job) {
    struct kiln_values reached = kiln_reached_until(job, kiln_kernels(job), NULL);
    kiln_each(value, reached)
        if (uses_function_pointers(value))
            return true;
    return false;
}

/* False if it found more host code to take in, and so has to start again. */
static bool settle(struct search *search) {
    struct kiln_job copy = copy_device_code(search);
    struct kiln_call_sites sites = trace(search, &copy);
    struct kiln_values open_calls = {0}, kernels = kiln_kernels(&copy);
    kiln_each(site, sites)
        if (site.is_open && !is_among(open_calls, site.call))
            kiln_push(copy.arena, &open_calls, site.call);
    bool is_settled = !open_calls.len || !invite_guests(search, open_calls);
    for (size_t i = 0; is_settled && i < kernels.len; i++)
        name_targets(search, &copy, sites, kernels.at[i]);
    search->job->failed |= copy.failed;
    kiln_job_end(&copy);
    LLVMDisposeModule(copy.module);
    return is_settled;
}

bool kiln_reach_targets(struct kiln_job *job) {
    if (!is_needed(job))
        return false;
    struct search search = {job, .functions = kiln_functions(job)};
    if (job->session->options.in_program && !job->session->options.partial)
        find_offered(&search);
    mark_cast_functions(&search);
    while (!settle(&search))
        continue;
    kiln_each(fn, search.functions)
        if (kiln_map_get(&search.exposed, fn))
            kiln_set_tag(fn, KILN_FUNCTION_INDEX, KILN_TAG_EXPOSED, "");
    if (search.guests.len)
        kiln_freeze_tables(job); /* those of the new code */
    return true;
}
