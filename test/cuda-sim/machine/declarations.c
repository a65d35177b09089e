/* Loads a module: its header, its variables with their initial values, and the heads of its functions. */
#include "memory.h"
#include "parser.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    RED_ZONE = 4096, /* unused addresses around each variable */
    MAX_CONSTANT = 64 * 1024,
    MAX_ARGS = 4096,
    MAX_ARGS_FROM_PTX_81 = 32764,
    EXIT_UNSUPPORTED = 70,
};

void stop_unsupported(const char *format, ...) {
    va_list args;
    va_start(args, format);
    fputs("cuda-sim: not simulated: ", stderr);
    vfprintf(stderr, format, args);
    fputc('\n', stderr);
    va_end(args);
    _exit(EXIT_UNSUPPORTED);
}

void bind(struct parser *p, struct name *name, struct binding binding) {
    kiln_push(&p->scratch, &p->shadowed, (struct shadowed){name, name->binding});
    name->binding = binding;
}

void close_scope(struct parser *p, size_t scope) {
    while (p->shadowed.len > scope) {
        struct shadowed old = p->shadowed.at[--p->shadowed.len];
        old.name->binding = old.binding;
    }
}

static void add_callee(struct function *caller, struct function *callee) {
    kiln_each(known, caller->callees)
        if (known == callee)
            return;
    kiln_push(&caller->module->arena, &caller->callees, callee);
}

static void add_shared(struct function *user, struct region *variable) {
    kiln_each(known, user->shared)
        if (known == variable)
            return;
    kiln_push(&user->module->arena, &user->shared, variable);
    if (variable != user->module->dynamic_shared)
        user->shared_size = kiln_round_up(user->shared_size, variable->align) + variable->size;
}

uint64_t address_of(struct parser *p, const struct name *name) {
    const struct binding *binding = &name->binding;
    if (binding->kind == FUNCTION) {
        if (p->function)
            add_callee(p->function, binding->function);
        return FUNCTION_ADDRESSES + binding->function->index;
    }
    if (binding->kind != VARIABLE)
        invalid(p, "Unknown symbol '%s'", name->text);
    if (p->function && binding->variable->space == SHARED)
        add_shared(p->function, binding->variable);
    return binding->variable->address;
}

/* ---- Variables ---- */

/* name, generic(name), either with an offset, a literal, or one byte of an address: 0xFF00(name). */
static uint64_t parse_initial_value(struct parser *p, enum type type) {
    if (accept_word(p, "generic")) {
        expect(p, '(');
        struct name *name = expect(p, WORD).name;
        uint64_t address = address_of(p, name);
        expect(p, ')');
        if (name->binding.kind == VARIABLE)
            address += window_of(name->binding.variable->space);
        return address + parse_offset(p);
    }
    if (p->token.kind == WORD) {
        uint64_t address = address_of(p, expect(p, WORD).name);
        return address + parse_offset(p);
    }
    uint64_t literal = parse_literal(p, type);
    if (!literal || !accept(p, '('))
        return literal;
    uint64_t masked = parse_initial_value(p, U64) & literal;
    expect(p, ')');
    return masked >> __builtin_ctzll(literal);
}

static void parse_initialiser(struct parser *p, struct region *variable, enum type type) {
    if (!variable->backing)
        invalid(p, "the %s variable '%s' cannot be initialised", space_names[variable->space],
                variable->name);
    size_t size = type_bits[type] / 8, offset = 0;
    bool is_list = accept(p, '{');
    do {
        uint64_t value = parse_initial_value(p, type);
        if (offset + size > variable->size)
            invalid(p, "too many initial values for '%s'", variable->name);
        memcpy(variable->storage + offset, &value, size);
        offset += size;
    } while (is_list && accept(p, ','));
    if (is_list)
        expect(p, '}');
}

/* The address is an odd multiple of the alignment, so that code which assumes more is caught. */
static void give_address(struct parser *p, struct region *variable, uint64_t room) {
    variable->address = kiln_round_up(p->next_address + RED_ZONE, 2 * variable->align) + variable->align;
    p->next_address = variable->address + room;
    if (p->next_address >= FUNCTION_ADDRESSES)
        invalid(p, "'%s' does not fit in its address space", variable->name);
    kiln_push(&p->module->arena, &p->module->variables, variable);
}

static void give_backing(struct parser *p, struct region *variable) {
    if (variable->space == CONSTANT && (p->constant_size += variable->size) > MAX_CONSTANT)
        invalid(p, "File uses too much global constant data (%#lx bytes, %#x max)", p->constant_size,
                MAX_CONSTANT);
    struct allocation *backing = allocate(MODULE_MEMORY, p->request->device, variable->size, variable->align);
    if (!backing)
        reject(p, CUDA_ERROR_OUT_OF_MEMORY, "no memory for '%s'", variable->name);
    backing->region.name = variable->name;
    variable->backing = &backing->region;
    variable->storage = memset(backing->region.storage, 0, variable->size);
    variable->address = backing->region.address;
    kiln_push(&p->module->arena, &p->module->globals, variable);
}

static void place(struct parser *p, struct region *variable, bool is_kernel_param) {
    struct function *function = p->function;
    if (variable->space == GLOBAL || variable->space == CONSTANT) {
        give_backing(p, variable);
    } else if (variable->space != SHARED) {
        if (!function)
            invalid(p, "the %s variable '%s' is outside a function", space_names[variable->space],
                    variable->name);
        uint64_t *used = is_kernel_param ? &function->args_size : &function->frame_size;
        variable->owner = is_kernel_param ? NULL : function;
        variable->offset = kiln_round_up(*used, variable->align);
        *used = variable->offset + variable->size;
        function->local_size += variable->space == LOCAL ? variable->size : 0;
    }
    if (variable->space != GLOBAL)
        give_address(p, variable, variable->size);
}

struct variable_head {
    enum space space;
    enum type type;
    uint64_t align;
};

static struct variable_head parse_head(struct parser *p) {
    struct variable_head head = {.space = space_named(expect(p, WORD).name->text + 1)};
    if (accept_word(p, ".align"))
        head.align = expect(p, INTEGER).value;
    head.type = type_named(expect(p, WORD).name->text + 1);
    if (!head.space || head.type <= PRED)
        invalid(p, "a variable needs a state space and a type");
    head.align = head.align ? head.align : type_bits[head.type] / 8;
    if (accept_word(p, ".ptr")) /* what follows describes the memory that it points to */
        while (p->token.kind == INTEGER || (p->token.kind == WORD && p->token.name->text[0] == '.'))
            advance(p);
    return head;
}

static struct region *parse_declarator(struct parser *p, struct variable_head head) {
    struct name *name = expect(p, WORD).name;
    struct region *variable = kiln_new(&p->module->arena, struct region, 1);
    *variable = (struct region){
        .name = name->text, .space = head.space, .size = type_bits[head.type] / 8, .align = head.align};
    while (accept(p, '[')) {
        variable->size *= p->token.kind == ']' ? 0 : expect(p, INTEGER).value;
        expect(p, ']');
    }
    bind(p, name, (struct binding){.kind = VARIABLE, .variable = variable});
    return variable;
}

/* All external shared arrays name the launch's dynamic shared memory. */
static void place_extern(struct parser *p, struct name *name) {
    struct region *variable = name->binding.variable;
    if (variable->space != SHARED)
        invalid(p, "Unresolved extern variable '%s'", variable->name);
    if (!p->module->dynamic_shared) {
        p->module->dynamic_shared = variable;
        variable->align = variable->align > 16 ? variable->align : 16;
        give_address(p, variable, MAX_SHARED);
    }
    name->binding.variable = p->module->dynamic_shared;
}

bool parse_variables(struct parser *p, bool is_extern) {
    if (p->token.kind != WORD || p->token.name->text[0] != '.' || !space_named(p->token.name->text + 1))
        return false;
    struct variable_head head = parse_head(p);
    do {
        struct name *name = p->token.name;
        struct region *variable = parse_declarator(p, head);
        if (is_extern)
            place_extern(p, name);
        else
            place(p, variable, false);
        if (accept(p, '='))
            parse_initialiser(p, variable, head.type);
    } while (accept(p, ','));
    expect(p, ';');
    return true;
}

/* ---- Functions ---- */

static struct regions parse_params(struct parser *p) {
    struct regions params = {0};
    if (!accept(p, '(') || accept(p, ')'))
        return params;
    do {
        struct region *param = parse_declarator(p, parse_head(p));
        place(p, param, p->function->is_kernel);
        kiln_push(&p->module->arena, &params, param);
    } while (accept(p, ','));
    expect(p, ')');
    return params;
}

/* Returns the product. */
static unsigned parse_extents(struct parser *p, unsigned extents[3]) {
    for (int i = 0; i < 3; i++)
        extents[i] = i == 0 || accept(p, ',') ? expect(p, INTEGER).value : 1;
    return extents[0] * extents[1] * extents[2];
}

static void parse_tuning(struct parser *p, struct function *function) {
    for (unsigned unused[3];;) {
        if (accept_word(p, ".reqntid"))
            function->max_threads = parse_extents(p, function->required_size);
        else if (accept_word(p, ".maxntid"))
            function->max_threads = parse_extents(p, unused);
        else if (accept_word(p, ".minnctapersm") || accept_word(p, ".maxnreg"))
            expect(p, INTEGER);
        else if (!accept_word(p, ".noreturn"))
            return;
    }
}

/* The name follows the result, so a function with an earlier declaration is only then recognised. */
static struct function *declare_function(struct parser *p, struct name *name, struct function head) {
    struct module *module = p->module;
    if (name->binding.kind != FUNCTION) {
        name->binding = (struct binding){FUNCTION, .function = kiln_new(&module->arena, struct function, 1)};
        name->binding.function->index = module->functions.len;
        kiln_push(&module->arena, &module->functions, name->binding.function);
    }
    struct function *function = name->binding.function;
    if (function->is_defined)
        invalid(p, "Duplicate definition of function '%s'", name->text);
    head.name = name->text;
    head.index = function->index;
    *function = head;
    if (function->result)
        function->result->owner = function;
    return function;
}

static void parse_function(struct parser *p, bool is_kernel) {
    size_t scope = p->shadowed.len;
    struct function head = {.module = p->module, .is_kernel = is_kernel, .row_count = NO_ROW + 1};
    p->function = &head;
    struct regions results = parse_params(p);
    head.result = results.len ? results.at[0] : NULL;

    struct function *function = p->function = declare_function(p, expect(p, WORD).name, head);
    function->params = parse_params(p);
    if (function->args_size > (p->module->ptx_version >= 81 ? MAX_ARGS_FROM_PTX_81 : MAX_ARGS))
        invalid(p, "Entry function '%s' uses too much parameter space", function->name);
    parse_tuning(p, function);
    if (!accept(p, ';'))
        parse_body(p);
    close_scope(p, scope);
    p->function = NULL;
}

static void gather_callees(struct parser *p, struct function *kernel) {
    kiln_each(callee, kernel->callees) {
        if (!callee->is_defined)
            invalid(p, "Unresolved extern function '%s'", callee->name);
        kiln_each(next, callee->callees)
            add_callee(kernel, next);
        kiln_each(variable, callee->shared)
            add_shared(kernel, variable);
        kernel->local_size += callee->local_size;
        kernel->has_narrow_access |= callee->has_narrow_access;
        kernel->has_noncoherent_load |= callee->has_noncoherent_load;
    }
    if (kernel->shared_size > MAX_STATIC_SHARED)
        invalid(p, "Entry function '%s' uses too much shared data", kernel->name);
    kernel->max_dynamic_shared = MAX_STATIC_SHARED - kernel->shared_size;
}

/* ---- The module ---- */

static void parse_header(struct parser *p) {
    struct module *module = p->module;
    if (!accept_word(p, ".version"))
        invalid(p, "Missing .version directive at start of file");
    module->ptx_version = lround(expect(p, REAL).real * 10);
    if (module->ptx_version > p->request->newest_ptx)
        reject(p, CUDA_ERROR_UNSUPPORTED_PTX_VERSION, "Unsupported .version %u.%u", module->ptx_version / 10,
               module->ptx_version % 10);

    if (!accept_word(p, ".target") || p->token.kind != WORD || !kiln_starts_with(p->token.name->text, "sm_"))
        invalid(p, "Missing .target directive");
    module->target = strtoul(expect(p, WORD).name->text + strlen("sm_"), NULL, 10);
    if (module->target > p->request->architecture)
        invalid(p, "SM version specified by .target is higher than default SM version assumed");
    while (accept(p, ','))
        expect(p, WORD);

    if (!accept_word(p, ".address_size") || expect(p, INTEGER).value != 64)
        invalid(p, "a 64-bit process needs .address_size 64");
}

static void parse_declaration(struct parser *p) {
    bool is_extern = accept_word(p, ".extern");
    if (!accept_word(p, ".visible") && !accept_word(p, ".weak"))
        accept_word(p, ".common");

    if (accept_word(p, ".entry"))
        parse_function(p, true);
    else if (accept_word(p, ".func"))
        parse_function(p, false);
    else if (accept_word(p, ".section"))
        skip_past(p, '}');
    else if (accept_word(p, ".pragma"))
        skip_past(p, ';');
    else if (p->token.kind == WORD && strcmp(p->token.name->text, ".file") == 0)
        skip_line(p);
    else if (!parse_variables(p, is_extern))
        expect(p, END);
}

static CUresult parse_module(struct parser *p) {
    int error = setjmp(p->failed);
    if (error)
        return error;
    advance(p);
    parse_header(p);
    while (p->token.kind != END)
        parse_declaration(p);
    kiln_each(function, p->module->functions)
        if (function->is_kernel)
            gather_callees(p, function);
    return CUDA_SUCCESS;
}

CUresult load_module(struct module *module, struct load_request *request) {
    struct parser *p = calloc(1, sizeof *p);
    if (!p)
        return CUDA_ERROR_OUT_OF_MEMORY;
    p->module = module;
    p->request = request;
    p->next = request->text;
    p->line = 1;
    CUresult result = parse_module(p);
    kiln_arena_free(&p->scratch);
    free(p);
    return result;
}

void free_module(struct module *module) {
    kiln_each(variable, module->globals)
        release((struct allocation *)variable->backing);
    kiln_arena_free(&module->arena);
}
