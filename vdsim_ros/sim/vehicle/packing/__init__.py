"""The conversion of a vehicle's parts into the kernel's records."""
