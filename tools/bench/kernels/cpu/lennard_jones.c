/* The Lennard-Jones force and energy of each atom, from its list of neighbours. The lists are interleaved, so that
 * work-items read them side by side. */
#include <kiln/builtins.h>
#include <kiln/kernel.h>

KILN_KERNEL void lennard_jones(float4 *restrict forces, const float4 *restrict positions,
                               const int *restrict counts, const int *restrict neighbours,
                               float cutoff_squared, int n) {
    int i = kiln_global_id(0);
    if (i >= n)
        return;

    float4 self = positions[i];
    float4 force = 0.0f;
    int count = counts[i];
    for (int k = 0; k < count; k++) {
        float4 other = positions[neighbours[k * n + i]];
        float dx = self.x - other.x, dy = self.y - other.y, dz = self.z - other.z;
        float r2 = dx * dx + dy * dy + dz * dz;
        if (r2 < cutoff_squared) {
            float inverse2 = 1.0f / r2;
            float inverse6 = inverse2 * inverse2 * inverse2;
            float scale = inverse2 * inverse6 * (48.0f * inverse6 - 24.0f);
            force.x += scale * dx;
            force.y += scale * dy;
            force.z += scale * dz;
            force.w += 2.0f * inverse6 * (inverse6 - 1.0f);
        }
    }
    forces[i] = force;
}
