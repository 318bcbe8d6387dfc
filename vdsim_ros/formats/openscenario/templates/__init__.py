"""What makes a scenario a template: parameters, expressions, catalogs and distributions."""
