#include "passes/internal.h"

const struct kiln_pass kiln_unit_passes[] = {
    {"mark-kernels", kiln_mark_kernels},
    {"import", kiln_import},
    {0},
};

const struct kiln_pass kiln_program_passes[] = {
    {"extract", kiln_extract_device_code},
    {"restore-params", kiln_restore_params},
    {0},
};

const struct kiln_pass kiln_common_passes[] = {
    {"lower-math", kiln_lower_math},
    {"link-common", kiln_link_common_library},
    {"fold-target", kiln_fold_target},
    {"protect-barriers", kiln_protect_barriers},
    {"simplify", kiln_simplify},
    {"drop-hints", kiln_drop_hints},
    {"check", kiln_check},
    {"inline", kiln_inline},
    {0},
};
