#include "runtime/core/followed.h"

#include "runtime/base/registry.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

/* ---- Names ---- */

/* Appends the path on the line to the name, with its indices. False unless it leads to the offset. */
static bool append_path(const char *line, uint64_t offset, char *name, size_t room) {
    char *rest;
    offset -= strtoull(line, &rest, 10);
    for (rest++; *rest != '\n';) {
        size_t used = strlen(name), length = strcspn(rest, "[\n");
        if (length) {
            snprintf(name + used, room - used, "%.*s", (int)length, rest);
            rest += length;
            continue;
        }
        uint64_t count = strtoull(rest + 1, &rest, 10), stride = strtoull(rest, &rest, 10);
        if (offset / stride >= count)
            return false;
        snprintf(name + used, room - used, "[%zu]", (size_t)(offset / stride));
        offset %= stride;
        rest++;
    }
    return offset == 0;
}

__attribute__((cold)) static kiln_status refuse(kiln_device *device, const struct kiln_followed_run *run,
                                                uint64_t offset, const void *pointer) {
    char name[256], role[320];
    const char *line = strchr(run->names, '\n') + 1;
    int length = (int)(line - 1 - run->names);
    for (;; line = strchr(line, '\n') + 1) {
        snprintf(name, sizeof name, "%.*s", length, run->names);
        if (!*line || append_path(line, offset, name, sizeof name))
            break;
    }
    const char *kind = run->holder == KILN_IN_VARIABLE ? "variable" : "pointer";
    if (*line || (run->holder == KILN_IN_VARIABLE && offset == 0))
        snprintf(role, sizeof role, "the %s '%s'", kind, name);
    else
        snprintf(role, sizeof role, "the pointer at byte %zu of '%s'", (size_t)offset, name);
    fail_host_memory(device, pointer, role);
    if (run->holder != KILN_IN_VARIABLE)
        kiln_set_error(KILN_INVALID_ARGUMENT, "argument %u: %s", run->index + 1, kiln_last_error());
    return KILN_INVALID_ARGUMENT;
}

/* ---- Checks ---- */

static const struct kiln_pointer_run one = {.count = 1, .stride = sizeof(void *)};

static bool is_mapped(const void *pointer) {
    uintptr_t page = (uintptr_t)getpagesize();
    return msync((void *)((uintptr_t)pointer & -page), page, MS_ASYNC) == 0;
}

/* A kernel may well test a pointer before it follows it. So a marker such as -1 passes, as does one that was freed. */
static bool is_unreadable(kiln_device *device, const void *pointer) {
    return pointer && is_host_memory_out_of_reach(device, pointer) && is_mapped(pointer);
}

static void *pointer_at(const void *holder, uint64_t offset) {
    void *pointer;
    memcpy(&pointer, (const char *)holder + offset, sizeof pointer);
    return pointer;
}

kiln_status followed_check_arguments(const struct placement *placement, const kiln_kernel *kernel,
                                     void *const *values) {
    const struct kiln_followed_runs *followed = followed_by(kernel);
    for (const struct kiln_followed_run *run = followed->runs; run < followed->runs + followed->count;
         run++) {
        for (uint64_t i = 0; run->holder == KILN_IN_ARGUMENT && i < run->count; i++) {
            uint64_t offset = run->offset + i * run->stride;
            const void *pointer = pointer_at(values[run->index], offset);
            if (is_unreadable(kernel->module->device, pointer) &&
                !placement_holds_variable(placement, (const char *)&pointer, &one, 0))
                return refuse(kernel->module->device, run, offset, pointer);
        }
    }
    return KILN_OK;
}

static void ignore_pointee(void *data, size_t variable, uint32_t flags) {
    (void)data, (void)variable, (void)flags;
}

/* The place of the first such pointer among evenly spaced ones in a variable, or `count`. */
static uint64_t find_unreadable(struct placement *placement, const char *first, uint64_t count,
                                uint64_t stride) {
    for (uint64_t i = 0; i < count; i++) {
        void *pointer = pointer_at(first, i * stride);
        if (placement_to_device(placement, (char *)&pointer, &one, ignore_pointee, NULL) == KILN_OK &&
            is_unreadable(placement->device, pointer))
            return i;
    }
    return count;
}

static bool holds_unreadable(struct placement *placement, const struct kiln_host_variable *host) {
    for (const struct kiln_pointer_run *run = host->pointers; run < host->pointers + host->pointer_count;
         run++)
        if (find_unreadable(placement, (const char *)host->address + run->offset, run->count, run->stride) <
            run->count)
            return true;
    return false;
}

/* Where the run's holder starts in the variable. Past its end if it does not. */
static uint64_t start_in(struct placement *placement, size_t variable, const struct kiln_followed_run *run,
                         void *const *values) {
    if (run->holder == KILN_BEHIND_ARGUMENT)
        return (uintptr_t)pointer_at(values[run->index], 0) -
               (uintptr_t)placement_address(placement, variable);
    return run->holder == KILN_IN_VARIABLE && run->index == variable ? 0 : UINT64_MAX;
}

kiln_status followed_check_variable(struct placement *placement, size_t variable, const kiln_kernel *kernel,
                                    void *const *values, bool *is_clear) {
    const struct kiln_followed_runs *followed = followed_by(kernel);
    const struct kiln_host_variable *host = &placement->variables[variable];
    bool is_scanned = false;
    for (size_t i = 0; i < followed->count; i++) {
        struct kiln_followed_run run = followed->runs[i];
        uint64_t start = start_in(placement, variable, &run, values);
        if (start >= host->size)
            continue;
        if (!is_scanned && (*is_clear = !holds_unreadable(placement, host)))
            break;
        is_scanned = true;
        run.offset += start;
        run = kiln_clip_followed(run, host->pointers, host->pointer_count);
        uint64_t found =
            find_unreadable(placement, (const char *)host->address + run.offset, run.count, run.stride);
        uint64_t offset = run.offset + found * run.stride;
        if (found < run.count)
            return refuse(placement->device, &run, offset - start, pointer_at(host->address, offset));
    }
    return KILN_OK;
}
