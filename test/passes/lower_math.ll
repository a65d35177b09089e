; RUN: %opt -passes=kiln-lower-math -S %s | FileCheck %s
declare float @sqrtf(float)
declare double @nearbyint(double)
declare double @tan(double)

; CHECK-LABEL: @exact(
; CHECK: call nnan float @llvm.sqrt.f32(float %x)
; CHECK: call double @llvm.rint.f64(double %y)
define void @exact(float %x, double %y) {
  call nnan float @sqrtf(float %x)
  call double @nearbyint(double %y)
  ret void
}

; CHECK-LABEL: @lanes(
; CHECK-COUNT-2: call float @sinf(
; CHECK: fpext half %h to float
; CHECK: call float @expf(
; CHECK: call double @fmod(double %y, double 3.0
define void @lanes(<2 x float> %v, half %h, double %y) {
  call <2 x float> @llvm.sin.v2f32(<2 x float> %v)
  call half @llvm.exp.f16(half %h)
  frem double %y, 3.0
  call double @tan(double %y)
  ret void
}

; CHECK-LABEL: @power(
; CHECK: [[SQUARE:%.*]] = fmul float %x, %x
; CHECK: [[CUBE:%.*]] = fmul float %x, [[SQUARE]]
; CHECK: fdiv float 1.0{{.*}}, [[CUBE]]
; CHECK: [[N:%.*]] = sitofp i32 %n to float
; CHECK: call float @powf(float %x, float [[N]])
define void @power(float %x, i32 %n) {
  call float @llvm.powi.f32.i32(float %x, i32 -3)
  call float @llvm.powi.f32.i32(float %x, i32 %n)
  ret void
}
; CHECK: memory(none)
