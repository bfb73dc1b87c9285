"""Where the candidates are too many to list: a good answer early, improved while there is time."""
