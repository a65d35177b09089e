; Each way to name a kernel, and each way to give its sizes.
; RUN: %opt -passes=kiln-mark-kernels -S %s | FileCheck %s --implicit-check-not=opencl.kernels \
; RUN:     --implicit-check-not=nvvm.annotations --implicit-check-not=_work_group_size

; CHECK: @llvm.global.annotations = appending {{.*}}constant [1 x {{.*}}] [{{[^@]*}}@plain, ptr @other,
@kernel = private constant [12 x i8] c"kiln.kernel\00", section "llvm.metadata"
@reqd = private constant [10 x i8] c"kiln.reqd\00", section "llvm.metadata"
@other = private constant [6 x i8] c"other\00", section "llvm.metadata"
@sizes = private constant { i8, i32, i64 } { i8 16, i32 2, i64 1 }, section "llvm.metadata"
@llvm.global.annotations = appending global [3 x { ptr, ptr, ptr, i32, ptr }] [
  { ptr, ptr, ptr, i32, ptr } { ptr @annotated, ptr @kernel, ptr null, i32 1, ptr null },
  { ptr, ptr, ptr, i32, ptr } { ptr @plain, ptr @other, ptr null, i32 1, ptr null },
  { ptr, ptr, ptr, i32, ptr } { ptr @annotated, ptr @reqd, ptr null, i32 1, ptr @sizes }], section "llvm.metadata"

; CHECK: define void @plain() {
define void @plain() { ret void }
; CHECK: @annotated() [[ANNOTATED:#[0-9]+]]
define void @annotated() { ret void }
; CHECK: @by_convention() [[CONVENTION:#[0-9]+]]
define ptx_kernel void @by_convention() { ret void }
; CHECK: @attached() [[ATTACHED:#[0-9]+]]
define spir_kernel void @attached() !reqd_work_group_size !{i32 32, i32 2} !vec_type_hint !{<8 x i16> undef, i32 0} {
  ret void
}
; CHECK: @nvvm() [[NVVM:#[0-9]+]]
define void @nvvm() { ret void }
; CHECK: @listed_bare() [[BARE:#[0-9]+]]
define void @listed_bare() { ret void }
; CHECK: @listed(ptr %data) [[LISTED:#[0-9]+]]
define void @listed(ptr) { ret void }

; CHECK-DAG: [[ANNOTATED]] = { "kiln.kernel"="annotated" "kiln.reqd"="16,2,1" }
; CHECK-DAG: [[CONVENTION]] = { "kiln.kernel"="by_convention" }
; CHECK-DAG: [[ATTACHED]] = { "kiln.kernel"="attached" "kiln.reqd"="32,2,1" "kiln.vec"="ushort8" }
; CHECK-DAG: [[NVVM]] = { "kiln.kernel"="nvvm" "kiln.reqd"="64,1,3" }
; CHECK-DAG: [[BARE]] = { "kiln.kernel"="listed_bare" }
; CHECK-DAG: [[LISTED]] = { "kiln.hint"="4,1,1" "kiln.kernel"="listed" "kiln.reqd"="8,4,2" "kiln.vec"="float4" }

!nvvm.annotations = !{!0, !1, !2}
!0 = !{ptr @nvvm, !"reqntidz", i32 3}
!1 = !{ptr @nvvm, !"maxnreg", i32 40, !"kernel", i32 1, !"reqntidx", i32 64}
!2 = !{ptr @plain, !"kernel", i32 0}

!opencl.kernels = !{!3, !4, !10}
!3 = !{ptr @listed_bare}
!4 = !{ptr @listed, !5, !6, null, i32 7, !"loose", !{}, !7, !8, !9}
!5 = !{!"work_group_size_hint", i32 4, i32 1, i32 1}
!6 = !{!"a_vendor_extension", float 1.0}
!7 = !{!"reqd_work_group_size", i64 8, i64 4, i64 2}
!8 = !{!"vec_type_hint", <4 x float> undef, i32 0}
!9 = !{!"kernel_arg_name", !"data", !"surplus"}
!10 = !{null}
