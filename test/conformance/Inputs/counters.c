/* A file that knows nothing of kernels. */
int next_ticket(void), tickets_given(void);

int first_ticket;
static int given;

int next_ticket(void) {
    return first_ticket + given++;
}

int tickets_given(void) {
    return given;
}

/* In IR this looks like the union of host_variables.c. */
struct count {
    long number;
} rounds;
