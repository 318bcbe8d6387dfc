"""The charts beside a part's form."""
