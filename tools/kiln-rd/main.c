/* kiln-rd: runs the reaction-diffusion patterns of Ready, and turns their formulas into Kiln kernels. */
#include <errno.h>
#include <getopt.h>
#include <stdlib.h>
#include <string.h>

#include "kiln-config.h"
#include "run.h"
#include "simulation.h"

static const char help[] =
    "usage: kiln-rd run [PATTERN] [options] -o OUT.vti|OUT.vtu|OUT.png\n"
    "       kiln-rd convert [PATTERN] [options] [-o KERNEL.c]\n"
    "       kiln-rd keywords\n"
    "\n"
    "Runs reaction-diffusion patterns in Ready's format, on any of Kiln's devices: grids (.vti) and\n"
    "meshes (.vtu). A pattern's code runs natively, so open only files that you trust.\n"
    "\n"
    "Commands:\n"
    "  run                Take steps, and save the state or a picture of it.\n"
    "  convert            Write the formula as a Kiln C kernel to read and edit.\n"
    "  keywords           List what a formula may use.\n"
    "\n"
    "Options:\n"
    "  --formula TEXT     Use this formula. Without a pattern, start from a patch of noise.\n"
    "  --set NAME=VALUE   Give a parameter a value.\n"
    "  --size W[xH[xD]]   Use a grid of this size.\n"
    "  --mesh FILE        Use the surface in this .obj, .ply or .vtu file.\n"
    "  -o FILE            Where the result goes.\n"
    "\n"
    "Options of run:\n"
    "  --steps N          Take N steps; 0 saves the start. The default is 1000.\n"
    "  --every N          Save a frame every N steps: an animated PNG, or numbered files if the\n"
    "                     output is a state or has %d in its name.\n"
    "  --seed N           Choose the noise of the start. The default is 0.\n"
    "  --device NAME      cuda, opencl, vulkan or host, with an optional :index.\n"
    "  --kernel FILE      Run a converted kernel instead of the pattern's rule.\n"
    "  --allow-nan        Go on when the state has NaN.\n"
    "  --verbose          Print the device and the speed.\n"
    "\n"
    "Options for pictures:\n"
    "  --chemical NAME    Show this chemical.\n"
    "  --range LOW,HIGH   The values at the two ends of the colour map.\n"
    "  --slice Z          The plane of a 3-D grid. The default is the pattern's own.\n"
    "  --zoom N           Draw each cell N pixels wide, or a mesh N times as large.\n"
    "  --turn RIGHT,UP    See a mesh from so many degrees round from its front.\n";

enum { DEFAULT_STEPS = 1000, MAX_ZOOM = 1000 };

static uint64_t read_count(const char *option, const char *text, uint64_t least, uint64_t most) {
    char *end;
    errno = 0;
    uint64_t count = strtoull(text, &end, 10);
    if (*text < '0' || *text > '9' || *end || errno || count < least || count > most)
        fail("--%s takes a whole number %s, not '%s'", option,
             most == UINT64_MAX ? text_of("of at least %ju", (uintmax_t)least)
                                : text_of("from %ju to %ju", (uintmax_t)least, (uintmax_t)most),
             text);
    return count;
}

static void read_size(const char *text, double size[3]) {
    const char *at = text;
    size[1] = size[2] = 1;
    for (int d = 0; d < 3 && *at >= '1' && *at <= '9'; d++) {
        char *end;
        size[d] = (double)strtoull(at, &end, 10);
        if (!*end)
            return;
        at = strchr("xX,", *end) ? end + 1 : end;
    }
    fail("--size takes one to three sizes, as in 512, 256x256 or 64x64x64, not '%s'", text);
}

static bool parse_pair(const char *text, double pair[2]) {
    const char *comma = strchr(text, ',');
    return comma && parse_number(text_of("%.*s", (int)(comma - text), text), &pair[0]) &&
           parse_number(comma + 1, &pair[1]);
}

static void read_range(const char *text, double range[2]) {
    if (!parse_pair(text, range) || range[0] == range[1])
        fail("--range takes two different numbers, as in 0,0.5, not '%s'", text);
}

static void read_option(struct options *options, const char *name, const char *value) {
    if (is(name, "formula"))
        options->edits.formula = value;
    else if (is(name, "set"))
        APPEND(options->edits.settings, options->edits.setting_count, value);
    else if (is(name, "size"))
        read_size(value, options->edits.size);
    else if (is(name, "mesh"))
        options->edits.mesh_path = value;
    else if (is(name, "seed"))
        options->edits.seed = read_count(name, value, 0, UINT64_MAX);
    else if (is(name, "steps"))
        options->steps = read_count(name, value, 0, UINT64_MAX);
    else if (is(name, "every"))
        options->every = read_count(name, value, 1, UINT64_MAX);
    else if (is(name, "device"))
        options->device = value;
    else if (is(name, "kernel"))
        options->kernel = value;
    else if (is(name, "chemical"))
        options->chemical = value;
    else if (is(name, "range"))
        read_range(value, options->range);
    else if (is(name, "slice"))
        options->slice = read_count(name, value, 0, MAX_VALUES);
    else if (is(name, "zoom"))
        options->zoom = read_count(name, value, 1, MAX_ZOOM);
    else if (is(name, "turn") && !parse_pair(value, options->turn))
        fail("--turn takes two angles in degrees, as in 30,20, not '%s'", value);
    options->has_turn |= is(name, "turn");
    options->has_range |= is(name, "range");
    options->has_slice |= is(name, "slice");
    options->allow_nan |= is(name, "allow-nan");
    options->verbose |= is(name, "verbose");
}

#define VALUED(name) {name, required_argument, NULL, 0}

/* Leaves the other arguments from argv[optind] on. */
static struct options read_options(int argc, char **argv) {
    static const struct option names[] = {
        VALUED("formula"),
        VALUED("set"),
        VALUED("size"),
        VALUED("mesh"),
        VALUED("seed"),
        VALUED("steps"),
        VALUED("every"),
        VALUED("device"),
        VALUED("kernel"),
        VALUED("chemical"),
        VALUED("range"),
        VALUED("slice"),
        VALUED("zoom"),
        VALUED("turn"),
        {.name = "allow-nan"},
        {.name = "verbose"},
        {"output", required_argument, NULL, 'o'},
        {.name = "help", .val = 'h'},
        {.name = "version", .val = 'V'},
        {0},
    };
    struct options options = {.steps = DEFAULT_STEPS, .zoom = 1};
    for (int letter, index; (letter = getopt_long(argc, argv, "ho:", names, &index)) != -1;) {
        if (letter == '?')
            fail("'kiln-rd --help' lists the options");
        if (letter == 'h' || letter == 'V') {
            fputs(letter == 'h' ? help : "kiln-rd " KILN_VERSION "\n", stdout);
            exit(0);
        }
        if (letter == 'o')
            options.output = optarg;
        else
            read_option(&options, names[index].name, optarg);
    }
    return options;
}

static int start_run(const struct options *options) {
    const char *output = options->output;
    if (!output)
        fail("say where the result goes, with -o OUT.vti, -o OUT.vtu or -o OUT.png");
    if (!names_state(output) && !ends_with(output, ".png") && !ends_with(output, ".apng"))
        fail("the output '%s' must end in .vti, .vtu or .png; with --every, a .png is animated", output);
    if (options->kernel && (options->edits.setting_count || (options->edits.formula && options->edits.path)))
        fail("with --kernel, the formula and its parameters are those in '%s'; edit them there",
             options->kernel);
    return run(options);
}

static int convert(const struct options *options) {
    if (options->output && (names_state(options->output) || ends_with(options->output, ".png")))
        fail("convert writes C, so name its output like kernel.c, not '%s'", options->output);
    struct pattern *pattern = load_pattern(&options->edits, false);
    if (pattern->kind == RULE_KERNEL)
        fail("'%s' has no formula to convert: its rule is already an OpenCL kernel, to edit in the file",
             pattern->path);
    /* Compiling shows a mistake in the formula now, at its own place. */
    struct simulation simulation;
    simulation_open(&simulation, pattern, "host", NULL, true);
    const char *source = pattern->kind == RULE_CONVERTED ? pattern->code.text : simulation.source;
    if (!options->output || is(options->output, "-"))
        return fputs(source, stdout) < 0 || fflush(stdout) != 0;
    struct output_file file = output_open(options->output);
    fputs(source, file.stream);
    output_commit(&file);
    return 0;
}

int main(int argc, char **argv) {
    argv[0] = (char[]){"kiln-rd"}; /* for getopt's messages */
    struct options options = read_options(argc, argv);
    if (optind == argc) {
        fputs(help, stderr);
        return 1;
    }
    const char *command = argv[optind++];
    if (!is_one_of(command, "run convert keywords"))
        fail("unknown command '%s'; the commands are run, convert and keywords", command);
    if (optind < argc && !is(command, "keywords"))
        options.edits.path = argv[optind++];
    if (optind < argc)
        fail("'%s' is one argument too many", argv[optind]);
    if (is(command, "keywords")) {
        print_keywords();
        return 0;
    }
    if (!options.edits.path && !options.edits.formula)
        fail("name a pattern file, or give --formula");
    return is(command, "run") ? start_run(&options) : convert(&options);
}
