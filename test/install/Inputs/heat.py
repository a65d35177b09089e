"""What docs/examples/mpi/heat.c must print, from the undivided plate."""

import numpy as np

plate = np.zeros((52, 96), np.float32)
plate[:, 0] = 100
for _ in range(200):
    plate[1:-1, 1:-1] = 0.25 * (plate[1:-1, :-2] + plate[1:-1, 2:] + plate[:-2, 1:-1] + plate[2:, 1:-1])
plate = plate[1:-1].ravel()
checksum = 0
for bits in plate.view(np.uint32).tolist():
    checksum = (checksum * 31 + bits) % 2**32
print(f"mean temperature {plate.mean(dtype=np.float64):.4f}, checksum {checksum:08x}")
