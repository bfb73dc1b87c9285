def subsumes(general, specific):
    """Whether `general` matches every string that `specific` matches."""
    return all(g in ("#", s) for g, s in zip(general, specific, strict=True))
