#include "ir/job.h"

KILN_EMBED_LIBRARY(vulkan_start, vulkan_end);
static const struct kiln_pass passes[] = {{0}};
bool kiln_emit_vulkan(struct kiln_job *job, struct kiln_text *image);
bool kiln_emit_vulkan(struct kiln_job *job, struct kiln_text *image) {
    return job && image;
}
static void add_images(struct kiln_job *job, LLVMModuleRef program, struct kiln_images *images) {
    (void)job, (void)program, (void)images;
}
const struct kiln_target kiln_vulkan_target = {.name = "vulkan",
                                               .platform = "vulkan",
                                               .id = KILN_TARGET_VULKAN,
                                               .library = {vulkan_start, vulkan_end},
                                               .passes = passes,
                                               .add_images = add_images};
