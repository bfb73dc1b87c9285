"""Where the candidates are too many to list: a good answer early, improved while there is time.

The list of candidates holds 18 million pairs of a rule and an input. A sample of about 4,000 rows
of bits always needs more, and a few hundred long rows may. This search serves such samples, and
full tables of up to 18 relevant bits. It starts from a decision tree and looks for a cover first,
because that finds general rules sooner. Its lower bound is weak on noisy data. It finds no ties,
and under a tolerance it gives no bound.
"""
