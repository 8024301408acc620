"""A reader for each form. Its `recognise` looks only at a source's start, and may decline."""
