"""The parts of a `Batch`: its arguments, its rows of memory, their starts and their sensors."""
