/* What the files that write a vector step's loads and stores share. */
#ifndef KILN_TARGETS_HOST_VECTORISE_ACCESS_H
#define KILN_TARGETS_HOST_VECTORISE_ACCESS_H

#include "ir/address.h"
#include "targets/host/vectorise/vector.h"

struct access {
    LLVMValueRef inst, pointer;
    LLVMValueRef value; /* the vector to store, or NULL for a load */
    LLVMTypeRef element, vector;
    int64_t size;
    struct shape shape;
    bool in_scratch;
};

/* ---- access.c ---- */

/* Neither needs its address aligned. */
LLVMValueRef kiln_vector_load(struct vectoriser *v, LLVMTypeRef type, LLVMValueRef address);
void kiln_vector_store(struct vectoriser *v, LLVMValueRef value, LLVMValueRef address);
/* Stores what all the lanes write, as one piece. */
void kiln_vector_store_whole(struct vectoriser *v, const struct access *access, LLVMValueRef value,
                             LLVMValueRef address);
/* The condition for a direct form, or NULL. Where the step can still give up, it does so at a boundary. */
LLVMValueRef kiln_vector_direct_condition(struct vectoriser *v, const struct access *access,
                                          bool needs_all_lanes);
/* A masked load or store if the address is one pointer, and a gather or scatter if it is a vector. */
LLVMValueRef kiln_vector_masked(struct vectoriser *v, LLVMTypeRef type, LLVMValueRef address,
                                LLVMValueRef value, LLVMValueRef mask);
bool kiln_vector_scatters_in_hardware(struct vectoriser *v, const struct access *access);
/* A gather or scatter. */
LLVMValueRef kiln_vector_scattered(struct vectoriser *v, const struct access *access, int64_t offset);

/* fields.c: does the pack's work at its first load or its last store. */
LLVMValueRef kiln_vector_access_pack(struct vectoriser *v, const struct access *access,
                                     const struct pack *pack);

/* windows.c: if the lanes' addresses are likely to be close, begins a fork for that case, and there gives the `count`
 * elements from each address plus the offset on. Otherwise gives none. */
struct kiln_values kiln_vector_try_windows(struct vectoriser *v, const struct access *access, int64_t offset,
                                           unsigned count, struct fork *fork);

/* NULL unless it loads from a table that a window holds. */
LLVMValueRef kiln_vector_look_up(struct vectoriser *v, const struct access *access);

/* compress.c: if a store's active lanes could have neighbouring addresses, begins a fork for that case and stores there. */
bool kiln_vector_try_compressed(struct vectoriser *v, const struct access *access, struct fork *fork);

/* prefetch.c: does nothing where that is not likely to pay. */
void kiln_vector_prefetch(struct vectoriser *v, const struct access *access);

/* ---- addresses.c ---- */

/* Not inbounds, since an inactive lane may point anywhere. */
LLVMValueRef kiln_vector_add_bytes(struct vectoriser *v, LLVMValueRef pointer, int64_t offset);
LLVMValueRef kiln_vector_add_term(struct vectoriser *v, LLVMValueRef pointer, LLVMValueRef index,
                                  int64_t scale);
/* A pointer as a uniform part and the terms that differ between lanes. */
struct address {
    LLVMValueRef start; /* NULL if even the origin differs */
    struct KILN_LIST(struct gep_term) terms;
};
struct address kiln_vector_split_address(struct vectoriser *v, LLVMValueRef pointer);
/* The pointer plus an offset, as a vector. */
LLVMValueRef kiln_vector_addresses(struct vectoriser *v, LLVMValueRef pointer, int64_t offset);
/* The same, but inactive lanes get a spare location of the type, since a branch for each would be hard to
 * predict. */
LLVMValueRef kiln_vector_safe_addresses(struct vectoriser *v, LLVMValueRef pointer, int64_t offset,
                                        LLVMTypeRef type);
/* Those as scalars. */
struct kiln_values kiln_vector_lane_addresses(struct vectoriser *v, LLVMValueRef pointer, int64_t offset,
                                              LLVMTypeRef type);
/* The same for a load, in which an inactive lane may read what an active one does. Each address is made when it is
 * asked for, or they would all be live at once. */
struct places {
    struct kiln_values addresses; /* if they are ready */
    LLVMValueRef start, indices;  /* else the second is a variable */
    int64_t scale;
};
struct places kiln_vector_find_places(struct vectoriser *v, LLVMValueRef pointer, int64_t offset,
                                      LLVMTypeRef type);
LLVMValueRef kiln_vector_place_of(struct vectoriser *v, const struct places *places, unsigned lane);
/* first, first + stride, ... as scalars. The stride is an i64. */
struct kiln_values kiln_vector_spaced_addresses(struct vectoriser *v, LLVMValueRef first,
                                                LLVMValueRef stride);

#endif
