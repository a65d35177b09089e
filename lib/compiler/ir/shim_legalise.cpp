#include "ir/shim_legalise.h"

#include <cstring>

#include <llvm/ADT/SmallPtrSet.h>
#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/CycleInfo.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/IntegerDivision.h>

using namespace llvm;

void kiln_shim_expand_division(LLVMValueRef inst) {
    auto *operation = unwrap<BinaryOperator>(inst);
    if (operation->getOpcode() == Instruction::UDiv || operation->getOpcode() == Instruction::SDiv)
        expandDivision(operation);
    else
        expandRemainder(operation);
}

void kiln_shim_remove_unreachable_blocks(LLVMValueRef fn) {
    EliminateUnreachableBlocks(*unwrap<Function>(fn));
}

bool kiln_shim_is_irreducible(LLVMValueRef fn) {
    CycleInfo cycles;
    cycles.compute(*unwrap<Function>(fn));
    for (const Cycle *outermost : cycles.toplevel_cycles())
        for (const Cycle *cycle : depth_first(outermost))
            if (!cycle->isReducible())
                return true;
    return false;
}

void kiln_shim_clear_call_attributes(LLVMValueRef call) {
    unwrap<CallBase>(call)->setAttributes({});
}

const char *kiln_shim_sync_scope(LLVMValueRef inst) {
    SmallVector<StringRef> names;
    unwrap(inst)->getContext().getSyncScopeNames(names);
    return names[getAtomicSyncScopeID(unwrap<Instruction>(inst)).value_or(SyncScope::System)].data();
}

void kiln_shim_set_sync_scope(LLVMValueRef inst, const char *name) {
    SyncScope::ID scope = unwrap(inst)->getContext().getOrInsertSyncScopeID(name);
    if (auto *update = dyn_cast<AtomicRMWInst>(unwrap(inst)))
        update->setSyncScopeID(scope);
    else
        unwrap<AtomicCmpXchgInst>(inst)->setSyncScopeID(scope);
}

void kiln_shim_constant_bytes(LLVMModuleRef module, LLVMValueRef constant, unsigned char *bytes) {
    const DataLayout &layout = unwrap(module)->getDataLayout();
    Constant *value = unwrap<Constant>(constant);
    if (auto *data = dyn_cast<ConstantDataSequential>(value)) {
        std::memcpy(bytes, data->getRawDataValues().data(), data->getRawDataValues().size());
        return;
    }
    Type *bits = IntegerType::get(value->getContext(), layout.getTypeSizeInBits(value->getType()));
    if (auto *number =
            dyn_cast<ConstantInt>(ConstantFoldCastOperand(Instruction::BitCast, value, bits, layout)))
        StoreIntToMemory(number->getValue(), bytes, layout.getTypeStoreSize(bits));
}

static void move_to_end(Constant *constant, SmallPtrSetImpl<Constant *> &seen) {
    if (isa<Function>(constant) || !seen.insert(constant).second)
        return;
    for (Value *operand : constant->operands())
        if (auto *part = dyn_cast<Constant>(operand))
            move_to_end(part, seen);
    if (auto *variable = dyn_cast<GlobalVariable>(constant)) {
        Module *module = variable->getParent();
        module->removeGlobalVariable(variable);
        module->insertGlobalVariable(variable);
    }
}

void kiln_shim_sort_variables(LLVMModuleRef module) {
    SmallPtrSet<Constant *, 32> seen;
    for (GlobalVariable *variable : to_vector(make_pointer_range(unwrap(module)->globals())))
        move_to_end(variable, seen);
}

LLVMValueRef kiln_shim_fold(LLVMModuleRef module, LLVMValueRef value) {
    auto *constant = dyn_cast<Constant>(unwrap(value));
    return constant ? wrap(ConstantFoldConstant(constant, unwrap(module)->getDataLayout())) : value;
}

LLVMValueRef kiln_shim_fold_with(LLVMValueRef inst, LLVMValueRef *operands) {
    auto *original = unwrap<Instruction>(inst);
    ArrayRef<Constant *> constants(unwrap<Constant>(operands, original->getNumOperands()),
                                   original->getNumOperands());
    return wrap(ConstantFoldInstOperands(original, constants, original->getModule()->getDataLayout()));
}

bool kiln_shim_fold_to_bits(LLVMModuleRef module, LLVMValueRef constant, uint64_t *bits) {
    const DataLayout &layout = unwrap(module)->getDataLayout();
    Constant *value = ConstantFoldConstant(unwrap<Constant>(constant), layout);
    Type *type = value->getType(),
         *integer = IntegerType::get(type->getContext(), layout.getTypeSizeInBits(type));
    auto *number = dyn_cast_or_null<ConstantInt>(ConstantFoldCastOperand(
        type->isPointerTy() ? Instruction::PtrToInt : Instruction::BitCast, value, integer, layout));
    if (number)
        *bits = number->getZExtValue();
    return number;
}
