#include "runtime/core/placement.h"

#include "runtime/base/unified_malloc.h"
#include "runtime/core/memory.h"

#include <link.h>
#include <stdlib.h>

typedef const struct kiln_host_variable *variable_ref;

static uintptr_t start_of(variable_ref variable) {
    return (uintptr_t)variable->address;
}

static uintptr_t end_of(variable_ref variable) {
    return start_of(variable) + variable->size;
}

/* ---- Laying out ---- */

static int compare_starts(const void *left, const void *right) {
    variable_ref a = *(const variable_ref *)left, b = *(const variable_ref *)right;
    return start_of(a) != start_of(b) ? (start_of(a) > start_of(b)) - (start_of(a) < start_of(b))
                                      : (a->size > b->size) - (a->size < b->size);
}

static void sort_variables(struct placement *placement) {
    placement->data_count = placement->function_count = 0;
    for (variable_ref variable = placement->variables; variable < placement->variables + placement->count;
         variable++) {
        if (!variable->address)
            continue;
        if (variable->flags & KILN_VARIABLE_FUNCTION)
            placement->functions[placement->function_count++] = variable;
        else
            placement->data[placement->data_count++] = variable;
        placement->low = smaller(placement->low, start_of(variable));
        placement->high = larger(placement->high, end_of(variable));
    }
    qsort(placement->data, placement->data_count, sizeof(variable_ref), compare_starts);
    qsort(placement->functions, placement->function_count, sizeof(variable_ref), compare_starts);
}

/* Widens the span, which is one address, to the read-only segment that holds it. */
static int find_segment(struct dl_phdr_info *image, size_t size, void *data) {
    (void)size;
    struct span *span = data;
    for (const ElfW(Phdr) *segment = image->dlpi_phdr; segment < image->dlpi_phdr + image->dlpi_phnum;
         segment++) {
        uintptr_t start = image->dlpi_addr + segment->p_vaddr;
        if (segment->p_type == PT_LOAD && !(segment->p_flags & PF_W) &&
            span->from - start < segment->p_memsz) {
            *span = (struct span){start, start + segment->p_memsz};
            return true;
        }
    }
    return false;
}

/* The first image is the executable. */
static int find_executable(struct dl_phdr_info *image, size_t size, void *data) {
    (void)size;
    struct span *span = data;
    *span = (struct span){UINTPTR_MAX, 0};
    for (const ElfW(Phdr) *segment = image->dlpi_phdr; segment < image->dlpi_phdr + image->dlpi_phnum;
         segment++) {
        uintptr_t start = image->dlpi_addr + segment->p_vaddr;
        if (segment->p_type == PT_LOAD)
            *span = (struct span){smaller(span->from, start), larger(span->to, start + segment->p_memsz)};
    }
    return true;
}

static kiln_status copy_table(struct placement *placement, const struct kiln_variable_table *table) {
    size_t run_count = 0;
    for (size_t i = 0; i < table->count; i++)
        run_count += table->variables[i].pointer_count;
    struct kiln_pointer_run *run = placement->runs =
        new_object((run_count + 1) * sizeof *run, "the program's variables");
    for (size_t i = 0; run && i < table->count; i++) {
        placement->variables[i] = table->variables[i];
        placement->variables[i].pointers = run;
        for (size_t k = 0; k < table->variables[i].pointer_count; k++)
            *run++ = table->variables[i].pointers[k];
    }
    return run ? KILN_OK : KILN_OUT_OF_MEMORY;
}

/* Strings have no symbols, but they share a segment with the bundle. */
static void add_strings(struct placement *placement, const struct kiln_program *program) {
    struct span rest = {(uintptr_t)program->bundle, (uintptr_t)program->bundle};
    dl_iterate_phdr(find_segment, &rest);
    for (size_t i = 0; i <= placement->data_count; i++) {
        variable_ref next = i < placement->data_count ? placement->data[i] : NULL;
        uintptr_t end = next ? smaller(start_of(next), rest.to) : rest.to;
        if (rest.from < end)
            placement->variables[placement->count++] = (struct kiln_host_variable){
                (const void *)rest.from, end - rest.from, .flags = KILN_VARIABLE_CONSTANT};
        rest.from = next ? larger(rest.from, end_of(next)) : rest.to;
    }
}

static void form_clusters(struct placement *placement) {
    struct cluster *cluster = NULL;
    for (size_t i = 0; i < placement->data_count; i++) {
        variable_ref variable = placement->data[i];
        if (!cluster || (uintptr_t)cluster->host + cluster->size < start_of(variable)) {
            cluster = cluster ? cluster + 1 : placement->clusters;
            *cluster = (struct cluster){variable->address, .align = KILN_MAX_ALIGN};
            if (unified_malloc_covers(placement->device, cluster->host))
                cluster->device = (char *)cluster->host;
        }
        cluster->size = larger(cluster->size, end_of(variable) - (uintptr_t)cluster->host);
        cluster->align = larger(cluster->align, variable->align);
        placement->cluster_of[variable - placement->variables] = cluster;
    }
}

/* No pointer of the program leads to the map, so its cluster lies apart from the sorted ones. */
static kiln_status add_map(struct placement *placement, size_t index, struct cluster *cluster) {
    size_t rows = 2 * (placement->data_count + placement->function_count),
           size = sizeof *placement->map + rows * sizeof *placement->map->rows;
    placement->variables[index].address = placement->map = new_object(size, "the program's variables");
    placement->variables[index].size = size;
    placement->map_index = index;
    placement->cluster_of[index] = cluster;
    *cluster = (struct cluster){(const char *)placement->map, size, .align = KILN_MAX_ALIGN};
    return placement->map ? KILN_OK : KILN_OUT_OF_MEMORY;
}

kiln_status placement_init(struct placement *placement, kiln_device *device,
                           const struct kiln_program *program) {
    size_t count = program->table.count, room = 2 * count + 1;
    static const char what[] = "the program's variables";
    *placement = (struct placement){
        .device = device,
        .variables = new_object(room * sizeof *placement->variables, what),
        .cluster_of = new_object(room * sizeof(struct cluster *), what),
        .count = count,
        .data = new_object(room * sizeof(variable_ref), what),
        .functions = new_object(room * sizeof(variable_ref), what),
        .low = UINTPTR_MAX,
        .clusters = new_object(room * sizeof *placement->clusters, what),
        .placed = new_object(room * sizeof(struct cluster *), what),
    };
    if (!placement->variables || !placement->cluster_of || !placement->data || !placement->functions ||
        !placement->clusters || !placement->placed)
        return KILN_OUT_OF_MEMORY;
    if (malloc_is_unified)
        TRY(unified_malloc_share(device));
    TRY(copy_table(placement, &program->table));
    dl_iterate_phdr(find_executable, &placement->executable);
    sort_variables(placement);
    add_strings(placement, program);
    sort_variables(placement);
    form_clusters(placement);
    for (size_t i = 0; i < count; i++)
        if (placement->variables[i].flags & KILN_VARIABLE_ADDRESS_MAP)
            TRY(add_map(placement, i, &placement->clusters[room - 1]));
    return KILN_OK;
}

void placement_free(struct placement *placement) {
    for (size_t i = 0; i < placement->placed_count; i++)
        kiln_free(placement->device, placement->placed[i]->allocation);
    free(placement->variables);
    free(placement->runs);
    free(placement->cluster_of);
    free(placement->data);
    free(placement->functions);
    free(placement->clusters);
    free(placement->placed);
    free(placement->map);
}

/* ---- Placing ---- */

/* How many of the placed clusters start at the address or before it. */
static size_t count_placed_until(const struct placement *placement, uintptr_t address) {
    size_t low = 0;
    for (size_t high = placement->placed_count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if ((uintptr_t)placement->placed[middle]->device <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static kiln_status place(struct placement *placement, struct cluster *cluster) {
    char *allocation = memory_alloc_own(placement->device, cluster->size + cluster->align);
    if (!allocation)
        return kiln_set_error(kiln_last_status(), "the program's variables do not fit: %s",
                              kiln_last_error());
    pthread_mutex_lock(&placement->device->results.lock);
    cluster->allocation = allocation;
    cluster->device = allocation + ((uintptr_t)cluster->host - (uintptr_t)allocation) % cluster->align;
    size_t before = count_placed_until(placement, (uintptr_t)cluster->device);
    memmove(placement->placed + before + 1, placement->placed + before,
            (placement->placed_count++ - before) * sizeof(struct cluster *));
    placement->placed[before] = cluster;
    pthread_mutex_unlock(&placement->device->results.lock);
    return KILN_OK;
}

char *placement_address(struct placement *placement, size_t variable) {
    struct cluster *cluster = placement->cluster_of[variable];
    if (placement->variables[variable].flags & KILN_VARIABLE_FUNCTION)
        return (char *)placement->variables[variable].address;
    if (!cluster->device && place(placement, cluster) != KILN_OK)
        return NULL;
    return cluster->device + (start_of(&placement->variables[variable]) - (uintptr_t)cluster->host);
}

/* ---- Translating ---- */

static uintptr_t read_pointer(const char *value, const struct kiln_pointer_run *run, size_t number) {
    uintptr_t pointer;
    memcpy(&pointer, value + run->offset + number * run->stride, sizeof pointer);
    return pointer;
}

static void write_pointer(char *value, const struct kiln_pointer_run *run, size_t number, uintptr_t pointer) {
    memcpy(value + run->offset + number * run->stride, &pointer, sizeof pointer);
}

/* In a program that is linked to low addresses, a union's integer could pass for one. With a map, that changes no
 * value. */
static bool may_be_variable(const struct placement *placement, uintptr_t pointer, uint32_t flags) {
    return pointer >= placement->low && pointer <= placement->high &&
           (pointer > UINT32_MAX || placement->map || !(flags & KILN_POINTER_MAYBE));
}

/* How many of the sorted variables start at the address or before it. */
static size_t count_until(const variable_ref *sorted, size_t count, uintptr_t address) {
    size_t low = 0;
    while (low < count) {
        size_t middle = low + (count - low) / 2;
        if (start_of(sorted[middle]) <= address)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

bool placement_holds_variable(const struct placement *placement, const char *value,
                              const struct kiln_pointer_run *run, uint32_t left_out) {
    for (size_t i = 0; i < run->count; i++) {
        uintptr_t pointer = read_pointer(value, run, i);
        size_t count = may_be_variable(placement, pointer, run->flags)
                           ? count_until(placement->data, placement->data_count, pointer)
                           : 0;
        if (count && pointer <= end_of(placement->data[count - 1]) &&
            !(placement->data[count - 1]->flags & left_out))
            return true;
    }
    return false;
}

static kiln_status translate(struct placement *placement, uintptr_t *pointer, uint32_t flags,
                             pointee_visitor *visit, void *data) {
    size_t count = count_until(placement->functions, placement->function_count, *pointer);
    if (count && start_of(placement->functions[count - 1]) == *pointer) /* code may lie among the strings */
        return KILN_OK;
    count = count_until(placement->data, placement->data_count, *pointer);
    variable_ref last = count ? placement->data[count - 1] : NULL;
    if (!last || *pointer > end_of(last))
        return KILN_OK;
    char *copy = placement_address(placement, last - placement->variables);
    if (!copy)
        return kiln_last_status();
    for (; count && *pointer <= end_of(placement->data[count - 1]); count--)
        visit(data, placement->data[count - 1] - placement->variables, flags);
    *pointer += (uintptr_t)copy - start_of(last);
    return KILN_OK;
}

kiln_status placement_to_device(struct placement *placement, char *value, const struct kiln_pointer_run *run,
                                pointee_visitor *visit, void *data) {
    for (size_t i = 0; i < run->count; i++) {
        uintptr_t pointer = read_pointer(value, run, i);
        if (!may_be_variable(placement, pointer, run->flags))
            continue;
        TRY(translate(placement, &pointer, run->flags, visit, data));
        write_pointer(value, run, i, pointer);
    }
    return KILN_OK;
}

void placement_to_host(const struct placement *placement, char *value, const struct kiln_pointer_run *run) {
    for (size_t i = 0; i < run->count; i++) {
        uintptr_t pointer = read_pointer(value, run, i);
        size_t count = count_placed_until(placement, pointer);
        const struct cluster *cluster = count ? placement->placed[count - 1] : NULL;
        if (cluster && pointer - (uintptr_t)cluster->device <= cluster->size)
            write_pointer(value, run, i, (uintptr_t)cluster->host + (pointer - (uintptr_t)cluster->device));
    }
}
