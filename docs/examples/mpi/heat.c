/* The heat equation on a plate whose rows are shared out among MPI ranks, with one device for each rank.
 *
 *   MPICH_CC=kilncc mpicc -O2 heat.c -o heat        (Open MPI: OMPI_CC=kilncc)
 *   mpiexec -n 4 ./heat
 */
#include <kiln/kiln.h>
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { WIDTH = 96, HEIGHT = 50, STEPS = 200 };
#define ROW_BYTES (WIDTH * sizeof(float))

/* A rank's own rows are 1 to `rows`. Rows 0 and rows + 1 are its halo: copies of its neighbours' edges. */
KILN_KERNEL void diffuse(float *restrict next, const float *restrict now, size_t rows) {
    size_t x = kiln_global_id(0) + 1, y = kiln_global_id(1) + 1, i = y * WIDTH + x;
    if (x < WIDTH - 1 && y <= rows)
        next[i] = 0.25f * (now[i - 1] + now[i + 1] + now[i - WIDTH] + now[i + WIDTH]);
}

/* The left edge is held hot, and the other three cold. */
KILN_KERNEL void start(float *plate, size_t rows) {
    size_t x = kiln_global_id(0), y = kiln_global_id(1);
    if (x < WIDTH && y < rows + 2)
        plate[y * WIDTH + x] = x == 0 ? 100 : 0;
}

static void require(int condition) {
    if (!condition) {
        fprintf(stderr, "heat: %s\n", kiln_last_error());
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
}

/* The ranks of one machine take its devices in turn. */
static kiln_device *open_device_of_local_rank(void) {
    MPI_Comm machine;
    int local_rank;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
    MPI_Comm_rank(machine, &local_rank);
    MPI_Comm_free(&machine);

    kiln_device_info best;
    require(kiln_device_describe(NULL, &best) == KILN_OK);
    char name[64];
    snprintf(name, sizeof name, "%s:%zu", best.platform, local_rank % kiln_device_count(best.platform));
    return kiln_device_open(name);
}

/* Goes through host memory, so any MPI library will do. A missing neighbour leaves its halo cold. */
static void exchange_halos(kiln_stream *stream, float *plate, size_t rows, int above, int below) {
    float top[WIDTH], bottom[WIDTH], from_above[WIDTH] = {0}, from_below[WIDTH] = {0};
    kiln_copy(stream, top, plate + WIDTH, ROW_BYTES);
    kiln_copy(stream, bottom, plate + rows * WIDTH, ROW_BYTES);
    require(kiln_stream_wait(stream) == KILN_OK);
    MPI_Sendrecv(top, WIDTH, MPI_FLOAT, above, 0, from_below, WIDTH, MPI_FLOAT, below, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    MPI_Sendrecv(bottom, WIDTH, MPI_FLOAT, below, 1, from_above, WIDTH, MPI_FLOAT, above, 1, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    kiln_copy(stream, plate, from_above, ROW_BYTES);
    kiln_copy(stream, plate + (rows + 1) * WIDTH, from_below, ROW_BYTES);
}

static void report(const float *plate) {
    double heat = 0;
    uint32_t checksum = 0, bits;
    for (size_t i = 0; i < WIDTH * HEIGHT; i++) {
        heat += plate[i];
        memcpy(&bits, &plate[i], sizeof bits);
        checksum = checksum * 31 + bits;
    }
    printf("mean temperature %.4f, checksum %08x\n", heat / (WIDTH * HEIGHT), (unsigned)checksum);
}

int main(int argc, char **argv) {
    int rank, ranks, threading;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threading);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    if (ranks > HEIGHT) {
        fprintf(stderr, "heat: %d ranks are too many for %d rows\n", ranks, HEIGHT);
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
    size_t first = (size_t)HEIGHT * rank / ranks, rows = (size_t)HEIGHT * (rank + 1) / ranks - first;
    int above = rank > 0 ? rank - 1 : MPI_PROC_NULL, below = rank + 1 < ranks ? rank + 1 : MPI_PROC_NULL;

    kiln_device *device = open_device_of_local_rank();
    kiln_stream *stream = kiln_stream_create(device);
    float *now = kiln_alloc(device, (rows + 2) * ROW_BYTES),
          *next = kiln_alloc(device, (rows + 2) * ROW_BYTES);
    require(stream && now && next);
    fprintf(stderr, "rank %d uses %s\n", rank, kiln_device_get_info(device).id);
    kiln_launch(stream, KILN_RANGE(.global = {WIDTH, rows + 2}), start, now, rows);
    kiln_launch(stream, KILN_RANGE(.global = {WIDTH, rows + 2}), start, next, rows);

    for (int step = 0; step < STEPS; step++) {
        exchange_halos(stream, now, rows, above, below);
        kiln_launch(stream, KILN_RANGE(.global = {WIDTH - 2, rows}), diffuse, next, now, rows);
        float *done = next;
        next = now;
        now = done;
    }

    /* Each rank fills in its own rows and leaves zeros elsewhere, so the sum is the whole plate. */
    static float mine[WIDTH * HEIGHT], plate[WIDTH * HEIGHT];
    kiln_copy(stream, mine + first * WIDTH, now + WIDTH, rows * ROW_BYTES);
    require(kiln_stream_wait(stream) == KILN_OK);
    MPI_Reduce(mine, plate, WIDTH * HEIGHT, MPI_FLOAT, MPI_SUM, 0, MPI_COMM_WORLD);
    if (rank == 0)
        report(plate);
    kiln_device_close(device);
    MPI_Finalize();
}
