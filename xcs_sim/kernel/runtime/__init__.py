"""What the kernel needs from Numba and the CPU. Nothing here knows about XCS."""
