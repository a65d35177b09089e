/* List the variables that the runtime copies between the program and a device: those that kernels use and the
 * host may change, and those whose address the host may hand to a kernel.
 * Needs: the whole program, host code included, after kiln-freeze-tables.  Leaves: session->variables.
 *   @scale = global i32 1  ->  @scale = global i32 1, !kiln.listed !{!"0"}
 */
#include "analysis/address_uses.h"
#include "analysis/builtins.h"
#include "analysis/call_targets.h"
#include "analysis/libc.h"
#include "analysis/variable_list.h"
#include "passes/program/program.h"

struct listing {
    struct kiln_job *job;
    struct kiln_map roots, host, device;
    struct kiln_map sharing; /* what points to shared memory, and so has a copy for each work-item */
    struct kiln_values listed;
};

/* The host may lack a function that the program does not define, unless it holds the address itself. The mark
 * lets device code name the host's function apart from its own copy. */
static const char *function_symbol(struct listing *listing, LLVMValueRef fn) {
    struct kiln_job *job = listing->job;
    if (LLVMGetLinkage(fn) == LLVMExternalWeakLinkage)
        return NULL;
    const char *symbol = kiln_host_symbol(job, fn);
    if (LLVMIsDeclaration(fn) || LLVMGetLinkage(fn) == LLVMAvailableExternallyLinkage) {
        struct kiln_values takers = kiln_takers_of(job, fn);
        symbol = NULL;
        kiln_each(taker, takers)
            if (kiln_map_get(&listing->host, taker) ||
                (kiln_is_variable(taker) && kiln_host_symbol(job, taker)))
                symbol = kiln_name(fn);
    }
    return symbol ? kiln_format(job->arena, KILN_HOSTS_OWN "%s", symbol + (*symbol == *KILN_HOSTS_OWN))
                  : NULL;
}

static void add(struct listing *listing, LLVMValueRef global) {
    struct kiln_job *job = listing->job;
    struct kiln_variable_list *list = job->session->variables;
    if (kiln_variable_tag(job, global, KILN_TAG_LISTED) || kiln_map_get(&listing->sharing, global))
        return;
    struct kiln_listed *entry = kiln_new(job->arena, struct kiln_listed, 1);
    entry->index = list->entries.len;
    if (LLVMIsAFunction(global)) {
        entry->symbol = function_symbol(listing, global);
        entry->flags = KILN_VARIABLE_FUNCTION | KILN_VARIABLE_CONSTANT;
        entry->is_exposed = kiln_tag(global, KILN_FUNCTION_INDEX, KILN_TAG_EXPOSED);
    } else {
        entry->symbol = kiln_host_symbol(job, global);
        LLVMTypeRef type = LLVMGlobalGetValueType(global);
        entry->size = kiln_size_of(job, type);
        entry->align = LLVMGetAlignment(global);
        entry->flags = LLVMIsGlobalConstant(global) ? KILN_VARIABLE_CONSTANT : 0;
        if (!entry->flags && !kiln_map_get(&listing->roots, global) &&
            !(kiln_address_uses(job, global, NULL) & USE_MAY_CHANGE))
            entry->flags = KILN_VARIABLE_QUIET;
        entry->is_twin = !entry->symbol;
        if (entry->is_twin)
            entry->symbol = kiln_format(job->arena, "kiln.twin.%u", entry->index);
        entry->pointers = kiln_pointers_in_variable(job, global);
        if (!LLVMIsDeclaration(global))
            kiln_find_cast_pointers(job, LLVMGetInitializer(global), 0, &entry->pointers);
    }
    entry->flags |= kiln_map_get(&listing->device, global) ? KILN_VARIABLE_NAMED : 0;
    kiln_set_variable_tag(job, global, KILN_TAG_LISTED, kiln_format(job->arena, "%u", entry->index));
    kiln_push(job->arena, &list->entries, entry);
    kiln_push(job->arena, &listing->listed, global);
}

/* Not so for `extern int table[]`, nor for a struct that ends with such an array. */
static bool has_known_size(LLVMTypeRef type) {
    if (!LLVMTypeIsSized(type))
        return false;
    if (LLVMGetTypeKind(type) == LLVMArrayTypeKind)
        return LLVMGetArrayLength2(type);
    unsigned count = LLVMGetTypeKind(type) == LLVMStructTypeKind ? LLVMCountStructElementTypes(type) : 0;
    return !count || has_known_size(LLVMStructGetTypeAtIndex(type, count - 1));
}

/* A marked variable stays on the device as long as host code cannot tell. */
static bool is_seen_by_host(struct listing *listing, LLVMValueRef marked) {
    unsigned uses = kiln_address_uses(listing->job, marked, &listing->host);
    if (uses & USE_READS)
        uses |= kiln_address_uses(listing->job, marked, &listing->device);
    return kiln_map_get(&listing->roots, marked) || uses & (USE_WRITES | USE_ESCAPES) ||
           (uses & USE_READS && uses & USE_UPLOADS);
}

static bool is_shared_with_host(struct listing *listing, LLVMValueRef global) {
    bool is_root = kiln_map_get(&listing->roots, global), is_used = kiln_map_get(&listing->device, global);
    if (!kiln_host_symbol(listing->job, global) || kiln_starts_with(kiln_name(global), "kiln_") ||
        kiln_variable_tag(listing->job, global, KILN_TAG_DECLARED))
        return false;
    if (LLVMIsDeclaration(global)) /* a root is defined by another compiler's object */
        return is_root && (is_used || kiln_map_get(&listing->host, global)) &&
               has_known_size(LLVMGlobalGetValueType(global));
    if (is_used && kiln_is_writable_variable(global))
        return is_seen_by_host(listing, global);
    if (kiln_is_literal(global)) /* of a table, whose pointers the host may have been told */
        return is_used;
    return is_root || (is_used && !LLVMIsGlobalConstant(global)) ||
           kiln_address_uses(listing->job, global, &listing->host) & USE_ESCAPES;
}

static bool may_leave_pointers(struct listing *listing) {
    kiln_each(global, listing->listed) {
        const struct kiln_listed *entry = kiln_listed(listing->job, global);
        if (entry->flags & KILN_VARIABLE_NAMED && entry->pointers.len && !LLVMIsGlobalConstant(global) &&
            kiln_address_uses(listing->job, global, &listing->device) & USE_MAY_CHANGE)
            return true;
    }
    return false;
}

/* The address of a listed variable is not known until a launch, so no image can hold it in an initialiser. */
static void add_holders(struct listing *listing, LLVMValueRef constant) {
    kiln_each_use(use, constant) {
        LLVMValueRef user = LLVMGetUser(use);
        if (kiln_is_variable(user) && kiln_map_get(&listing->device, user) && !kiln_belongs_to_item(user))
            add(listing, user);
        else if (LLVMIsAConstant(user) && !LLVMIsAGlobalValue(user))
            add_holders(listing, user);
    }
}

/* The runtime finds the program's strings by itself. */
static void add_pointees(struct listing *listing, LLVMValueRef constant) {
    for (int i = 0; i < LLVMGetNumOperands(constant); i++) {
        LLVMValueRef operand = LLVMGetOperand(constant, i);
        if (!LLVMIsAGlobalValue(operand))
            add_pointees(listing, operand);
        else if (kiln_is_variable(operand)
                     ? !kiln_is_literal(operand) && has_known_size(LLVMGlobalGetValueType(operand))
                     : LLVMIsAFunction(operand) != NULL)
            add(listing, operand);
    }
}

static void add_neighbours(struct listing *listing) {
    kiln_each(global, listing->listed) {
        if (!kiln_map_get(&listing->device, global) || !kiln_listed(listing->job, global)->symbol)
            continue;
        add_holders(listing, global);
        if (kiln_is_variable(global))
            add_pointees(listing, global);
    }
}

static void add_directory(struct kiln_job *job) {
    struct kiln_variable_list *list = job->session->variables;
    size_t count = 0;
    kiln_each(entry, list->entries)
        count += entry->flags & KILN_VARIABLE_FUNCTION && entry->symbol;
    if (count <= KILN_FEW_FUNCTIONS)
        return;
    list->directory = kiln_new(job->arena, struct kiln_listed, 1);
    *list->directory = (struct kiln_listed){
        "kiln.functions.sorted", .index = list->entries.len, .size = count * sizeof(struct kiln_function_row),
        .align = _Alignof(struct kiln_function_row),
        .flags = KILN_VARIABLE_CONSTANT | KILN_VARIABLE_NAMED | KILN_VARIABLE_DIRECTORY};
    kiln_push(job->arena, &list->entries, list->directory);
}

static void add_sharing(struct listing *listing, LLVMValueRef constant) {
    if (!kiln_set_add(listing->job->arena, &listing->sharing, constant))
        return;
    kiln_each_use(use, constant)
        if (LLVMIsAConstant(LLVMGetUser(use)) && !LLVMIsAFunction(LLVMGetUser(use)))
            add_sharing(listing, LLVMGetUser(use));
}

bool kiln_list_variables(struct kiln_job *job) {
    if (!job->session->options.in_program || job->session->options.partial)
        return false;
    job->session->variables = kiln_new(job->arena, struct kiln_variable_list, 1);
    struct kiln_values roots = kiln_host_roots(job),
                       reached = kiln_reached_until(job, kiln_kernels(job), NULL);
    struct listing listing = {
        .job = job, kiln_set_of(job, roots), kiln_reached_by_host(job, roots), kiln_set_of(job, reached)};
    kiln_each_global(global, job->module)
        if (kiln_is_shared_variable(global))
            add_sharing(&listing, global);
    kiln_each_global(global, job->module)
        if (is_shared_with_host(&listing, global))
            add(&listing, global);
    add_neighbours(&listing);

    /* What a kernel may leave the address of in a variable, the host must be able to follow. */
    bool leaves_pointers = may_leave_pointers(&listing);
    kiln_each(global, reached) {
        if (kiln_is_variable(global)
                ? leaves_pointers && !LLVMIsDeclaration(global) && !LLVMIsThreadLocal(global) &&
                      (LLVMIsGlobalConstant(global) || kiln_is_device_variable(global)) &&
                      kiln_address_uses(job, global, &listing.device) & USE_ESCAPES
                : LLVMIsAFunction(global) && kiln_tag(global, KILN_FUNCTION_INDEX, KILN_TAG_EXPOSED))
            add(&listing, global);
    }
    add_neighbours(&listing);
    add_directory(job);
    return listing.listed.len;
}
