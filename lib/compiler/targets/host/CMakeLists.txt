# The stages in the order in which a kernel meets them. Each sees only what it names, and what that sees.
kiln_add_layer(targets/host/kernel USES passes)
kiln_add_layer(targets/host/prepare USES targets/host/kernel)
kiln_add_layer(targets/host/steps USES targets/host/prepare)
kiln_add_layer(targets/host/plan USES targets/host/prepare)
kiln_add_layer(targets/host/vectorise USES targets/host/plan)
kiln_add_layer(targets/host/unrolled USES targets/host/steps targets/host/vectorise)
kiln_add_layer(targets/host/loops USES targets/host/steps targets/host/plan)
kiln_add_target(host USES targets/host/unrolled targets/host/loops)
