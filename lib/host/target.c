#include "ir/job.h"

static const struct kiln_pass passes[] = {{0}};

const struct kiln_target kiln_host_target = {
    .kind = TARGET_HOST, .name = "host", .platform = "host", .passes = passes};
