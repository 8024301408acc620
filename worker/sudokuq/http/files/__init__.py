"""Read the files that are uploaded to `/v1/files`.

`query.py` declares the query parameters, `batches.py` turns a file into batches, and `confined.py`
runs that work in a child process with limited memory and time.
"""
