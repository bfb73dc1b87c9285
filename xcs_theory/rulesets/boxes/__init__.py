"""The fewest boxes over rows of data, or over the cells of a generated problem."""
