"""Studies on data sets."""
