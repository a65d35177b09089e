#include "ir/shim.h"

#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/ReplaceConstant.h>
#include <llvm/Linker/Linker.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Passes/StandardInstrumentations.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Transforms/IPO/Internalize.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/LowerMemIntrinsics.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>

using namespace llvm;

LLVMValueRef kiln_shim_clone_function(LLVMValueRef fn, const char *name) {
    ValueToValueMapTy map;
    Function *copy = CloneFunction(unwrap<Function>(fn), map);
    copy->setName(name);
    return wrap(copy);
}

void kiln_shim_move_body(LLVMValueRef from, LLVMValueRef to) {
    Function *source = unwrap<Function>(from), *target = unwrap<Function>(to);
    target->setLinkage(source->getLinkage());
    target->copyAttributesFrom(source);
    target->copyMetadata(source, 0);
    source->clearMetadata();
    target->splice(target->begin(), source);
    auto &functions = source->getParent()->getFunctionList();
    functions.splice(source->getIterator(), functions, target->getIterator());
}

void kiln_shim_update_call_type(LLVMValueRef call) {
    auto *site = unwrap<CallBase>(call);
    SmallVector<Type *> params;
    for (Value *argument : site->args())
        params.push_back(argument->getType());
    site->mutateFunctionType(FunctionType::get(site->getType(), params, false));
}

void kiln_shim_clear_param_attributes(LLVMValueRef fn) {
    auto *function = unwrap<Function>(fn);
    AttributeList old = function->getAttributes();
    function->setAttributes(
        AttributeList::get(function->getContext(), old.getFnAttrs(), old.getRetAttrs(), {}));
}

void kiln_shim_forget_assignments(LLVMValueRef fn) {
    at::deleteAll(unwrap<Function>(fn));
}

void kiln_shim_move_to_module(LLVMValueRef fn, LLVMModuleRef module) {
    Function *function = unwrap<Function>(fn);
    function->removeFromParent();
    unwrap(module)->getFunctionList().push_back(function);
    for (Instruction &inst : instructions(function))
        if (auto *call = dyn_cast<CallBase>(&inst))
            call->setCalledFunction(unwrap(module)->getOrInsertFunction(call->getCalledFunction()->getName(),
                                                                        call->getFunctionType()));
}

namespace {
struct Analyses {
    LoopAnalysisManager loops;
    FunctionAnalysisManager functions;
    CGSCCAnalysisManager cycles;
    ModuleAnalysisManager modules;

    explicit Analyses(PassBuilder &builder) {
        builder.registerModuleAnalyses(modules);
        builder.registerCGSCCAnalyses(cycles);
        builder.registerFunctionAnalyses(functions);
        builder.registerLoopAnalyses(loops);
        builder.crossRegisterProxies(loops, functions, cycles, modules);
    }
};
} // namespace

LLVMErrorRef kiln_shim_run_passes(LLVMModuleRef module, LLVMTargetMachineRef machine, const char *pipeline,
                                  const char *const *left_out, size_t count) {
    PipelineTuningOptions tuning;
    tuning.LoopVectorization = tuning.LoopInterleaving = tuning.SLPVectorization = false;
    PassInstrumentationCallbacks callbacks;
    PassBuilder builder(reinterpret_cast<TargetMachine *>(machine), tuning, std::nullopt, &callbacks);
    Analyses analyses(builder);
    StandardInstrumentations standard(unwrap(module)->getContext(), false); /* they obey optnone */
    standard.registerCallbacks(callbacks, &analyses.modules);
    callbacks.registerShouldRunOptionalPassCallback(
        [=](StringRef pass, const Any & /*code*/) { return !is_contained(ArrayRef(left_out, count), pass); });
    ModulePassManager passes;
    Error error = builder.parsePassPipeline(passes, pipeline);
    if (!error)
        passes.run(*unwrap(module), analyses.modules);
    return wrap(std::move(error));
}

void kiln_shim_run_on_function(LLVMValueRef fn, const char *pipeline) {
    PassBuilder builder;
    Analyses analyses(builder);
    FunctionPassManager passes;
    cantFail(builder.parsePassPipeline(passes, pipeline));
    passes.run(*unwrap<Function>(fn), analyses.functions);
}

void kiln_shim_delete_body(LLVMValueRef fn) {
    unwrap<Function>(fn)->deleteBody();
}

const char *kiln_shim_inline_call(LLVMValueRef call) {
    InlineFunctionInfo info;
    InlineResult result = InlineFunction(*unwrap<CallBase>(call), info);
    return result.isSuccess() ? nullptr : result.getFailureReason();
}

void kiln_shim_drop_flags(LLVMValueRef inst) {
    unwrap<Instruction>(inst)->dropPoisonGeneratingFlags();
}

bool kiln_shim_are_identical(LLVMValueRef a, LLVMValueRef b) {
    return unwrap<Instruction>(a)->isIdenticalTo(unwrap<Instruction>(b));
}

const char *kiln_shim_opcode_name(LLVMValueRef inst) {
    return unwrap<Instruction>(inst)->getOpcodeName();
}

LLVMValueRef kiln_shim_case_value(LLVMValueRef inst, unsigned successor) {
    return wrap(SwitchInst::CaseIt::fromSuccessorIndex(unwrap<SwitchInst>(inst), successor)->getCaseValue());
}

LLVMBasicBlockRef kiln_shim_split_block(LLVMValueRef inst, const char *name) {
    auto *first = unwrap<Instruction>(inst);
    return wrap(first->getParent()->splitBasicBlock(first, name));
}

void kiln_shim_set_type(LLVMValueRef value, LLVMTypeRef type) {
    unwrap(value)->mutateType(unwrap(type));
}

void kiln_shim_replace_uses(LLVMValueRef value, LLVMValueRef replacement) {
    for (Use &use : make_early_inc_range(unwrap(value)->uses()))
        use.set(unwrap(replacement));
}

void kiln_shim_expand_constant_users(LLVMValueRef constant) {
    convertUsersOfConstantsToInstructions(unwrap<Constant>(constant));
}

void kiln_shim_remove_dead_constant_users(LLVMValueRef constant) {
    unwrap<Constant>(constant)->removeDeadConstantUsers();
}

LLVMValueRef kiln_shim_underlying_object(LLVMValueRef pointer) {
    return wrap(getUnderlyingObject(unwrap(pointer), 0));
}

LLVMValueRef kiln_shim_strip_offsets(LLVMModuleRef module, LLVMValueRef pointer, int64_t *offset) {
    const DataLayout &layout = unwrap(module)->getDataLayout();
    APInt bytes(layout.getIndexTypeSizeInBits(unwrap(pointer)->getType()), 0);
    Value *base = unwrap(pointer)->stripAndAccumulateConstantOffsets(layout, bytes, true);
    *offset += bytes.getSExtValue();
    return wrap(base);
}

void kiln_shim_expand_memory_intrinsic(LLVMValueRef call) {
    auto *intrinsic = unwrap<MemIntrinsic>(call);
    TargetTransformInfo costs(intrinsic->getModule()->getDataLayout());
    if (auto *copy = dyn_cast<MemCpyInst>(intrinsic))
        expandMemCpyAsLoop(copy, costs);
    else if (auto *move = dyn_cast<MemMoveInst>(intrinsic))
        expandMemMoveAsLoop(move, costs);
    else
        expandMemSetAsLoop(cast<MemSetInst>(intrinsic));
    intrinsic->eraseFromParent();
}

bool kiln_shim_link_needed(LLVMModuleRef module, LLVMModuleRef library) {
    auto internalize = [](Module &linked, const StringSet<> &added) {
        internalizeModule(linked, [&](const GlobalValue &value) { return !added.contains(value.getName()); });
    };
    return !Linker::linkModules(*unwrap(module), std::unique_ptr<Module>(unwrap(library)),
                                Linker::LinkOnlyNeeded, internalize);
}

void kiln_shim_run_at_load(LLVMValueRef fn, int priority, bool unload) {
    auto *function = unwrap<Function>(fn);
    (unload ? appendToGlobalDtors : appendToGlobalCtors)(*function->getParent(), function, priority, nullptr);
}

void kiln_shim_erase_named_metadata(LLVMModuleRef module, const char *name) {
    if (NamedMDNode *node = unwrap(module)->getNamedMetadata(name))
        node->eraseFromParent();
}

unsigned kiln_shim_bitcode_version(const char *bytes, size_t size) {
    auto producer = expectedToStdOptional(getBitcodeProducerString({{bytes, size}, ""})).value_or("");
    return StringRef(producer).starts_with("LLVM") ? strtoul(producer.c_str() + strlen("LLVM"), nullptr, 10)
                                                   : 0;
}

void kiln_shim_turn_off(const char *option) {
    static_cast<cl::opt<bool> *>(cl::getRegisteredOptions().lookup(option))->setValue(false);
}
