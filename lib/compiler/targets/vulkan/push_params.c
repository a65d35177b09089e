/* Choose the words of the packed arguments that travel as push constants. The rest is read through a pointer, which
 * takes two more words. For the runtime those are the words that the kernel reads; a bare module takes all or none.
 * It pushes the high word of a pointer without the bias, which the kernel adds again. An access takes it off, so the
 * driver is left with neither.
 * Needs: accesses lowered.  Leaves: every parameter unused, and KILN_TAG_PUSHED.
 *   load i64, (%all + 48)   ->   <pushed(2), pushed(3)>   if words 12 and 13 are the third and the fourth in use
 */
#include "ir/address.h"
#include "ir/inspect.h"
#include "targets/vulkan/vulkan.h"

enum {
    WORD = sizeof(uint32_t),
    ALL_WORDS = (KILN_MAX_ARGS_SIZE + sizeof(struct kiln_vulkan_param)) / WORD,
    ADDRESS_WORDS = 2,
};

struct read {
    LLVMValueRef load;
    uint64_t offset;
};

struct plan {
    struct kiln_job *job;
    LLVMValueRef kernel, all;
    struct KILN_LIST(struct read) reads;
    bool is_indirect;
    bool is_read[ALL_WORDS];
    bool is_high_word[ALL_WORDS]; /* of a pointer */
    bool lacks_bias[KILN_VULKAN_PUSH_WORDS];
    unsigned places[ALL_WORDS]; /* among the push constants, plus one */
    unsigned count;
};

static LLVMValueRef build_load(const struct plan *plan, LLVMTypeRef type, uint64_t offset) {
    return LLVMBuildLoad2(plan->job->builder, type, kiln_build_offset(plan->job, plan->all, offset), "");
}

/* Returns how many bytes a bare module takes. */
static uint64_t read_pointers(const struct plan *plan) {
    struct kiln_job *job = plan->job;
    struct kiln_signature signature = kiln_signature_of(job, plan->kernel);
    unsigned own = kiln_vulkan_arguments_param(plan->kernel);
    uint64_t extra = signature.params[own].offset;
    kiln_build_at_start(job, plan->kernel);
    for (unsigned i = 0; i < signature.count; i++) {
        LLVMValueRef param = LLVMGetParam(plan->kernel, i);
        if (i == own || !LLVMGetFirstUse(param))
            continue;
        uint64_t offset =
            i < own ? signature.params[i].offset : extra + offsetof(struct kiln_vulkan_param, data);
        LLVMValueRef address = build_load(plan, kiln_int_type(job, 64), offset);
        LLVMReplaceAllUsesWith(param, LLVMBuildIntToPtr(job->builder, address, LLVMTypeOf(param), ""));
    }
    if (own + 1 < signature.count)
        return extra + sizeof(uint64_t);
    return own ? signature.params[own - 1].offset + signature.params[own - 1].size : 0;
}

/* A bare module's launch is one dispatch. */
static void read_dispatch(const struct plan *plan) {
    struct kiln_job *job = plan->job;
    uint64_t extra =
        kiln_signature_of(job, plan->kernel).params[kiln_vulkan_arguments_param(plan->kernel)].offset;
    struct kiln_values insts = kiln_instructions(job, plan->kernel);
    kiln_each(call, insts) {
        kiln_build_before(job, call);
        if (kiln_is_call_to(call, KILN_VULKAN_OWN "scratch")) {
            kiln_replace_and_erase(call, build_load(plan, LLVMTypeOf(call),
                                                    extra + offsetof(struct kiln_vulkan_param, scratch)));
            continue;
        }
        bool is_first = kiln_is_call_to(call, KILN_VULKAN_OWN "first_group");
        if (!is_first && !kiln_is_call_to(call, KILN_VULKAN_OWN "groups"))
            continue;
        LLVMValueRef dimension = LLVMGetOperand(call, 0), value = kiln_int(job, 32, 0);
        size_t member = is_first ? offsetof(struct kiln_vulkan_param, first_group)
                                 : offsetof(struct kiln_vulkan_param, groups);
        if (job->session->options.for_runtime)
            value = build_load(plan, LLVMTypeOf(call),
                               extra + member + WORD * LLVMConstIntGetZExtValue(dimension));
        else if (!is_first)
            value = kiln_vulkan_build(job, "NumWorkgroups", LLVMTypeOf(call), &dimension, 1);
        kiln_replace_and_erase(call, value);
    }
}

static uint64_t end_of(const struct plan *plan, struct read read) {
    return read.offset + kiln_size_of(plan->job, LLVMTypeOf(read.load));
}

static bool is_address(LLVMValueRef load) {
    kiln_each_use(use, load)
        if (LLVMIsAIntToPtrInst(LLVMGetUser(use)))
            return true;
    return false;
}

static void find_reads(struct plan *plan, LLVMValueRef pointer, uint64_t offset) {
    kiln_each_use(use, pointer) {
        struct read read = {LLVMGetUser(use), offset};
        if (LLVMIsAGetElementPtrInst(read.load) && !kiln_gep_terms(plan->job, read.load).variable.len) {
            find_reads(plan, read.load, offset + kiln_gep_terms(plan->job, read.load).constant);
        } else if (LLVMIsALoadInst(read.load) && offset < ALL_WORDS * WORD &&
                   end_of(plan, read) <= ALL_WORDS * WORD) {
            kiln_push(plan->job->arena, &plan->reads, read);
            for (uint64_t at = offset; at < end_of(plan, read); at++)
                plan->is_read[at / WORD] = true;
            plan->is_high_word[(end_of(plan, read) - 1) / WORD] |= is_address(read.load);
        } else {
            plan->is_indirect = true;
        }
    }
}

static void choose_words(struct plan *plan, uint64_t bare_bytes) {
    struct kiln_job *job = plan->job;
    bool is_bare = !job->session->options.for_runtime;
    unsigned wanted = 0;
    for (unsigned word = 0; word < ALL_WORDS; word++)
        wanted += plan->is_read[word] |= is_bare && word * WORD < bare_bytes;
    plan->is_indirect |= wanted > KILN_VULKAN_PUSH_WORDS;
    unsigned room = !plan->is_indirect ? wanted : is_bare ? 0 : KILN_VULKAN_PUSH_WORDS - ADDRESS_WORDS;

    struct kiln_text note = {0};
    kiln_appendf(job->arena, &note, " %d", plan->is_indirect);
    for (unsigned word = 0; word < ALL_WORDS && plan->count < room; word++) {
        if (!plan->is_read[word])
            continue;
        bool lacks_bias = plan->lacks_bias[plan->count] = plan->is_high_word[word] && !is_bare;
        plan->places[word] = ++plan->count;
        kiln_appendf(job->arena, &note, " %u", word + lacks_bias * KILN_VULKAN_WITHOUT_BIAS);
    }
    kiln_set_tag(plan->kernel, KILN_FUNCTION_INDEX, KILN_TAG_PUSHED, note.at);
    kiln_set_tag(plan->kernel, KILN_FUNCTION_INDEX, KILN_TAG_PUSHED_COUNT,
                 kiln_format(job->arena, "%u", plan->count + plan->is_indirect * ADDRESS_WORDS));
}

static LLVMValueRef build_word(const struct plan *plan, unsigned place) {
    struct kiln_job *job = plan->job;
    LLVMValueRef word =
        kiln_vulkan_build(job, "pushed", kiln_int_type(job, 32), KILN_VALUES(kiln_int(job, 32, place)));
    return plan->lacks_bias[place] ? LLVMBuildAdd(job->builder, word, kiln_vulkan_build_bias(job), "") : word;
}

static LLVMValueRef build_pair(const struct plan *plan, unsigned place) {
    struct kiln_job *job = plan->job;
    LLVMValueRef pair = LLVMConstNull(LLVMVectorType(kiln_int_type(job, 32), 2));
    for (unsigned i = 0; i < 2; i++)
        pair =
            LLVMBuildInsertElement(job->builder, pair, build_word(plan, place + i), kiln_int(job, 32, i), "");
    return LLVMBuildBitCast(job->builder, pair, kiln_int_type(job, 64), "");
}

static LLVMValueRef build_value(const struct plan *plan, LLVMTypeRef type, uint64_t offset) {
    struct kiln_job *job = plan->job;
    LLVMBuilderRef b = job->builder;
    LLVMValueRef value = LLVMConstNull(type);
    for (unsigned i = 0; i < kiln_member_count(type); i++) {
        LLVMValueRef lane =
            build_value(plan, kiln_scalar_type(type), offset + kiln_member_offset(job, type, i));
        value = LLVMBuildInsertElement(b, value, lane, kiln_int(job, 32, i), "");
    }
    if (kiln_is_vector(type))
        return value;
    unsigned place = plan->places[offset / WORD] - 1, size = kiln_size_of(job, type);
    value = size > WORD
                ? build_pair(plan, place)
                : LLVMBuildLShr(b, build_word(plan, place), kiln_int(job, 32, 8 * (offset % WORD)), "");
    return LLVMBuildBitCast(b, kiln_build_resize(job, value, 8 * size), type, "");
}

static void push(struct kiln_job *job, LLVMValueRef kernel) {
    struct plan plan = {job, kernel, .all = LLVMGetParam(kernel, kiln_vulkan_arguments_param(kernel))};
    uint64_t bare_bytes = read_pointers(&plan);
    read_dispatch(&plan);
    find_reads(&plan, plan.all, 0);
    choose_words(&plan, bare_bytes);
    kiln_each(read, plan.reads) {
        kiln_build_before(job, read.load);
        /* Words are chosen from the lowest up. */
        if (plan.places[(end_of(&plan, read) - 1) / WORD])
            kiln_replace_and_erase(read.load, build_value(&plan, LLVMTypeOf(read.load), read.offset));
        else if (kiln_is_plain_access(read.load))
            kiln_set_metadata(job, read.load, "invariant.load", NULL, 0);
    }
    kiln_build_at_start(job, kernel);
    LLVMValueRef address = plan.is_indirect ? build_pair(&plan, plan.count) : kiln_int(job, 64, 0);
    LLVMReplaceAllUsesWith(plan.all, LLVMBuildIntToPtr(job->builder, address, LLVMTypeOf(plan.all), ""));
}

bool kiln_vulkan_push_params(struct kiln_job *job) {
    struct kiln_values kernels = kiln_kernels(job);
    kiln_each(kernel, kernels)
        push(job, kernel);
    return kernels.len;
}
