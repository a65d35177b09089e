/* The commands of the kiln tool. Each has a file of its own. */
#ifndef KILN_TOOL_COMMANDS_H
#define KILN_TOOL_COMMANDS_H

/* The name, its arguments, and what it does. */
#define COMMANDS(X)                                                                              \
    X(devices, "", "list the devices, and say why a platform has none")                          \
    X(inspect, "[--arch=sm_NN] FILE", "list the kernels of a program, library, bundle or image") \
    X(doc, "[NAME]", "describe a function, macro or type, or list them all")                     \
    X(config, "--cflags --libs ...", "print flags for other compilers; also --plugin and --prefix")

/* A command gets the arguments after its name, and returns the exit status. EXIT_USAGE prints its usage. */
enum { EXIT_USAGE = 2 };
#define AS_PROTOTYPE(name, arguments, summary) int command_##name(int argc, char **argv);
COMMANDS(AS_PROTOTYPE)

#endif
