#include "ir/shim_flow.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/Dominators.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/LowerAtomic.h>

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

LLVMBasicBlockRef kiln_shim_split_edge(LLVMBasicBlockRef from, LLVMBasicBlockRef to) {
    return wrap(SplitEdge(unwrap(from), unwrap(to)));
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
