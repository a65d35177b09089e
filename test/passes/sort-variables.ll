; What a table names comes before it, in a fixed order, so that each build gives the same PTX.
; RUN: %opt -passes='kiln-ptx-sort-variables<ptx>' -S %s | FileCheck %s

; CHECK: @first =
; CHECK-NEXT: @b =
; CHECK-NEXT: @a =
; CHECK-NEXT: @table =
; CHECK-NEXT: @last =
@first = global i32 0
@table = global [2 x ptr] [ptr @b, ptr getelementptr (i8, ptr @a, i64 4)]
@last = global i32 0
@a = global [2 x i32] [i32 1, i32 2]
@b = global i32 3
