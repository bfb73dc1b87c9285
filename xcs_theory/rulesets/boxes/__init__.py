"""The fewest boxes over rows of data, or over the cells of a generated problem.

A decision tree gives a first answer, and freeing and regrowing a few boxes improves it. The lower
bound starts as a set of rows of which no two can share a box. A SAT solver then asks whether that
many boxes suffice, and each refusal raises the bound by one.
"""
