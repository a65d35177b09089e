#include "device/half.inc"
