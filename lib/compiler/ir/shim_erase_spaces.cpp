/* Drives LLVM's ValueMapper over a whole module with a type map that forgets address spaces. */
#include "ir/shim.h"

#include <llvm/IR/Constants.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Intrinsics.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/ValueMapper.h>

using namespace llvm;

namespace {
struct Eraser final : ValueMapTypeRemapper, ValueMaterializer {
    ValueToValueMapTy values;
    RemapFlags flags = RF_IgnoreMissingLocals | RF_NoModuleLevelChanges;

    Type *remapType(Type *type) override {
        if (type->isPointerTy())
            return PointerType::get(type->getContext(), 0);
        SmallVector<Type *> parts;
        for (Type *part : type->subtypes())
            parts.push_back(remapType(part));
        if (equal(parts, type->subtypes()))
            return type;
        if (auto *function = dyn_cast<FunctionType>(type))
            return FunctionType::get(parts[0], ArrayRef(parts).drop_front(), function->isVarArg());
        if (auto *record = dyn_cast<StructType>(type))
            return StructType::get(type->getContext(), parts, record->isPacked());
        if (auto *vector = dyn_cast<VectorType>(type))
            return VectorType::get(parts[0], vector);
        return type->isArrayTy() ? ArrayType::get(parts[0], type->getArrayNumElements()) : type;
    }

    Value *materialize(Value *value) override {
        auto *cast = dyn_cast<ConstantExpr>(value);
        return cast && cast->getOpcode() == Instruction::AddrSpaceCast ? map(cast->getOperand(0)) : nullptr;
    }

    Constant *map(Constant *constant) {
        return MapValue(constant, values, flags, this, this);
    }

    GlobalVariable *replace(GlobalVariable &old) {
        auto *flat = new GlobalVariable(*old.getParent(), remapType(old.getValueType()), old.isConstant(),
                                        old.getLinkage(), nullptr, "", &old, old.getThreadLocalMode(), 0);
        flat->copyAttributesFrom(&old);
        flat->copyMetadata(&old, 0);
        flat->takeName(&old);
        return flat;
    }

    void replace(Function &old) {
        auto *type = cast<FunctionType>(remapType(old.getFunctionType()));
        Function *flat = Function::Create(type, old.getLinkage(), 0, "", old.getParent());
        kiln_shim_move_body(wrap(&old), wrap(flat));
        flat->takeName(&old);
        flat->updateAfterNameChange(); /* finds out that it is an intrinsic */
        for (auto [from, to] : zip(old.args(), flat->args())) {
            from.mutateType(to.getType());
            from.replaceAllUsesWith(&to);
            to.takeName(&from);
        }
        old.replaceAllUsesWith(flat);
        old.eraseFromParent();
    }

    void rewrite(Function &function) {
        for (Instruction &inst : instructions(function))
            RemapInstruction(&inst, values, flags, this, this);
        for (Instruction &inst : make_early_inc_range(instructions(function)))
            if (isa<AddrSpaceCastInst>(inst)) {
                inst.replaceAllUsesWith(inst.getOperand(0));
                inst.eraseFromParent();
            }
    }
};
} // namespace

void kiln_shim_erase_address_spaces(LLVMModuleRef module) {
    Module &all = *unwrap(module);
    Eraser eraser;
    for (Function &function : make_early_inc_range(all))
        eraser.replace(function);
    auto variables = to_vector(make_pointer_range(all.globals()));
    for (GlobalVariable *old : variables)
        eraser.values[old] = eraser.replace(*old);
    for (GlobalVariable *old : variables)
        if (old->hasInitializer())
            cast<GlobalVariable>(eraser.map(old))->setInitializer(eraser.map(old->getInitializer()));
    for (Function &function : all)
        eraser.rewrite(function);
    for (GlobalVariable *old : variables) {
        old->replaceAllUsesWith(PoisonValue::get(old->getType()));
        old->eraseFromParent();
    }
    for (Function &function : make_early_inc_range(all))
        if (auto renamed = Intrinsic::remangleIntrinsicFunction(&function)) {
            function.replaceAllUsesWith(*renamed);
            function.eraseFromParent();
        }
}
