#version 460
/* Does nothing, so that its time is the cost of a launch. */
layout(local_size_x = 1) in;

void main() {}
