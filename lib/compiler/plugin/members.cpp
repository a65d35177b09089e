/* IR has no names for the members of a struct, and a launch that refuses a pointer should say which. Nor does it tell
 * a union from a struct, or show all its members. */
#include "members.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/Basic/SourceManager.h>

#include "ir/versions.h"
#include "support/source_tags.h"

using namespace clang;

namespace {
constexpr size_t longest_text = 4096;

std::string array_step(const ASTContext &context, QualType element, uint64_t count) {
    return "[" + std::to_string(count) + " " +
           std::to_string(context.getTypeSizeInChars(element).getQuantity()) + "]";
}

bool has_bytes(const ASTContext &context, QualType type) {
    return !type->isIncompleteType() && !type->isFunctionType() && type->isConstantSizeType() &&
           !context.getTypeSizeInChars(type).isZero();
}

void add_pointers(const ASTContext &context, QualType type, uint64_t offset, const std::string &path,
                  std::string &lines) {
    type = type.getAtomicUnqualifiedType();
    if (lines.size() > longest_text || !has_bytes(context, type))
        return;
    const RecordDecl *record = type->getAsRecordDecl();
    if (const auto *array = context.getAsConstantArrayType(type)) {
        add_pointers(context, array->getElementType(), offset,
                     path + array_step(context, array->getElementType(), array->getZExtSize()), lines);
    } else if (record && !record->isUnion() && !record->isInvalidDecl()) {
        for (const FieldDecl *field : record->fields())
            add_pointers(context, field->getType(), offset + context.getFieldOffset(field) / CHAR_BIT,
                         field->getName().empty() ? path : path + "." + field->getName().str(), lines);
    } else if (type->isPointerType() && !type->isFunctionPointerType() && !path.empty()) {
        lines += std::to_string(offset) + " " + path + "\n";
    }
}

/* A parameter that is a pointer stands for an array of what it points to. */
std::string pointers_in(const VarDecl &holder) {
    const ASTContext &context = holder.getASTContext();
    QualType type = holder.getType();
    std::string lines;
    if (!isa<ParmVarDecl>(holder) || !type->isPointerType())
        add_pointers(context, type, 0, "", lines);
    else if (has_bytes(context, type->getPointeeType()))
        add_pointers(context, type->getPointeeType(), 0,
                     array_step(context, type->getPointeeType(), UINT32_MAX), lines);
    return lines;
}

const RecordDecl *record_in(const ASTContext &context, QualType type) {
    return context.getBaseElementType(type).getAtomicUnqualifiedType()->getAsRecordDecl();
}

/* The type in the IR says all that matters of one with only functions, and of the C library's private ones. Otherwise
 * a mutex or a sigaction would cost its program an address map. */
bool may_mix_pointers(const RecordDecl &record) {
    bool in_system = record.getASTContext().getSourceManager().isInSystemHeader(record.getLocation());
    auto is_function = [](const FieldDecl *field) { return field->getType()->isFunctionPointerType(); };
    auto is_private = [&](const FieldDecl *field) { return in_system && field->getName().starts_with("_"); };
    return record.isUnion() && !llvm::all_of(record.fields(), is_function) &&
           !llvm::all_of(record.fields(), is_private);
}

/* `seen` keeps a type that is used many times from being walked as often. */
bool has_union_pointer(const ASTContext &context, QualType type, bool in_union,
                       llvm::DenseSet<std::pair<const RecordDecl *, int>> &seen) {
    const RecordDecl *record = record_in(context, type);
    if (!record)
        return in_union && context.getBaseElementType(type).getAtomicUnqualifiedType()->isPointerType();
    in_union |= may_mix_pointers(*record);
    return seen.insert({record, in_union}).second &&
           llvm::any_of(record->fields(), [&](const FieldDecl *field) {
               return has_union_pointer(context, field->getType(), in_union, seen);
           });
}

/* `steps` are those of the arrays on the way. Packing outside a union hides nothing from the IR. */
void add_packed_pointers(const ASTContext &context, QualType type, uint64_t offset, const std::string &steps,
                         bool in_union, bool is_packed, std::vector<std::string> &places) {
    type = type.getAtomicUnqualifiedType();
    llvm::DenseSet<std::pair<const RecordDecl *, int>> seen;
    if (!has_bytes(context, type) || !has_union_pointer(context, type, in_union, seen))
        return;
    if (const auto *array = context.getAsConstantArrayType(type)) {
        add_packed_pointers(context, array->getElementType(), offset,
                            steps + array_step(context, array->getElementType(), array->getZExtSize()),
                            in_union, is_packed, places);
    } else if (const RecordDecl *record = type->getAsRecordDecl()) {
        in_union |= may_mix_pointers(*record);
        for (const FieldDecl *field : record->fields()) {
            bool is_loose = context.getDeclAlign(field) < context.getTypeAlignInChars(context.VoidPtrTy);
            add_packed_pointers(context, field->getType(), offset + context.getFieldOffset(field) / CHAR_BIT,
                                steps, in_union, is_packed || (in_union && is_loose), places);
        }
    } else if (is_packed) {
        places.push_back(std::to_string(offset) + steps);
    }
}

void annotate(Decl &declaration, const std::string &text) {
    declaration.addAttr(AnnotateAttr::CreateImplicit(declaration.getASTContext(), text, nullptr, 0));
}
} // namespace

bool kiln_has_kernel_mark(const FunctionDecl &function) {
    return llvm::any_of(function.specific_attrs<AnnotateAttr>(),
                        [](const AnnotateAttr *mark) { return mark->getAnnotation() == "kiln.kernel"; });
}

void kiln_name_members(Decl &declaration) {
    std::string text, packed;
    unsigned index = 0;
    bool any = false, has_records = false, has_union_pointers = false;
    llvm::DenseSet<std::pair<const RecordDecl *, int>> seen;
    auto describe = [&](const VarDecl &holder) {
        std::string lines = pointers_in(holder);
        text += (text.empty() ? "" : "\t") + holder.getName().str() + "\n" + lines;
        any |= !lines.empty();
        has_records |= record_in(holder.getASTContext(), holder.getType()) != nullptr;
        has_union_pointers |= has_union_pointer(holder.getASTContext(), holder.getType(), false, seen);
        std::vector<std::string> places;
        add_packed_pointers(holder.getASTContext(), holder.getType(), 0, "", false, false, places);
        for (const std::string &place : places)
            packed += std::to_string(index) + " " + place + "\n";
        index++;
    };
    const auto *function = dyn_cast<FunctionDecl>(&declaration);
    const auto *variable = dyn_cast<VarDecl>(&declaration);
    if (declaration.isInvalidDecl())
        return;
    if (function && function->doesThisDeclarationHaveABody() &&
        (kiln_has_kernel_mark(*function) || function->hasAttr<KILN_CLANG_KERNEL_ATTR>()))
        for (const ParmVarDecl *param : function->parameters())
            describe(*param);
    else if (variable && variable->hasGlobalStorage() && variable->isThisDeclarationADefinition() &&
             !variable->getType().isConstant(variable->getASTContext()))
        describe(*variable);
    if (any)
        annotate(declaration, KILN_TAG_MEMBERS "=" + text);
    if (!packed.empty())
        annotate(declaration, KILN_TAG_PACKED_POINTERS "=" + packed);
    if (has_records && !has_union_pointers)
        annotate(declaration, KILN_TAG_NO_UNION_POINTERS "=1");
}
