"""One run: driving the kernel, and what the run leaves behind."""
