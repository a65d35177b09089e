#include "ir/shim_flow.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/ADT/SCCIterator.h>
#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/CallGraph.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Local.h>
#include <llvm/Transforms/Utils/LowerAtomic.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

using namespace llvm;

static LLVMBasicBlockRef header_of(const Loop *loop) {
    return loop ? wrap(loop->getHeader()) : nullptr;
}

size_t kiln_shim_describe_flow(LLVMValueRef fn, kiln_shim_block *blocks) {
    Function *function = unwrap<Function>(fn);
    DominatorTree dominators(*function);
    LoopInfo loops(dominators);
    size_t count = 0;
    for (BasicBlock *block : ReversePostOrderTraversal<Function *>(function)) {
        DomTreeNode *above = dominators[block]->getIDom();
        Loop *loop = loops.getLoopFor(block);
        blocks[count++] = {wrap(block), above ? wrap(above->getBlock()) : nullptr, header_of(loop),
                           header_of(loop ? loop->getParentLoop() : nullptr)};
    }
    return count;
}

unsigned kiln_shim_most_turns(LLVMBasicBlockRef header) {
    Function &function = *unwrap(header)->getParent();
    DominatorTree dominators(function);
    LoopInfo loops(dominators);
    TargetLibraryInfoImpl known(Triple(function.getParent()->getTargetTriple()));
    TargetLibraryInfo library(known);
    AssumptionCache assumptions(function);
    ScalarEvolution evolution(function, library, assumptions, dominators, loops);
    return evolution.getSmallConstantMaxTripCount(loops.getLoopFor(unwrap(header)));
}

bool kiln_shim_may_speculate(LLVMValueRef inst) {
    return isSafeToSpeculativelyExecute(unwrap<Instruction>(inst));
}

LLVMBasicBlockRef kiln_shim_split_edge(LLVMBasicBlockRef from, LLVMBasicBlockRef to) {
    return wrap(SplitEdge(unwrap(from), unwrap(to)));
}

LLVMBasicBlockRef kiln_shim_join_edges(LLVMBasicBlockRef *from, size_t count) {
    SmallVector<BasicBlock *> blocks;
    for (LLVMBasicBlockRef block : ArrayRef(from, count))
        blocks.push_back(unwrap(block));
    return wrap(SplitBlockPredecessors(blocks[0]->getSingleSuccessor(), blocks, ".joined"));
}

LLVMValueRef kiln_shim_demote(LLVMValueRef inst) {
    return wrap(DemoteRegToStack(*unwrap<Instruction>(inst)));
}

void kiln_shim_promote(LLVMValueRef fn, const LLVMValueRef *allocas, size_t count) {
    SmallVector<AllocaInst *> variables;
    for (LLVMValueRef alloca : ArrayRef(allocas, count))
        variables.push_back(unwrap<AllocaInst>(alloca));
    DominatorTree dominators(*unwrap<Function>(fn));
    PromoteMemToReg(variables, dominators);
}

void kiln_shim_each_cycle(LLVMModuleRef module,
                          void (*found)(void *data, LLVMValueRef *functions, size_t count), void *data) {
    CallGraph graph(*unwrap(module));
    for (auto component = scc_begin(&graph); !component.isAtEnd(); ++component) {
        if (!component.hasCycle())
            continue;
        SmallVector<LLVMValueRef> functions;
        for (CallGraphNode *node : *component)
            functions.push_back(wrap(node->getFunction()));
        found(data, functions.data(), functions.size());
    }
}

void kiln_shim_strip_debug_info(LLVMValueRef fn) {
    stripDebugInfo(*unwrap<Function>(fn));
}

void kiln_shim_describe_like(LLVMValueRef fn, LLVMValueRef model) {
    Function *function = unwrap<Function>(fn);
    LLVMContext &context = function->getContext();
    DISubprogram *like = unwrap<Function>(model)->getSubprogram();
    auto *type = DISubroutineType::get(context, DINode::FlagZero, 0, MDTuple::get(context, {nullptr}));
    function->setSubprogram(DISubprogram::getDistinct(
        context, like->getFile(), function->getName(), "", like->getFile(), like->getLine(), type,
        like->getLine(), nullptr, 0, 0, DINode::FlagArtificial,
        DISubprogram::SPFlagDefinition | DISubprogram::SPFlagLocalToUnit, like->getUnit()));
}

void kiln_shim_lower_atomic(LLVMValueRef inst) {
    if (auto *update = dyn_cast<AtomicRMWInst>(unwrap(inst)))
        lowerAtomicRMWInst(update);
    else
        lowerAtomicCmpXchgInst(unwrap<AtomicCmpXchgInst>(inst));
}
