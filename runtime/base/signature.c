/* Reads a kernel's record. No input is trusted. */
#include "runtime/base/bundle.h"

#include "runtime/base/error.h"
#include "runtime/base/util.h"

_Static_assert((int)KILN_ARG_LOCAL == (int)KILN_PARAM_LOCAL, "the public kinds begin with the stored ones");

/* NULL unless a whole string lies at the offset. */
static const char *string_at(const struct image *record, uint32_t offset) {
    const char *start = record->bytes;
    return offset < record->size && memchr(start + offset, 0, record->size - offset) ? start + offset : NULL;
}

static bool is_zero_or_whole(const size_t size[3]) {
    return !size[0] == !size[1] && !size[0] == !size[2];
}

/* Raises *align to that of the C parameters. */
static kiln_status read_params(struct signature *kernel, const struct image *record, size_t *align) {
    const char *stored_params = (const char *)record->bytes + sizeof(struct kiln_kernel_record);
    size_t end = 0;
    for (size_t i = 0; i < passed_count(kernel); i++) {
        struct kiln_param_record stored;
        memcpy(&stored, stored_params + i * sizeof stored, sizeof stored);
        const char *name = string_at(record, stored.name);
        bool is_address = stored.kind == KILN_PARAM_POINTER || stored.kind == KILN_PARAM_LOCAL;
        if (!name || stored.kind > KILN_PARAM_LOCAL || (is_address && stored.size != sizeof(void *)) ||
            stored.align > KILN_MAX_ALIGN || stored.offset < end ||
            (size_t)stored.offset + stored.size > kernel->args_size)
            return DAMAGED("parameter %zu of '%s' is malformed", i + 1, kernel->name);
        kernel->params[i] = (kiln_param_info){name, (kiln_arg_kind)stored.kind, stored.size, stored.offset};
        end = stored.offset + stored.size;
        if (i < kernel->param_count)
            *align = larger(*align, stored.align);
    }
    return KILN_OK;
}

static bool has_extra_param(const struct signature *kernel, uint32_t flag, kiln_arg_kind kind, size_t size) {
    const kiln_param_info *param = &kernel->params[extra_index(kernel, flag)];
    return !(kernel->flags & flag) || (param->kind == kind && param->size == size);
}

static kiln_status check_extra_params(const struct signature *kernel) {
    if (has_extra_param(kernel, KILN_USES_LOG, KILN_ARG_POINTER, sizeof(void *)) &&
        has_extra_param(kernel, KILN_USES_VARIABLES, KILN_ARG_POINTER, sizeof(void *)) &&
        has_extra_param(kernel, KILN_USES_RANGE, KILN_ARG_STRUCT, sizeof(struct kiln_range_param)) &&
        has_extra_param(kernel, KILN_USES_HEAP, KILN_ARG_POINTER, sizeof(void *)) &&
        has_extra_param(kernel, KILN_USES_STACKS, KILN_ARG_POINTER, sizeof(void *)) &&
        has_extra_param(kernel, KILN_RUNS_IN_WAVES, KILN_ARG_STRUCT, sizeof(struct kiln_wave_param)) &&
        !(kernel->flags & KILN_USES_STACKS) == !(kernel->flags & KILN_RUNS_IN_WAVES))
        return KILN_OK;
    return DAMAGED("the last parameters of '%s' do not match its flags", kernel->name);
}

kiln_status signature_read(struct signature *kernel, const struct image *record) {
    struct kiln_kernel_record stored;
    if (record->size < sizeof stored)
        return DAMAGED("a kernel's record has only %zu bytes", record->size);
    memcpy(&stored, record->bytes, sizeof stored);
    *kernel = (struct signature){
        .name = string_at(record, stored.name),
        .id = string_at(record, stored.id),
        .vec_type = string_at(record, stored.vec_type),
        .flags = stored.flags,
        .required_size = {stored.required_size[0], stored.required_size[1], stored.required_size[2]},
        .size_hint = {stored.size_hint[0], stored.size_hint[1], stored.size_hint[2]},
        .shared_bytes = stored.shared_bytes,
        .args_size = stored.args_size,
        .param_count = stored.param_count,
    };
    if (!kernel->name || !kernel->id || !kernel->vec_type)
        return DAMAGED("a kernel's strings lie outside its record");
    if (!is_zero_or_whole(kernel->required_size) || !is_zero_or_whole(kernel->size_hint))
        return DAMAGED("a group size of '%s' has an extent of 0", kernel->name);
    if (kernel->args_size > KILN_MAX_ARGS_SIZE || kernel->param_count > KILN_MAX_ARGS_SIZE ||
        kernel->param_count * sizeof(struct kiln_param_record) > record->size - sizeof stored)
        return DAMAGED("'%s' claims %zu parameters of %zu bytes", kernel->name, kernel->param_count,
                       kernel->args_size);
    kernel->params = new_object((kernel->param_count + 1) * sizeof *kernel->params, "a kernel's signature");
    size_t extra = passed_count(kernel) - kernel->param_count, align = 1;
    if (kernel->param_count < extra)
        return DAMAGED("'%s' has fewer parameters than its flags add", kernel->name);
    kernel->param_count -= extra;
    TRY(kernel->params ? read_params(kernel, record, &align) : KILN_OUT_OF_MEMORY);
    TRY(check_extra_params(kernel));
    const kiln_param_info *last = kernel->param_count ? &kernel->params[kernel->param_count - 1] : NULL;
    kernel->args_size = last ? round_up(last->offset + last->size, align) : 0; /* as sizeof would have it */
    return KILN_OK;
}
