/* One call of kiln_compile. Its memory is in the arena, which jumps back to the call when it runs out. */
#ifndef KILN_JIT_REQUEST_H
#define KILN_JIT_REQUEST_H

#include <kiln/compiler.h>
#include <time.h>

#include "support/system.h"

struct kiln_request {
    struct kiln_arena *arena;
    const char *source;
    kiln_compile_options options;
    const kiln_device_info *device;
    const char *kilncc;

    /* What must be released, however the call ends. */
    const char *temp_dir;
    int cache; /* the open folder, or -1 */
    uint64_t cache_limit;
};

/* What a compilation gives, and the cache keeps. */
struct kiln_result {
    struct kiln_text bundle;
    struct kiln_text log;
    struct kiln_text files; /* that were read; a NUL ends each path */
    uint64_t files_hash;
};

/* ---- toolchain.c ---- */

kiln_status kiln_find_kilncc(struct kiln_request *request);
/* Adds the tools' identities, and the variables that they read. */
void kiln_describe_toolchain(struct kiln_request *request, struct kiln_text *key);
/* The one instruction set that a host device runs, so that no others are built. Empty for other devices. */
const char *kiln_host_arch(const struct kiln_request *request);
/* Fills in the log even when it fails. */
kiln_status kiln_run_kilncc(struct kiln_request *request, struct kiln_result *result);

/* ---- dependencies.c ---- */

#define KILN_RULE_TARGET "bundle"
/* That target's prerequisites in a makefile, as kiln_result.files. */
struct kiln_text kiln_files_of_rules(struct kiln_arena *arena, const char *rules);
/* Adds the files that the flags name. False if the flags may have led to others. */
bool kiln_add_named_files(struct kiln_request *request, struct kiln_text *files);
/* Differs once a file has changed, or a new one hides it. */
uint64_t kiln_hash_files(struct kiln_request *request, struct kiln_text files);
bool kiln_files_changed_since(struct kiln_text files, struct timespec start);

/* ---- cache.c ---- */

/* Fails only on a setting that makes no sense. Without a usable folder, every look-up misses. */
kiln_status kiln_cache_open(struct kiln_request *request);
bool kiln_cache_find(struct kiln_request *request, struct kiln_text key, struct kiln_result *result);
void kiln_cache_store(struct kiln_request *request, struct kiln_text key, const struct kiln_result *result);

#endif
