; Kernels as an OpenCL 1.2 front end lists them. A node may have any number of operands.
target datalayout = "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024"
target triple = "spir64-unknown-unknown"

declare spir_func i64 @_Z13get_global_idj(i32)
declare spir_func i64 @_Z14get_local_sizej(i32)

define spir_func void @note_group_size(ptr addrspace(1) %out, i32 %added) {
  %i = call spir_func i64 @_Z13get_global_idj(i32 0)
  %size = call spir_func i64 @_Z14get_local_sizej(i32 0)
  %narrow = trunc i64 %size to i32
  %value = add i32 %narrow, %added
  %place = getelementptr i32, ptr addrspace(1) %out, i64 %i
  store i32 %value, ptr addrspace(1) %place
  ret void
}

define void @bare(ptr addrspace(1) %out) {
  call spir_func void @note_group_size(ptr addrspace(1) %out, i32 100)
  ret void
}

define void @hinted(ptr addrspace(1) %out) {
  call spir_func void @note_group_size(ptr addrspace(1) %out, i32 200)
  ret void
}

define void @required(ptr addrspace(1) %out) {
  call spir_func void @note_group_size(ptr addrspace(1) %out, i32 300)
  ret void
}

!opencl.kernels = !{!0, !1, !2}
!0 = !{ptr @bare}
!1 = !{ptr @hinted, !3, !4}
!2 = !{ptr @required, !4, !3, !5}
!3 = !{!"work_group_size_hint", i32 4, i32 1, i32 1}
!4 = !{!"unknown_to_kiln", i32 9}
!5 = !{!"reqd_work_group_size", i32 6, i32 1, i32 1}
