/* The lists from which the compiler, its driver and the runtime learn of each target. */
#ifndef KILN_ABI_TARGETS_H
#define KILN_ABI_TARGETS_H

/* Its name, which is also its folder in lib/compiler/targets, and its platform, which is its folder in runtime.
 * The runtime prefers them in this order, and the host is last. */
#define KILN_TARGETS(X) \
    X(ptx, cuda)        \
    X(spirv, opencl)    \
    X(host, host)

/* The kinds of image in a bundle: the tag and number of the record, the platform that loads it, and its name.
 * bundle.h has the other records' numbers. */
#define KILN_IMAGES(X)            \
    X(PTX, 2, cuda, "PTX")        \
    X(CUBIN, 3, cuda, "cubin")    \
    X(SPIRV, 4, opencl, "SPIR-V") \
    X(HOST, 5, host, "native code")

/* What kilncc --emit writes for one target: the form, whose writer is kiln_emit_<form>, the target and the suffix. */
#define KILN_FORMS(X)      \
    X(ptx, ptx, "ptx")     \
    X(cubin, ptx, "cubin") \
    X(spirv, spirv, "spv")

/* For messages. The second is a literal. */
#define KILN_AS_PLATFORM_TEXT(name, platform) ", " #platform
#define KILN_AS_FORM_TEXT(form, target, suffix) #form ", "
#define KILN_PLATFORMS_TEXT (&KILN_TARGETS(KILN_AS_PLATFORM_TEXT)[2])
#define KILN_FORMS_TEXT KILN_FORMS(KILN_AS_FORM_TEXT) "llvm or bundle"

#endif
