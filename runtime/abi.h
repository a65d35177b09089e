/* What compiled code and the runtime agree on. Users store objects and bundles that hold these layouts, so
 * a change to one needs a new version and a reader for the old. docs/formats.md describes them. */
#ifndef KILN_ABI_H
#define KILN_ABI_H

#include <stddef.h>
#include <stdint.h>

/* ---- Bundles: a header, then records. Numbers are little-endian. ---- */

#define KILN_BUNDLE_MAGIC "KILNBNDL"
enum { KILN_BUNDLE_VERSION = 2, KILN_RECORD_ALIGN = 16 };

struct kiln_bundle_header {
    char magic[8];
    uint32_t version;
    uint32_t record_count;
    uint64_t size;     /* of the whole bundle */
    uint64_t checksum; /* kiln_checksum of everything after the header */
};

enum kiln_record_kind {
    KILN_RECORD_KERNEL = 1, /* a kiln_kernel_record, its parameters, then its strings */
    KILN_RECORD_PTX,        /* text with a final NUL; variant is the lowest architecture, 75 for sm_75 */
    KILN_RECORD_CUBIN,      /* variant is the architecture */
    KILN_RECORD_SPIRV,
    KILN_RECORD_HOST, /* an ELF shared object that exports KILN_HOST_TABLE; empty inside a program */
    KILN_RECORD_DATA, /* a kiln_data_record; variant is the kind of the image that it serves */
};

/* The payload follows, padded with zeros to KILN_RECORD_ALIGN. Readers skip kinds that they do not know. */
struct kiln_record {
    uint32_t kind;
    uint32_t variant;
    uint64_t size; /* of the payload, without padding */
};

enum kiln_kernel_flag {
    KILN_USES_BARRIER = 1,
    KILN_USES_DYNAMIC_SHARED = 2, /* in SPIR-V, a local pointer follows the recorded parameters */
    KILN_USES_DOUBLE = 4,
    /* Each of these three adds a parameter after the C ones, in this order. */
    KILN_USES_LOG = 8,        /* a pointer to a kiln_log (log.h) */
    KILN_USES_VARIABLES = 16, /* a pointer to the device addresses of the program's variables */
    KILN_USES_RANGE = 32,     /* a kiln_range_param */
    KILN_FOLLOWS_OPENCL = 64, /* its groups must divide the range */
    KILN_IGNORES_GROUPS =
        128,            /* its items never meet, so a range is not rounded up for the runtime's groups */
    KILN_CLIPS_X = 256, /* it leaves out the items past the range; the next two bits are for y and z */
};

#define KILN_MAX_OFFSET ((uint64_t)1 << 62)

/* What a launch tells a kernel beyond its groups. */
struct kiln_range_param {
    uint64_t size[3], offset[3];
    uint32_t last_group[3], last_items[3]; /* the last group's number, and how many of its items run */
    uint32_t dimensions;
};

/* Strings are offsets from the start of this record to NUL-terminated text. */
struct kiln_kernel_record {
    uint32_t name;     /* its symbol in every image: the C name, unless two static kernels share it */
    uint32_t id;       /* matches kiln_stub.id */
    uint32_t vec_type; /* "float4", or empty */
    uint32_t flags;
    uint32_t required_size[3]; /* all 0 if there is none */
    uint32_t size_hint[3];
    uint32_t shared_bytes; /* static shared memory */
    uint32_t args_size;    /* of all arguments, laid out as the members of a C struct */
    uint32_t param_count;
};

enum kiln_param_kind {
    KILN_PARAM_POINTER,
    KILN_PARAM_INTEGER,
    KILN_PARAM_FLOAT,
    KILN_PARAM_VECTOR,
    KILN_PARAM_STRUCT,
    /* OpenCL C's local pointer. The caller gives a size_t count of bytes. SPIR-V takes it as a local
     * argument; PTX and host code take a 64-bit offset into dynamic shared memory, a multiple of 128. */
    KILN_PARAM_LOCAL,
};

struct kiln_param_record {
    uint32_t name; /* may be empty */
    uint32_t kind;
    uint32_t size;
    uint32_t align;
    uint32_t offset; /* within the packed arguments */
};

/* An image's variables, for a driver that takes none: one block, which every kernel gets as its very last
 * parameter. The offsets of `address_count` words follow, as uint64_t, and then the block's first bytes. The
 * rest is zero. Each of those words, which may be unaligned, has the block's address added to it. */
struct kiln_data_record {
    uint64_t size, align, address_count;
};

/* 64-bit FNV-1a. It finds damage, not tampering. */
static inline uint64_t kiln_checksum(const void *data, size_t size) {
    uint64_t hash = 0xcbf29ce484222325;
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ ((const unsigned char *)data)[i]) * 0x100000001b3;
    return hash;
}

/* ---- Limits that the compiler and every platform share ---- */

enum {
    KILN_MAX_GROUP_SIZE = 1024,
    KILN_MAX_STATIC_SHARED = 48 * 1024,
    KILN_MAX_ARGS_SIZE = 4096,
    KILN_MAX_ALIGN = 128, /* of an argument; the packed arguments and both host areas are aligned to it */
};

/* ---- Native code ---- */

enum kiln_host_level { KILN_HOST_BASELINE, KILN_HOST_AVX2, KILN_HOST_AVX512, KILN_HOST_LEVELS };

struct kiln_host_launch {
    const void *args; /* packed as the kernel's record says */
    uint32_t local_size[3];
    uint32_t num_groups[3];
    uint64_t shared_bytes;         /* dynamic */
    struct kiln_range_param range; /* code of a version 1 bundle does not read this */
};

/* Runs groups [first, end), numbered with x fastest. Both areas belong to the calling thread alone. */
typedef void kiln_host_entry(const struct kiln_host_launch *launch, uint64_t first, uint64_t end,
                             void *scratch, void *dynamic_shared);

/* Scratch needs scratch_fixed + scratch_per_item * items bytes, where items is the group's size with its
 * x extent rounded up to KILN_HOST_ROW. */
enum { KILN_HOST_ROW = 64 };
/* This many bytes on each side of dynamic shared memory must be the thread's own too, for the inactive lanes
 * of a vector. Scratch ends with as many spare bytes, which may serve as the margin before it. */
enum { KILN_HOST_MARGIN = KILN_HOST_ROW * 8 };
struct kiln_host_code {
    kiln_host_entry *run[KILN_HOST_LEVELS]; /* the baseline is always there; the others may be NULL */
    uint64_t scratch_fixed;
    uint64_t scratch_per_item;
};

/* An array of kiln_host_code, in the order of the bundle's kernel records. */
#define KILN_HOST_TABLE "kiln_host_table"

/* ---- The variables that a program shares with its kernels ---- */

enum kiln_pointer_flag {
    KILN_POINTER_WRITTEN = 1, /* a kernel may write through it */
    KILN_POINTER_KEPT = 2,  /* a kernel may store it, or follow it in ways that the compiler did not trace */
    KILN_POINTER_MAYBE = 4, /* it is a word of a union */
};

/* Evenly spaced pointers in a variable, or in a kernel's parameter. */
struct kiln_pointer_run {
    uint64_t offset, count, stride;
    uint32_t param, flags;
};

enum kiln_variable_flag {
    KILN_VARIABLE_CONSTANT = 1,
    KILN_VARIABLE_FUNCTION = 2,
    KILN_VARIABLE_QUIET = 8, /* no code is known to write it, so a launch compares it without waiting */
    KILN_VARIABLE_NAMED = 4, /* by device code; otherwise the host may only hand kernels its address */
};

struct kiln_host_variable {
    const void *address; /* NULL if the link left it out */
    uint64_t size;
    uint32_t align, flags;
    const struct kiln_pointer_run *pointers;
    uint64_t pointer_count;
};

/* What stands for the address of the function at a place in the table, on a device. No CPU has such addresses. */
static inline uint64_t kiln_function_number(uint64_t index) {
    return 0x4b494c4e00000000 + 16 * index;
}

struct kiln_variable_use {
    uint32_t variable, flags; /* a place in the table, and kiln_pointer_flag bits for its address */
};

enum kiln_kernel_variable_flag {
    KILN_FOLLOWS_POINTERS = 1,        /* it reads pointers from memory */
    KILN_WRITES_THROUGH_POINTERS = 2, /* and may write through those */
    KILN_USES_ORIGINALS = 4,          /* its native code uses, in place, variables that the host may change */
};

struct kiln_kernel_variables {
    uint64_t flags;
    const struct kiln_variable_use *uses;
    uint64_t use_count;
    const struct kiln_pointer_run *pointers; /* in its parameters */
    uint64_t pointer_count;
};

struct kiln_variable_table {
    const struct kiln_host_variable *variables;
    uint64_t count;
    const struct kiln_kernel_variables *kernels; /* in the order of the bundle's kernel records */
};

/* ---- Programs: what the compiler leaves in an executable or shared library ---- */

enum { KILN_PROGRAM_VERSION = 2, KILN_UNIT_VERSION = 1 };

/* Made at link time, once for each executable or shared library, as a hidden symbol. */
#define KILN_PROGRAM_SYMBOL "kiln_program_linked_by_kilncc"
struct kiln_program {
    uint64_t version;
    const void *bundle;
    uint64_t bundle_size;
    const struct kiln_host_code *host; /* stands in for a KILN_RECORD_HOST; NULL without the host target */
    struct kiln_variable_table table;  /* not in version 1 */
};

/* On the host, a kernel's body is replaced by a call to kiln_stub_launch. */
struct kiln_stub {
    void (*function)(void);
    const char *id;
};

/* One for each object that defines kernels. Its constructor and destructor announce it. */
struct kiln_unit {
    uint64_t version; /* KILN_UNIT_VERSION */
    const struct kiln_program *program;
    const struct kiln_stub *stubs;
    uint64_t stub_count;
};

void kiln_register_unit(const struct kiln_unit *unit);
void kiln_unregister_unit(const struct kiln_unit *unit);

/* One for each device variable that the host may write. Its kernel has the variable's symbol after this
 * prefix, and takes (char *buffer, size_t offset, size_t bytes, size_t writing). In PTX that kernel does
 * nothing. */
#define KILN_ACCESS_PREFIX "kiln_access_"
struct kiln_variable {
    const void *address; /* of the host's copy */
    uint64_t size;
    void (*kernel)(void);
};

void kiln_register_variable(const struct kiln_variable *variable);
void kiln_unregister_variable(const struct kiln_variable *variable);

/* Completes the innermost kiln_launch of this thread. args[i] points to the value of C parameter i. */
void kiln_stub_launch(const struct kiln_stub *stub, void *const *args);

#endif
