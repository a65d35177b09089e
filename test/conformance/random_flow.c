/* Loops with several entries, with barriers in them and work-items that return, against an interpreter. */
// RUN: %python -B %S/Inputs/random_flow.py 0 12 > %t.h
// RUN: %compile -O2 -w -include %t.h && %run-everywhere
