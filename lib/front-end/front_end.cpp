/* A plugin for clang's parser, for two facts of the source that leave no trace in the IR. */
#include <clang/AST/ASTConsumer.h>
#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendPluginRegistry.h>
#include <clang/Lex/Preprocessor.h>

using namespace clang;

namespace {
bool is_shared(const VarDecl &variable) {
    return llvm::any_of(variable.specific_attrs<AnnotateAttr>(),
                        [](const AnnotateAttr *mark) { return mark->getAnnotation() == "kiln.shared"; });
}

/* `static int x;` and `static int x = 0;` are the same IR. Leave the first undefined, so that kiln-check can
 * refuse the second. Clang would replace the uses of a constant by its value, out of that pass's sight. */
void show_initialiser(VarDecl &variable) {
    ASTContext &context = variable.getASTContext();
    Qualifiers dropped;
    if (variable.getAnyInitializer())
        variable.setType(context.getUnqualifiedArrayType(variable.getType(), dropped));
    else
        variable.addAttr(LoaderUninitializedAttr::CreateImplicit(context));
}

/* In OpenCL C, (float4)(a, b, c, d) is a vector. In C it is a cast of a comma expression, so four times d,
 * and clang objects only if a, b and c have no side effects. */
void warn_of_vector_literal(ASTContext &context, const CStyleCastExpr &cast) {
    const auto *brackets = dyn_cast<ParenExpr>(cast.getSubExprAsWritten());
    const auto *list = brackets ? dyn_cast<BinaryOperator>(brackets->getSubExpr()) : nullptr;
    const SourceManager &sources = context.getSourceManager();
    DiagnosticsEngine &diagnostics = context.getDiagnostics();
    if (!list || !list->isCommaOp() || !cast.getType()->isExtVectorType() ||
        sources.isInSystemHeader(sources.getSpellingLoc(list->getOperatorLoc())) ||
        diagnostics.getIgnoreAllWarnings())
        return;
    unsigned id = diagnostics.getCustomDiagID(
        DiagnosticsEngine::Warning,
        "in C, (%0)(a, b, ...) fills every lane with the last value; write (%0){a, b, ...}");
    diagnostics.Report(cast.getBeginLoc(), id)
        << cast.getTypeAsWritten().getAsString() << cast.getSourceRange();
}

/* Without recursion, as generated code can nest deeply. */
void visit_code(ASTContext &context, const Stmt *code) {
    SmallVector<const Stmt *> work = {code};
    while (!work.empty()) {
        const Stmt *statement = work.pop_back_val();
        if (!statement)
            continue;
        if (const auto *cast = dyn_cast<CStyleCastExpr>(statement))
            warn_of_vector_literal(context, *cast);
        size_t first = work.size();
        llvm::append_range(work, statement->children());
        std::reverse(work.begin() + first, work.end());
    }
}

void visit_variables(Decl *declaration) {
    if (auto *variable = dyn_cast<VarDecl>(declaration); variable && is_shared(*variable))
        show_initialiser(*variable);
    if (const auto *scope = dyn_cast<DeclContext>(declaration))
        for (Decl *inner : scope->decls())
            visit_variables(inner);
}

struct Consumer : ASTConsumer {
    bool HandleTopLevelDecl(DeclGroupRef group) override {
        for (Decl *declaration : group) {
            visit_variables(declaration);
            const auto *variable = dyn_cast<VarDecl>(declaration);
            visit_code(declaration->getASTContext(), variable ? variable->getInit() : declaration->getBody());
        }
        return true;
    }
};

struct Action : PluginASTAction {
    std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &clang, StringRef /*file*/) override {
        /* In C++ a variable with no initialiser in the source may have one in the tree. */
        if (clang.getLangOpts().CPlusPlus)
            return std::make_unique<ASTConsumer>();
        Preprocessor &preprocessor = clang.getPreprocessor();
        preprocessor.setPredefines("#define KILN_FRONT_END_ 1\n" + preprocessor.getPredefines());
        return std::make_unique<Consumer>();
    }

    bool ParseArgs(const CompilerInstance & /*clang*/, const std::vector<std::string> & /*args*/) override {
        return true;
    }

    ActionType getActionType() override {
        return AddBeforeMainAction;
    }
};

const FrontendPluginRegistry::Add<Action> registration("kiln", "Kiln's checks of the source");
} // namespace
