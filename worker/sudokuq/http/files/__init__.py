"""Uploaded files: their `flags`, the `batches` made of them, and the `confined` reader."""
