/* Compile one program's device code for several targets. */
#include <dlfcn.h>
#include <link.h>
#include <string.h>

#include "passes/passes.h"
#include "support/system.h"
#include "targets/ptx/images.h"

/* Asking the loader finds the system's libraries without a compiler driver's search paths. */
static void add_system_library(struct kiln_job *job, struct kiln_strings *argv, const char *soname) {
    struct link_map *map;
    void *library = dlopen(soname, RTLD_LAZY);
    if (library && dlinfo(library, RTLD_DI_LINKMAP, (void *)&map) == 0)
        kiln_push(job->arena, argv, map->l_name);
}

static void link_shared_object(struct kiln_job *job, struct kiln_text *image) {
    static const char *const libraries[] = {"libmvec.so.1", "libm.so.6", "libc.so.6", "libgcc_s.so.1"};
    struct kiln_text object = {0};
    if (!kiln_generate(job, LLVMObjectFile, &object))
        return;
    const char *output = kiln_temp_path(job, ".host.so");
    const char *start[] = {kiln_need_tool(job, KILN_TOOL_LLD),
                           "-shared",
                           "-Bsymbolic",
                           "--threads=1",
                           "--eh-frame-hdr",
                           "--as-needed",
                           "-o",
                           output,
                           kiln_write_temp(job, ".host.o", object.at, object.len)};
    struct kiln_strings argv = {0};
    for (size_t i = 0; i < KILN_COUNT(start); i++)
        kiln_push(job->arena, &argv, start[i]);
    for (size_t i = 0; i < KILN_COUNT(libraries); i++)
        add_system_library(job, &argv, libraries[i]);
    kiln_push(job->arena, &argv, NULL);
    if (kiln_run_tool(job, argv.at))
        kiln_read_output(job, output, image);
}

static void add_images(struct kiln_job *job, LLVMModuleRef program, struct kiln_request request,
                       struct kiln_device_code *code) {
    struct kiln_image image = {0};
    if (job->session->options.save_prefix) {
        char *ir = LLVMPrintModuleToString(job->module);
        kiln_write_temp(job, kiln_format(job->arena, ".%s.ll", job->target->name), ir, strlen(ir));
        LLVMDisposeMessage(ir);
    }
    if (job->target->kind == TARGET_PTX) {
        kiln_add_ptx_images(job, program, request.archs, code);
    } else if (job->target->kind == TARGET_SPIRV) {
        image.kind = KILN_RECORD_SPIRV;
        job->target->emit(job, &image.bytes);
    } else if (request.host_in_bundle) {
        image.kind = KILN_RECORD_HOST;
        link_shared_object(job, &image.bytes);
    } else {
        code->host = job->module;
    }
    if (image.kind)
        kiln_push(job->arena, &code->images, image);
    enum kiln_record_kind served = job->target->kind == TARGET_PTX ? KILN_RECORD_PTX : image.kind;
    if (job->data.len)
        kiln_push(job->arena, &code->images, (struct kiln_image){KILN_RECORD_DATA, served, job->data});
}

static bool has_tools(struct kiln_job *job, struct kiln_request request, const struct kiln_target *target) {
    const struct {
        enum kiln_target_kind target;
        enum kiln_tool tool;
        bool needed;
    } needs[] = {
        {TARGET_PTX, KILN_TOOL_LIBDEVICE, true},
        {TARGET_PTX, KILN_TOOL_PTXAS, request.archs.len},
        {TARGET_SPIRV, KILN_TOOL_LLVM_SPIRV, true},
        {TARGET_SPIRV, KILN_TOOL_SPIRV_VAL, true},
        {TARGET_HOST, KILN_TOOL_LLD, request.host_in_bundle},
    };
    for (size_t i = 0; i < KILN_COUNT(needs); i++) {
        if (needs[i].target != target->kind || !needs[i].needed || kiln_find_tool(job->arena, needs[i].tool))
            continue;
        const char *reason = kiln_missing_tool(job->arena, needs[i].tool);
        /* Naming an architecture names the CUDA target. */
        if (request.named || (target->kind == TARGET_PTX && request.archs.len))
            kiln_error(job, NULL, "cannot build the %s target: %s", target->platform, reason);
        else if (!job->session->options.no_warnings) /* -Werror is about the source, not the machine */
            kiln_appendf(job->arena, &job->session->log,
                         "kiln: warning: building without the %s target: %s\n", target->platform, reason);
        return false;
    }
    return true;
}

bool kiln_compile_targets(struct kiln_job *job, struct kiln_request request, struct kiln_device_code *code) {
    /* SPIR-V is last, as its flags decide which parameters follow the C ones. */
    static const enum kiln_target_kind order[TARGET_COUNT] = {TARGET_PTX, TARGET_HOST, TARGET_SPIRV};
    struct kiln_job jobs[TARGET_COUNT];
    size_t count = 0;
    /* Every target is checked before any is built, so that one run shows all errors, and quickly. */
    for (size_t i = 0; i < TARGET_COUNT; i++) {
        const struct kiln_target *target = kiln_targets[order[i]];
        if (!request.targets[target->kind] || !has_tools(job, request, target))
            continue;
        jobs[count] = kiln_job_begin(job->session, LLVMCloneModule(job->module), target);
        job->failed |= !kiln_run_passes(&jobs[count++], kiln_common_passes);
    }
    for (struct kiln_job *part = jobs; part < jobs + count; part++) {
        if (!job->failed) {
            kiln_describe_kernels(part, code);
            if (kiln_run_passes(part, part->target->passes))
                add_images(part, job->module, request, code);
            job->failed = part->failed;
        }
        kiln_job_end(part);
        if (part->module != code->host)
            LLVMDisposeModule(part->module);
    }
    return !job->failed;
}
