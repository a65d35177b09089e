/* The signature of a kernel in bare PTX or a cubin.
 *
 * Packed arguments are laid out as a C struct, and a GPU's parameters are not: ptxas aligns each within a
 * constant bank, where they start at 0x160 on sm_75 and at 0x210 on sm_90. So the offsets here only serve to
 * take the caller's struct apart. The driver gets one value at a time, and places them itself. */
#include "runtime/cuda/driver.h"

#include <ctype.h>
#include <stdlib.h>

struct layout {
    struct signature *signature;
    size_t end, align;
};

static kiln_status add_param(struct layout *layout, size_t size, size_t align) {
    struct signature *signature = layout->signature;
    kiln_param_info *params = realloc(signature->params, (signature->param_count + 1) * sizeof *params);
    if (!params)
        return fail_no_memory("a kernel's signature");
    size_t offset = round_up(layout->end, align);
    params[signature->param_count++] = (kiln_param_info){"", KILN_ARG_UNKNOWN, size, offset};
    signature->params = params;
    layout->end = offset + size;
    layout->align = larger(layout->align, align);
    signature->args_size = round_up(layout->end, layout->align);
    return KILN_OK;
}

/* ---- From PTX, which the driver has accepted ---- */

static const char *skip_blanks(const char *text) {
    for (;;) {
        text += strspn(text, " \t\r\n");
        const char *end = strncmp(text, "//", 2) == 0   ? strchr(text, '\n')
                          : strncmp(text, "/*", 2) == 0 ? strstr(text + 2, "*/")
                                                        : NULL;
        if (!end)
            return text;
        text = end + (*end == '*' ? 2 : 1);
    }
}

/* A directive, a name, a number or one other character. */
static size_t token_length(const char *text) {
    size_t length = *text != '\0';
    if (isalnum((unsigned char)*text) || (*text && strchr("._$%", *text)))
        while (isalnum((unsigned char)text[length]) || text[length] == '_' || text[length] == '$')
            length++;
    return length;
}

static const char *next_token(const char *text) {
    return skip_blanks(text + token_length(text));
}

static bool is_token(const char *text, const char *token) {
    return token_length(text) == strlen(token) && strncmp(text, token, strlen(token)) == 0;
}

/* Returns what follows the kernel's name. */
static const char *find_entry(const char *text, const char *name) {
    for (text = skip_blanks(text); *text; text = next_token(text)) {
        if (*text == '"') /* a file's name, which may look like a comment */
            text += 1 + strcspn(text + 1, "\"");
        if (is_token(text, ".entry") && is_token(next_token(text), name))
            return next_token(next_token(text));
    }
    return NULL;
}

/* Reads `.param .align 8 .b8 name[24]` or `.param .u64 .ptr .align 4 name`. A size of 0 is not known. */
static const char *read_param(const char *text, size_t *size, size_t *align) {
    bool is_pointer = false;
    *size = *align = 0;
    for (; *text && *text != ',' && *text != ')'; text = next_token(text)) {
        is_pointer |= is_token(text, ".ptr");
        if (is_token(text, ".align") && !is_pointer) {
            *align = strtoul(next_token(text), NULL, 0);
        } else if (*text == '.' && text[1] && strchr("busf", text[1]) && isdigit((unsigned char)text[2])) {
            char *rest;
            *size = strtoul(text + 2, &rest, 10) / 8;
            *size *= *rest == 'x' ? 2 : 1;
            *align = larger(*align, *size);
        } else if (*text == '[') {
            *size *= strtoul(next_token(text), NULL, 0);
        }
    }
    return text;
}

static kiln_status read_params(kiln_kernel *kernel, const char *text) {
    struct layout layout = {&kernel->signature, 0, 1};
    if (*text == '(' && *next_token(text) != ')') {
        do {
            size_t size, align;
            text = read_param(next_token(text), &size, &align);
            if (size == 0) {
                kernel->signature.param_count = kernel->signature.args_size = 0;
                return KILN_OK;
            }
            TRY(add_param(&layout, size, align));
        } while (*text == ',');
    }
    kernel->has_signature = true;
    return KILN_OK;
}

/* The driver enforces .reqntid, but cannot be asked for it. */
static void read_required_size(struct signature *signature, const char *text) {
    while (*text && *text != '{' && !is_token(text, ".reqntid"))
        text = next_token(text);
    for (size_t d = 0; d < 3 && is_token(text, d ? "," : ".reqntid"); d++) {
        text = next_token(text);
        signature->required_size[d] = strtoul(text, NULL, 0);
        text = next_token(text);
    }
    for (size_t d = 1; d < 3 && signature->required_size[0]; d++)
        signature->required_size[d] = larger(signature->required_size[d], 1);
}

/* ---- From the driver ---- */

/* It tells sizes and its own offsets, and refuses the index after the last. A parameter is taken to have the
 * least alignment that explains the gap before it. */
static kiln_status ask_params(kiln_kernel *kernel, CUfunction function) {
    struct layout layout = {&kernel->signature, 0, 1};
    for (size_t offset, size, end = 0;; end = offset + size) {
        CUresult result =
            IN_CONTEXT(kernel->module->device,
                       cuda.cuFuncGetParamInfo(function, kernel->signature.param_count, &offset, &size));
        if (result == CUDA_ERROR_INVALID_VALUE)
            break;
        TRY(cuda_check(result, "cuFuncGetParamInfo"));
        TRY(add_param(&layout, size, offset > end ? (size_t)2 << floor_log2(offset - end) : 1));
    }
    kernel->has_signature = true;
    return KILN_OK;
}

kiln_status cuda_read_signature(kiln_kernel *kernel, CUfunction function) {
    const struct image *ptx = bundle_image(&kernel->module->bundle, KILN_RECORD_PTX);
    const char *entry = ptx ? find_entry(ptx->bytes, kernel->signature.name) : NULL;
    if (entry) {
        read_required_size(&kernel->signature, entry);
        TRY(read_params(kernel, entry));
    }
    return kernel->has_signature || !cuda.cuFuncGetParamInfo ? KILN_OK : ask_params(kernel, function);
}
