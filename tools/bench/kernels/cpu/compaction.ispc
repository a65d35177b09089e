/* A stream compaction. A part needs only its first start. It packs into the first cache, and whole lines go on from
 * there past the caches. */
#include "../parts.isph"
#include "pack.isph"

struct Args {
    int *kept, *rows;
    float *values;
    int *starts;
    float low, high;
    int n;
};

#define GROUP 256
#define LINE 16

export void run_part(const uniform Args &arguments, const uniform Part &part) {
    const uniform Args a = arguments;
    uniform Span span = share(part, a.n, GROUP);
    if (span.first == span.end)
        return;
    uniform Packer packer;
    start_packer(packer);
    uniform int kept[GROUP + 2 * LINE], rows[GROUP + 2 * LINE];
    /* The buffers start at a line of the outputs. The first `skip` places of it are another part's. */
    uniform int place = a.starts[span.first / GROUP] & -LINE;
    uniform int skip = a.starts[span.first / GROUP] - place;
    uniform int count = skip;
    for (uniform int first = span.first; first < span.end; first += GROUP) {
        foreach (i = first ... min(first + GROUP, span.end)) {
            float value = a.values[i];
            bool is_kept = (value >= a.low) & (value < a.high);
            pack(packer, &kept[count], is_kept, intbits(value));
            count += pack(packer, &rows[count], is_kept, i);
        }
        uniform int next = 0, whole = count & -LINE;
        if (whole == 0)
            continue;
        if (skip) {
            foreach (k = skip ... LINE) {
                a.kept[place + k] = kept[k];
                a.rows[place + k] = rows[k];
            }
            next = LINE;
            skip = 0;
        }
        for (; next < whole; next += programCount) {
            streaming_store(a.kept + place + next, kept[next + programIndex]);
            streaming_store(a.rows + place + next, rows[next + programIndex]);
        }
        foreach (k = 0 ... LINE) {
            kept[k] = kept[whole + k];
            rows[k] = rows[whole + k];
        }
        place += whole;
        count -= whole;
    }
    foreach (k = skip ... count) {
        a.kept[place + k] = kept[k];
        a.rows[place + k] = rows[k];
    }
    memory_barrier();
}
