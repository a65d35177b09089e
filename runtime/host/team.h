/* The threads that share one loop. Each has a seat with its own part of the range, so that a launch which is
 * repeated finds its data in the same core's cache. Whoever runs out takes from the others' parts.
 * Joining and leaving take no lock. */
#ifndef KILN_RUNTIME_HOST_TEAM_H
#define KILN_RUNTIME_HOST_TEAM_H

#include "runtime/host/pool.h"

enum { CACHE_LINE = 128 }; /* two lines, since CPUs fetch them in pairs */

/* The leader's steps, in order. team_form gives NULL without memory; team_open is false if the loop has work
 * for only one. Between team_lead and team_dismiss the leader waits until team_is_alone. */
struct team *team_form(const struct loop *loop, size_t threads, size_t seat);
bool team_open(struct team *team);
void team_lead(struct team *team);
bool team_is_alone(const void *team);
void team_dismiss(struct team *team);

/* A helper's steps. team_work ends early once `stop(data)` holds, and is false if it found nothing to do. */
struct team *team_join(void);
bool team_has_room(const struct team *team);
bool team_work(struct team *team, size_t seat, bool (*stop)(const void *), const void *data);
void team_leave(struct team *team);

bool team_any_open(void);
/* Teams are kept for reuse, until no thread can be looking at them. */
void team_free_all(void);
void team_forget_all(void);

#endif
