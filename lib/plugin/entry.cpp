/* Registers Kiln's passes with opt and clang. */
#include "plugin/plugin.h"

#include <llvm/IR/Module.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Passes/PassPlugin.h>

#include "kiln-config.h"

using namespace llvm;

namespace {
struct KilnPass : PassInfoMixin<KilnPass> {
    std::string pass;

    PreservedAnalyses run(Module &module, ModuleAnalysisManager & /*analyses*/) const {
        if (unsigned errors = kiln_plugin_run(pass.c_str(), wrap(&module)))
            module.getContext().emitError("device code has " + Twine(errors) +
                                          (errors == 1 ? " error" : " errors"));
        return PreservedAnalyses::none();
    }

    /* Also at -O0. */
    static bool isRequired() {
        return true;
    }
};

void register_passes(PassBuilder &builder) {
    builder.registerPipelineParsingCallback([](StringRef name, ModulePassManager &passes, auto /*inner*/) {
        bool known = kiln_plugin_knows(name.str().c_str());
        if (known)
            passes.addPass(KilnPass{{}, name.str()});
        return known;
    });
    builder.registerPipelineStartEPCallback(
        [](ModulePassManager &passes, OptimizationLevel /*level*/) { passes.addPass(KilnPass{}); });
}
} // namespace

extern "C" LLVM_ATTRIBUTE_VISIBILITY_DEFAULT PassPluginLibraryInfo llvmGetPassPluginInfo() {
    return {LLVM_PLUGIN_API_VERSION, "Kiln", KILN_VERSION, register_passes};
}
