#include "ir/job.h"

static const struct kiln_pass passes[] = {{0}};

const struct kiln_target kiln_spirv_target = {
    .kind = TARGET_SPIRV, .name = "spirv", .platform = "opencl", .passes = passes};
