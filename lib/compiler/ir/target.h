/* A target's row: the facts that passes ask for, and its own hooks. docs/internals/adding-a-target.md explains. */
#ifndef KILN_IR_TARGET_H
#define KILN_IR_TARGET_H

#include <kiln/abi/bundle.h>
#include <kiln/kernel.h>

#include <llvm-c/Core.h>

#include "support/arena.h"

enum kiln_space { SPACE_PRIVATE, SPACE_GLOBAL, SPACE_CONSTANT, SPACE_SHARED, SPACE_GENERIC, SPACE_COUNT };

struct kiln_job;

struct kiln_pass {
    const char *name;                  /* runs alone as kiln-<name> */
    bool (*run)(struct kiln_job *job); /* true if the module changed */
};

struct kiln_image {
    enum kiln_record_kind kind;
    unsigned variant;
    struct kiln_text bytes;
};
struct kiln_images KILN_LIST(struct kiln_image);

/* A faster and less exact function that takes the place of one of <kiln/builtins.h>. */
struct kiln_approximation {
    const char *lane_function, *replacement;
};

/* Bitcode that the build has made of a device/ folder. KILN_EMBED_LIBRARY defines an array of its own, with one for
 * each of KILN_CPUS. */
struct kiln_library {
    const char *start, *end;
};
#define KILN_AS_BITCODE(cpu, number)                                                                       \
    __asm__(".pushsection .rodata\n.balign 16\nkiln_" #cpu "_start: .incbin \"" KILN_LIBRARY_PATH "-" #cpu \
            ".bc\"\nkiln_" #cpu "_end:\n.popsection");                                                     \
    extern const char kiln_##cpu##_start[] __attribute__((visibility("hidden"))),                          \
        kiln_##cpu##_end[] __attribute__((visibility("hidden")));
#define KILN_AS_LIBRARY(cpu, number) {kiln_##cpu##_start, kiln_##cpu##_end},
#define KILN_EMBED_LIBRARY(name) \
    KILN_CPUS(KILN_AS_BITCODE) static const struct kiln_library name[] = {KILN_CPUS(KILN_AS_LIBRARY)}

struct kiln_target {
    const char *name;     /* as in kiln<ptx> */
    const char *title;    /* in the messages of kiln_spirv_check */
    const char *platform; /* as in --targets=cuda */
    kiln_target_id id;    /* what kiln_target() gives */

    /* Its IR. */
    const char *triple, *data_layout; /* for kiln_retarget */
    const char *triple_start; /* the plugin lowers IR of such a triple for it; may be NULL without `cpu` */
    LLVMCallConv kernel_cc, function_cc;
    unsigned space[SPACE_COUNT];

    /* What it can do. */
    /* Its code is linked into the program, and can call the host and use its memory. Only one target can. */
    bool runs_in_process;
    bool has_generic_pointers; /* otherwise such a pointer is a global one with a tag, and accesses branch */
    bool has_local_params; /* it takes shared memory as a parameter, so its flags of a kernel must be exact */
    bool has_offsets;      /* its driver adds the offset of a launch to the global id */
    bool
        specialises_range; /* its library says which launches need their range, so that the others do without */
    bool has_named_variables; /* its driver finds a variable by name, and can copy to it */
    bool points_to_writable;  /* an initialiser may hold the address of a variable that is written */
    bool prefers_constant;    /* const data without a mark is best kept in constant memory */
    bool barriers_need_all;   /* a barrier also waits for work-items that have ended */
    bool recurses;            /* with real calls, on a stack whose limit the runtime gives */
    size_t largest_loop;      /* that a part of a merged cycle keeps, in instructions; 0 for any */
    bool traps;               /* otherwise a trap only ends its work-item */
    bool has_exact_powers;    /* its pow, exp2 and log2 are less than an ulp off, and so need no correction */
    bool takes_inline_ptx;
    uint64_t constant_bytes;    /* the limit of constant memory */
    const char *own_intrinsics; /* how their names start, or NULL */
    /* The same for the vendor's library, which IR written for this target may call. */
    const char *own_functions;
    const struct kiln_approximation *approximations; /* ends with an empty row; may be NULL */

    /* For a target that runs the passes of passes/spirv. */
    enum kiln_record_kind data_kind; /* the variant of its KILN_RECORD_DATA */
    bool has_vectors;                /* otherwise only loads and stores take them */
    bool inlines_calls;              /* its drivers do, whatever the callee's size */
    bool reconverges;      /* lanes that have parted meet again as early as they can, so a part may shuffle */
    uint64_t longest_copy; /* of a fixed size, that stays an instruction; 0 if it has none for memcpy */
    /* Builds kiln_spirv_hidden_zero's value for a kiln_driver_fault. */
    LLVMValueRef (*build_hidden_zero)(struct kiln_job *job, unsigned fault);

    const struct kiln_library *library; /* defines the functions of <kiln/kernel.h> and device/math.def */
    const struct kiln_pass *passes;     /* follow the common ones; a row without a name ends the table */

    /* For a target with a back end in LLVM. Each may be NULL. */
    void (*start_back_end)(struct kiln_job *job);
    const char *(*cpu)(struct kiln_job *job);
    const char *(*features)(struct kiln_job *job);

    /* For a target that --arch can choose among. Each may be NULL. */
    bool (*is_arch)(struct kiln_job *job, const char *name);
    const char *(*arch_advice)(struct kiln_job *job); /* how to write one */
    unsigned (*usual_variant)(struct kiln_job *job);

    /* Says which tool is missing, or gives NULL. A target that needs no tool leaves it out. */
    const char *(*missing_tool)(struct kiln_job *job);
    /* Turns the lowered module into images. `program` is what it was copied from, for a target that builds more
     * than one variant. */
    void (*add_images)(struct kiln_job *job, LLVMModuleRef program, struct kiln_images *images);
};

#endif
