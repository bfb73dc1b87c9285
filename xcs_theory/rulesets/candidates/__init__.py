"""The second stage: the accurate rules that a class could use, as sets of inputs."""
