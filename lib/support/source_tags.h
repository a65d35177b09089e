/* What the IR is told about the source. Objects keep these tags. */
#ifndef KILN_SUPPORT_SOURCE_TAGS_H
#define KILN_SUPPORT_SOURCE_TAGS_H

/* KilnFrontEnd.so writes these as the annotation "TAG=value". */
/* On an inline function at -O0: if it is weak, that is only so that clang keeps its body. Not in objects. */
#define KILN_TAG_INLINE "kiln.inline"
/* On a function: "line:column:directive " for each OpenMP directive that clang has ignored. */
#define KILN_TAG_OPENMP "kiln.openmp"
/* On a function: "threads:line " for each of its directives with `schedule`, and "teams:line " for each with
 * `dist_schedule`. It is not empty if there is any directive. A region's kernel has those of its whole file. */
#define KILN_TAG_SCHEDULES "kiln.schedules"
/* On an OpenCL C kernel, or a declaration that may be of one: "type\tshape\n" for each parameter. A shape has a
 * letter for each byte, after the kind of number that it is part of, or '?'. A pointer's is '*' and that of
 * what it points to. */
#define KILN_TAG_PROTOTYPE "kiln.prototype"
/* On a variable that holds pointers: the `names` of <kiln/abi/followed.h>. On a kernel: those of each parameter,
 * with tabs between them. */
#define KILN_TAG_MEMBERS "kiln.members"
/* On a variable, or a kernel with structs or unions as parameters: no union in them mixes pointers with other members. */
#define KILN_TAG_NO_UNION_POINTERS "kiln.no-union-pointers"
/* On a variable or a kernel: "PARAMETER OFFSET[COUNT STRIDE]...\n" for each pointer that is packed in such a union,
 * with a bracket for each array around it. PARAMETER is 0 for a variable. */
#define KILN_TAG_PACKED_POINTERS "kiln.packed-pointers"
/* On a kernel: the C types of its parameters, as the text of a KILN_RECORD_TYPES. */
#define KILN_TAG_TYPES "kiln.types"
/* On a kernel's parameter that may be a pointer to the caller's copy. It has no value, but an argument: the address
 * of a variable of the parameter's type. Not in objects. */
#define KILN_TAG_PARAM "kiln.param"
/* On a function that kilncc compiled without KilnFrontEnd.so. */
#define KILN_TAG_NO_FRONT_END "kiln.no-front-end"

#endif
