"""Mathematics that the kernel needs and that is not particular to vehicles."""
