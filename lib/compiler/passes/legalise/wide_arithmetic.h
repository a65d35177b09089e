/* A part of kiln-lower-wide-arithmetic that others use. */
#ifndef KILN_PASSES_LEGALISE_WIDE_ARITHMETIC_H
#define KILN_PASSES_LEGALISE_WIDE_ARITHMETIC_H

#include "ir/ir.h"

/* What sitofp or uitofp gives for an integer of more than 64 bits, and a type no wider than double. */
LLVMValueRef kiln_build_wide_to_float(struct kiln_job *job, LLVMValueRef x, LLVMTypeRef type, bool is_signed);

#endif
