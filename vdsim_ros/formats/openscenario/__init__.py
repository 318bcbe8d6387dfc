"""The reader of ASAM OpenSCENARIO XML 1.0 to 1.3."""
