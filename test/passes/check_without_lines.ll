; IR without source lines still gets its call chain.
; RUN: not %opt -passes='kiln<host>' -S %s 2>&1 | FileCheck %s
; CHECK: error: 'missing' has no device definition
; CHECK-NEXT: note: 'inner' is called from 'outer'
; CHECK-NEXT: note: 'outer' is called from kernel 'k'
; CHECK: error: the shared variable 'tile' cannot have an initialiser
; CHECK-NEXT: note: 'tile' is used here
; CHECK-NEXT: note: in kernel 'k'
; CHECK: error: the builtin 'llvm.readcyclecounter' is not available on the host target
target triple = "nvptx64-nvidia-cuda"

@tile = internal addrspace(3) global i64 5
declare void @missing()

define void @inner() {
  call void @missing()
  ret void
}

define void @outer() {
  call void @inner()
  ret void
}

define ptx_kernel void @k() {
  call void @outer()
  store volatile i64 1, ptr addrspace(3) @tile
  %now = call i64 @llvm.readcyclecounter()
  ret void
}
