#include "runtime/core/functions.h"

#include <link.h>
#include <stdlib.h>

static int compare_rows(const void *left, const void *right) {
    const struct kiln_function_row *a = left, *b = right;
    return (a->address > b->address) - (a->address < b->address);
}

void functions_sort(const struct kiln_program *program) {
    if (!program || program->version < 2 || program->version > KILN_PROGRAM_VERSION)
        return;
    for (size_t i = 0; i < program->table.count; i++) {
        const struct kiln_host_variable *variable = &program->table.variables[i];
        if (variable->flags & KILN_VARIABLE_DIRECTORY)
            qsort((void *)variable->address, variable->size / sizeof(struct kiln_function_row),
                  sizeof(struct kiln_function_row), compare_rows);
    }
}

static int holds_code(struct dl_phdr_info *image, size_t size, void *pointer) {
    (void)size;
    for (const ElfW(Phdr) *segment = image->dlpi_phdr; segment < image->dlpi_phdr + image->dlpi_phnum;
         segment++)
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_X &&
            (uintptr_t)pointer - (image->dlpi_addr + segment->p_vaddr) < segment->p_memsz)
            return true;
    return false;
}

bool is_function_pointer(const void *pointer) {
    return (uintptr_t)pointer - kiln_function_number(0) <= UINT32_MAX ||
           dl_iterate_phdr(holds_code, (void *)pointer);
}
