/* The pull on each body from all the others. */
struct body {
    float x, y, z, mass;
};

extern "C" __global__ void nbody(float *__restrict__ pull, const struct body *__restrict__ bodies,
                                 float softening, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n)
        return;

    struct body self = bodies[i];
    float ax = 0.0f, ay = 0.0f, az = 0.0f;
    for (int j = 0; j < n; j++) {
        float dx = bodies[j].x - self.x;
        float dy = bodies[j].y - self.y;
        float dz = bodies[j].z - self.z;
        float inverse = 1.0f / sqrtf(dx * dx + dy * dy + dz * dz + softening);
        float scale = bodies[j].mass * inverse * inverse * inverse;
        ax += scale * dx;
        ay += scale * dy;
        az += scale * dz;
    }
    pull[3 * i] = ax;
    pull[3 * i + 1] = ay;
    pull[3 * i + 2] = az;
}
