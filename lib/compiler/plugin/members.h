/* A part of KilnFrontEnd.so. */
#ifndef KILN_PLUGIN_MEMBERS_H
#define KILN_PLUGIN_MEMBERS_H

#include <clang/AST/Decl.h>

bool kiln_has_kernel_mark(const clang::FunctionDecl &function);

/* Gives KILN_TAG_MEMBERS and the tags about unions to a kernel's definition or a variable, if it needs them. */
void kiln_name_members(clang::Decl &declaration);

#endif
