/* A step of a breadth-first search, in stages whose branches do not depend on the graph: pack the frontier, string
 * its edges together, pack the neighbours that have no level, and mark them. */
#include "../parts.isph"
#include "pack.isph"

struct Args {
    int *is_next, *levels, *starts, *edges;
    int level, n;
};

#define BLOCK 1024
#define ROOM 2048

static inline void mark(const uniform Args &a, uniform int neighbours[], uniform int count) {
    uniform int fresh = 0;
    for (uniform int k = 0; k < count; k++) {
        uniform int neighbour = neighbours[k];
        neighbours[fresh] = neighbour;
        fresh += (uniform uint32)a.levels[neighbour] >> 31;
    }
    for (uniform int k = 0; k < fresh; k++)
        a.is_next[neighbours[k]] = 1;
}

export void run_part(const uniform Args &arguments, const uniform Part &part) {
    const uniform Args a = arguments;
    uniform Packer packer;
    start_packer(packer);
    uniform int frontier[BLOCK + programCount], neighbours[ROOM + programCount], count = 0;
    uniform int edge_count = a.starts[a.n];
    uniform Span span = share(part, a.n, BLOCK);
    for (uniform int first = span.first; first < span.end; first += BLOCK) {
        uniform int size = 0;
        foreach (node = first ... min(first + BLOCK, span.end))
            size += pack(packer, &frontier[size], a.levels[node] == a.level, node);
        for (uniform int k = 0; k < size; k++) {
            uniform int end = a.starts[frontier[k] + 1];
            for (uniform int edge = a.starts[frontier[k]]; edge < end; edge += programCount) {
                /* What is copied past the node's last edge is overwritten, or never read. */
                if (edge + programCount <= edge_count)
                    neighbours[count + programIndex] = a.edges[edge + programIndex];
                else
                    neighbours[count + programIndex] = a.edges[min(edge + programIndex, end - 1)];
                count += min(end - edge, programCount);
                if (count > ROOM) {
                    mark(a, neighbours, count);
                    count = 0;
                }
            }
        }
    }
    mark(a, neighbours, count);
}
