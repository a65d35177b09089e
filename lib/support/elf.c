#include "support/elf.h"

#include <string.h>

bool kiln_is_elf(struct kiln_text file) {
    return file.len >= sizeof(Elf64_Ehdr) && memcmp(file.at, ELFMAG, SELFMAG) == 0 &&
           file.at[EI_CLASS] == ELFCLASS64 && file.at[EI_DATA] == ELFDATA2LSB;
}

Elf64_Ehdr *kiln_elf_header(struct kiln_text file) {
    return (Elf64_Ehdr *)file.at;
}

Elf64_Shdr *kiln_elf_sections(struct kiln_text file) {
    return (Elf64_Shdr *)(file.at + kiln_elf_header(file)->e_shoff);
}

/* Numbers too large for the file's header are kept in that of section 0. */
size_t kiln_elf_section_count(struct kiln_text file) {
    if (file.len == 0 || kiln_elf_header(file)->e_shoff == 0)
        return 0;
    return kiln_elf_header(file)->e_shnum ? kiln_elf_header(file)->e_shnum : kiln_elf_sections(file)->sh_size;
}

static size_t names_section(struct kiln_text file) {
    size_t index = kiln_elf_header(file)->e_shstrndx;
    return index == SHN_XINDEX ? kiln_elf_sections(file)->sh_link : index;
}

static bool holds(struct kiln_text file, uint64_t offset, uint64_t count, size_t item_size) {
    return offset <= file.len && count <= (file.len - offset) / item_size;
}

bool kiln_elf_is_whole(struct kiln_text file) {
    uint64_t table = kiln_elf_header(file)->e_shoff;
    if (table % _Alignof(Elf64_Shdr) != 0 || !holds(file, table, 1, sizeof(Elf64_Shdr)) ||
        !holds(file, table, kiln_elf_section_count(file), sizeof(Elf64_Shdr)))
        return false;
    for (size_t i = 1; i < kiln_elf_section_count(file); i++) {
        const Elf64_Shdr *section = &kiln_elf_sections(file)[i];
        if (section->sh_type != SHT_NOBITS && !holds(file, section->sh_offset, section->sh_size, 1))
            return false;
    }
    return true;
}

/* The NUL after the file's bytes ends a string that has none. */
const char *kiln_elf_string(struct kiln_text file, size_t table, uint32_t offset) {
    if (table >= kiln_elf_section_count(file))
        return "";
    const Elf64_Shdr *strings = &kiln_elf_sections(file)[table];
    bool valid = table > 0 && strings->sh_type == SHT_STRTAB && offset < strings->sh_size;
    return valid ? file.at + strings->sh_offset + offset : "";
}

Elf64_Shdr *kiln_elf_find_section(struct kiln_text file, const char *name) {
    for (size_t i = 1; i < kiln_elf_section_count(file); i++) {
        Elf64_Shdr *section = &kiln_elf_sections(file)[i];
        if (section->sh_type != SHT_NOBITS &&
            strcmp(kiln_elf_string(file, names_section(file), section->sh_name), name) == 0)
            return section;
    }
    return NULL;
}
