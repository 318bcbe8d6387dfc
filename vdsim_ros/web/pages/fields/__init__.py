"""The controls of a form, which follow from the declarations of a document's keys."""
