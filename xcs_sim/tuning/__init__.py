"""A search for better settings than the advice, within a budget of time."""
