#include <kiln/kiln.h>

void none(void);
void one(int *data);

int launch_all(kiln_stream *stream, int *data) {
#ifdef WRONG
    kiln_launch(stream, KILN_RANGE(.global = {1}), none, 1);
    kiln_launch(stream, KILN_RANGE(.global = {1}), one);
    kiln_launch(stream, KILN_RANGE(.global = {1}), one, (float *)data);
#endif
    return kiln_launch(stream, KILN_RANGE(.global = {4, 2}, .local = {2, 2}), one,
                       data + kiln_launch(stream, KILN_RANGE(.global = {1}), none));
}
