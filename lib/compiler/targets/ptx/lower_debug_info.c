/* Under -g, keep the source line of each instruction for NVIDIA's profilers, as nvcc's -lineinfo does.
 * Needs: nothing.  Leaves: lines that the back end prints as .loc directives, or no debug information.
 *   fmul %x, %y, !dbg <line 7 of f, inlined at line 20>  ->  .loc 1 7 14
 *
 * Any richer kind makes the PTX target "debug", which ptxas does not optimise. LLVM cannot change the kind,
 * so the lines are read out, and put back in a new unit.
 */
#include <llvm-c/DebugInfo.h>
#include <string.h>

#include "targets/ptx/ptx.h"

/* DICompileUnit::DebugDirectivesOnly, which llvm-c passes on but does not name. */
enum { DIRECTIVES_ONLY = 3 };

struct place {
    LLVMValueRef inst;
    LLVMMetadataRef file;
    unsigned line, column;
};
struct places KILN_LIST(struct place);

static struct places read_places(struct kiln_job *job) {
    struct places places = {0};
    struct kiln_values instructions = kiln_all_instructions(job);
    kiln_each(inst, instructions) {
        LLVMMetadataRef location = LLVMInstructionGetDebugLoc(inst);
        LLVMMetadataRef file = location ? LLVMDIScopeGetFile(LLVMDILocationGetScope(location)) : NULL;
        /* Stripping erases the intrinsics that describe variables. */
        if (file && !LLVMIsADbgInfoIntrinsic(inst))
            kiln_push(job->arena, &places,
                      (struct place){inst, file, LLVMDILocationGetLine(location),
                                     LLVMDILocationGetColumn(location)});
    }
    return places;
}

/* A string in PTX cannot hold a quotation mark. */
static LLVMMetadataRef spellable_file(struct kiln_job *job, LLVMDIBuilderRef builder, LLVMMetadataRef file) {
    unsigned name_length, folder_length;
    const char *name = LLVMDIFileGetFilename(file, &name_length);
    const char *folder = LLVMDIFileGetDirectory(file, &folder_length);
    char *path = name_length && folder_length && name[0] != '/'
                     ? kiln_format(job->arena, "%.*s/%.*s", folder_length, folder, name_length, name)
                     : kiln_format(job->arena, "%.*s", name_length, name_length ? name : "");
    for (char *mark = path; (mark = strchr(mark, '"'));)
        *mark = '?';
    return LLVMDIBuilderCreateFile(builder, path, strlen(path), "", 0);
}

static void respell_files(struct kiln_job *job, LLVMDIBuilderRef builder, struct places places) {
    struct kiln_map files = {0};
    for (struct place *place = places.at; place < places.at + places.len; place++) {
        if (!kiln_map_get(&files, place->file))
            kiln_map_put(job->arena, &files, place->file, spellable_file(job, builder, place->file));
        place->file = kiln_map_get(&files, place->file);
    }
}

static LLVMMetadataRef describe_function(LLVMDIBuilderRef builder, LLVMValueRef fn, struct place first) {
    if (!LLVMGetSubprogram(fn)) {
        LLVMMetadataRef type =
            LLVMDIBuilderCreateSubroutineType(builder, first.file, NULL, 0, LLVMDIFlagZero);
        LLVMSetSubprogram(fn,
                          LLVMDIBuilderCreateFunction(builder, first.file, kiln_name(fn),
                                                      strlen(kiln_name(fn)), "", 0, first.file, first.line,
                                                      type, false, true, first.line, LLVMDIFlagZero, true));
    }
    return LLVMGetSubprogram(fn);
}

static void write_places(struct kiln_job *job, struct places places) {
    LLVMDIBuilderRef builder = LLVMCreateDIBuilder(job->module);
    respell_files(job, builder, places);
    LLVMDIBuilderCreateCompileUnit(builder, LLVMDWARFSourceLanguageC11, places.at[0].file, "", 0, true, "", 0,
                                   0, "", 0, (LLVMDWARFEmissionKind)DIRECTIVES_ONLY, 0, false, false, "", 0,
                                   "", 0);
    kiln_each(place, places) {
        LLVMMetadataRef function = describe_function(builder, kiln_function_of(place.inst), place);
        LLVMMetadataRef scope = LLVMDIBuilderCreateLexicalBlockFile(builder, function, place.file, 0);
        LLVMInstructionSetDebugLoc(place.inst, LLVMDIBuilderCreateDebugLocation(job->context, place.line,
                                                                                place.column, scope, NULL));
    }
    LLVMDIBuilderFinalize(builder);
    LLVMDisposeDIBuilder(builder);
}

/* Later passes still have errors to report. */
static void keep_kernel_places(struct kiln_job *job) {
    struct kiln_values kernels = kiln_kernels(job);
    kiln_each(kernel, kernels) {
        const char *place = kiln_place_text(job, kernel), *column = strrchr(place, ':');
        if (column)
            kiln_set_tag(kernel, KILN_FUNCTION_INDEX, KILN_TAG_PLACE,
                         kiln_format(job->arena, "%.*s", (int)(column - place), place));
    }
}

bool kiln_ptx_lower_debug_info(struct kiln_job *job) {
    keep_kernel_places(job);
    /* Without -g there are lines too, for diagnostics, but no version of DWARF. */
    static const char flag[] = "Dwarf Version";
    bool wanted = LLVMGetModuleFlag(job->module, flag, strlen(flag));
    struct places places = wanted ? read_places(job) : (struct places){0};
    bool changed = LLVMStripModuleDebugInfo(job->module);
    if (places.len)
        write_places(job, places);
    return changed;
}
