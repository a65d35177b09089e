/* The pointer types of the GLSL kernels. Those that end in "In" are for reading only. */
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_shader_explicit_arithmetic_types : require

#define POINTERS(Name, type, alignment)                                                                      \
    layout(buffer_reference, std430, buffer_reference_align = alignment) restrict buffer Name {              \
        type at[];                                                                                           \
    };                                                                                                       \
    layout(buffer_reference, std430, buffer_reference_align = alignment) restrict readonly buffer Name##In { \
        type at[];                                                                                           \
    }

POINTERS(Floats, float, 4);
POINTERS(Ints, int, 4);
