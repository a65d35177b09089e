/* The little that we need from objects and linked files. */
#include "kilncc.h"

#include <elf.h>
#include <errno.h>
#include <string.h>

#include "support/ir_section.h"

static Elf64_Ehdr *header_of(const struct elf_file *file) {
    return (Elf64_Ehdr *)file->bytes.at;
}

static Elf64_Shdr *sections_of(const struct elf_file *file) {
    return (Elf64_Shdr *)(file->bytes.at + header_of(file)->e_shoff);
}

/* Numbers too large for the file's header are kept in that of section 0. */
static size_t section_count(const struct elf_file *file) {
    if (file->bytes.len == 0 || header_of(file)->e_shoff == 0)
        return 0;
    return header_of(file)->e_shnum ? header_of(file)->e_shnum : sections_of(file)->sh_size;
}

static size_t names_section(const struct elf_file *file) {
    size_t index = header_of(file)->e_shstrndx;
    return index == SHN_XINDEX ? sections_of(file)->sh_link : index;
}

static bool holds(const struct elf_file *file, uint64_t offset, uint64_t count, size_t item_size) {
    return offset <= file->bytes.len && count <= (file->bytes.len - offset) / item_size;
}

static bool is_whole(const struct elf_file *file) {
    uint64_t table = header_of(file)->e_shoff;
    if (table % _Alignof(Elf64_Shdr) != 0 || !holds(file, table, 1, sizeof(Elf64_Shdr)) ||
        !holds(file, table, section_count(file), sizeof(Elf64_Shdr)))
        return false;
    for (size_t i = 1; i < section_count(file); i++) {
        const Elf64_Shdr *section = &sections_of(file)[i];
        if (section->sh_type != SHT_NOBITS && !holds(file, section->sh_offset, section->sh_size, 1))
            return false;
    }
    return true;
}

bool read_elf(struct driver *driver, const char *path, struct elf_file *file) {
    *file = (struct elf_file){.path = path};
    if (!kiln_read_file(driver->arena, path, &file->bytes))
        return fail("cannot read '%s': %s", path, strerror(errno));
    if (file->bytes.len < sizeof(Elf64_Ehdr) || memcmp(file->bytes.at, ELFMAG, SELFMAG) != 0 ||
        file->bytes.at[EI_CLASS] != ELFCLASS64 || file->bytes.at[EI_DATA] != ELFDATA2LSB) {
        file->bytes.len = 0;
        return true;
    }
    return is_whole(file) || fail("'%s' is cut short or damaged", path);
}

/* The NUL after the file's bytes ends a string that has none. */
static const char *string_at(const struct elf_file *file, size_t table, uint32_t offset) {
    if (table >= section_count(file))
        return "";
    const Elf64_Shdr *strings = &sections_of(file)[table];
    bool valid = table > 0 && strings->sh_type == SHT_STRTAB && offset < strings->sh_size;
    return valid ? file->bytes.at + strings->sh_offset + offset : "";
}

static Elf64_Shdr *find_ir(const struct elf_file *file) {
    for (size_t i = 1; i < section_count(file); i++) {
        Elf64_Shdr *section = &sections_of(file)[i];
        if (section->sh_type != SHT_NOBITS &&
            strcmp(string_at(file, names_section(file), section->sh_name), KILN_IR_SECTION) == 0)
            return section;
    }
    return NULL;
}

struct kiln_text ir_section(const struct elf_file *file) {
    const Elf64_Shdr *ir = find_ir(file);
    return ir ? (struct kiln_text){.at = file->bytes.at + ir->sh_offset, .len = ir->sh_size}
              : (struct kiln_text){0};
}

/* A section that we cannot follow counts as having kernels, so that kiln-device says what is wrong with it.
 */
bool has_kernels(struct kiln_text ir) {
    struct kiln_ir_header unit;
    for (size_t at = 0; at < ir.len; at += sizeof unit + kiln_round_up(unit.size, KILN_IR_ALIGN)) {
        if (ir.len - at < sizeof unit)
            return true;
        memcpy(&unit, ir.at + at, sizeof unit);
        if (memcmp(unit.magic, KILN_IR_MAGIC, sizeof unit.magic) != 0 || unit.size > ir.len ||
            unit.kernel_count > 0)
            return true;
    }
    return false;
}

bool shares_kiln_symbols(const struct elf_file *file) {
    for (size_t i = 1; i < section_count(file); i++) {
        const Elf64_Shdr *table = &sections_of(file)[i];
        if (table->sh_type != SHT_DYNSYM)
            continue;
        const Elf64_Sym *symbols = (const Elf64_Sym *)(file->bytes.at + table->sh_offset);
        for (size_t k = 0; k < table->sh_size / sizeof *symbols; k++)
            if (kiln_starts_with(string_at(file, table->sh_link, symbols[k].st_name), "kiln_"))
                return true;
    }
    return false;
}

/* Linkers disagree on how to discard a section, and a program without kernels should not need a second link.
 * The header stays, marked inactive, so that no section's number changes. */
bool remove_ir_section(struct elf_file *file) {
    Elf64_Shdr *ir = find_ir(file);
    if (!ir)
        return true;
    uint64_t start = ir->sh_offset, size = ir->sh_size, alignment = _Alignof(Elf64_Shdr);
    *ir = (Elf64_Shdr){.sh_type = SHT_NULL};
    memset(file->bytes.at + start, 0, size);

    /* What follows moves up by a multiple of its alignment, unless some of it is loaded. */
    for (size_t i = 1; i < section_count(file); i++) {
        const Elf64_Shdr *section = &sections_of(file)[i];
        if (section->sh_offset <= start || section->sh_type == SHT_NOBITS)
            continue;
        if (section->sh_flags & SHF_ALLOC)
            size = 0;
        if (section->sh_addralign > alignment)
            alignment = section->sh_addralign;
    }
    size -= size % alignment;
    for (size_t i = 1; i < section_count(file); i++)
        if (sections_of(file)[i].sh_offset > start && sections_of(file)[i].sh_type != SHT_NOBITS)
            sections_of(file)[i].sh_offset -= size;
    if (header_of(file)->e_shoff > start)
        header_of(file)->e_shoff -= size;
    file->bytes.len -= size;
    memmove(file->bytes.at + start, file->bytes.at + start + size, file->bytes.len - start);

    return kiln_write_file(file->path, file->bytes.at, file->bytes.len) ||
           fail("cannot write '%s': %s", file->path, strerror(errno));
}
