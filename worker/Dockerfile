# One image for workers and the gateway. Build it from the top of the repository:
#   docker build -f worker/Dockerfile .
FROM python:3.11-slim

WORKDIR /src
COPY pyproject.toml constraints.txt README.md ./
COPY worker/sudokuq worker/sudokuq
RUN pip install --no-cache-dir --constraint constraints.txt ".[fast,http,tables]" \
    && useradd --uid 10001 --create-home sudokuq

USER sudokuq
WORKDIR /home/sudokuq
# Compile the judging code into Numba's cache, so that workers start quickly. This step runs as the
# image's user, because Numba reads a cache only if it can also write to it.
# A cache is valid only for the CPU that it was compiled for, so name one that every machine has.
ENV NUMBA_CPU_NAME=generic
RUN python -c "from sudokuq.judge.library import warm_up; warm_up()"
CMD ["sudokuq", "worker"]
