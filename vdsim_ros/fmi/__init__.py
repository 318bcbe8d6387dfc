"""A vehicle as a functional mock-up unit (FMU): writing one, and the code that runs inside it."""
