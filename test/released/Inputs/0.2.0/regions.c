/* OpenMP's regions in each form, and a declared variable. Returns the number of wrong results. */
#include <omp.h>

#pragma omp declare target
int scale = 2;
#pragma omp end declare target

int check_regions(int n) {
    int values[n], sum = 0, threads = 0, on_host = 0;
    scale = 3;
#pragma omp target update to(scale)
#pragma omp target data map(from : values[0 : n])
    {
#pragma omp target teams distribute parallel for
        for (int i = 0; i < n; i++)
            values[i] = scale * i;
#pragma omp target teams distribute parallel for reduction(+ : sum)
        for (int i = 0; i < n; i++)
            sum += values[i];
#pragma omp target parallel for reduction(+ : sum)
        for (int i = 0; i < n; i++)
            sum += ++values[i];
    }
#pragma omp target parallel num_threads(4) map(threads, on_host)
    if (omp_get_thread_num() == 3) {
        threads = omp_get_num_threads();
        on_host = omp_is_initial_device();
    }
    return (sum != 3 * n * (n - 1) + n) + (values[n - 1] != 3 * n - 2) + (threads != 4) + on_host;
}
