"""The third stage: the fewest candidates, with a bound that proves it, and their ties."""
