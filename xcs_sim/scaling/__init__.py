"""How the least population size and the learning time grow within a family."""
