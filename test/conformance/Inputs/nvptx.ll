; The kernels of spir.ll, as a CUDA front end marks them. It has no hints, and may give fewer than three sizes.
target datalayout = "e-i64:64-i128:128-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()
declare i32 @llvm.nvvm.read.ptx.sreg.ntid.x()
declare i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()

define void @note_group_size(ptr %out, i32 %added) {
  %item = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %size = call i32 @llvm.nvvm.read.ptx.sreg.ntid.x()
  %group = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %first = mul i32 %group, %size
  %i = add i32 %first, %item
  %value = add i32 %size, %added
  %place = getelementptr i32, ptr %out, i32 %i
  store i32 %value, ptr %place
  ret void
}

define void @bare(ptr %out) {
  call void @note_group_size(ptr %out, i32 100)
  ret void
}

define void @required(ptr %out) {
  call void @note_group_size(ptr %out, i32 300)
  ret void
}

!nvvm.annotations = !{!0, !1}
!0 = !{ptr @bare, !"kernel", i32 1}
!1 = !{ptr @required, !"reqntidx", i32 6, !"kernel", i32 1}
