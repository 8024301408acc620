"""Run the benchmarks and print their tables, as Markdown. Leave the machine otherwise idle."""

import argparse
import shutil
from pathlib import Path

from benchmarks import (
    answers,
    cluster,
    core,
    gateway,
    grading,
    latency,
    one_job,
    rating,
    resources,
    scale_out,
    scaling,
    sharing,
    solver,
    starting,
    throughput,
    transports,
    variants,
)
from benchmarks.harness import Bench

SECTIONS = {
    "throughput": throughput.run,
    "one-job": one_job.run,
    "latency": latency.run,
    "gateway": gateway.run,
    "transports": transports.run,
    "core": core.run,
    "resources": resources.run,
    "solver": lambda bench: solver.run(bench.puzzles, bench.runs),
    "answers": answers.run,
    "rating": rating.run,
    "grading": grading.run,
    "variants": variants.run,
    "scaling": scaling.run,
    "scale-out": scale_out.run,
    "starting": starting.run,
    "sharing": sharing.run,
    "cluster": cluster.run,
}

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("--only", nargs="+", choices=SECTIONS, default=list(SECTIONS))
parser.add_argument("--runs", type=int, default=5, help="runs to take the median of")
parser.add_argument("--durable", action="store_true", help="Redis with appendfsync always")
parser.add_argument("--plot", type=Path, help="draw the throughput here")
parser.add_argument("--variants", type=Path, help="JSON Lines of `name`, `job` and `solutions`")
parser.add_argument("--rated", type=Path, help="lines that end in a puzzle and its rating")
parser.add_argument(
    "--puzzles",
    nargs="*",
    type=Path,
    default=[],
    metavar="FILE",
    help="9×9 puzzles with one solution, a line each, hardest file last (default: generated)",
)
options = parser.parse_args()
if {"solver", "answers", "scaling", "sharing"} & set(options.only) and not shutil.which("qqwing"):
    parser.error("install qqwing, or leave out solver, answers, scaling and sharing with --only")
if "core" in options.only and not shutil.which("cc"):
    parser.error("install a C compiler, or leave out core with --only")

bench = Bench(
    options.runs, options.durable, options.puzzles, options.plot, options.variants, options.rated
)
for name in options.only:
    print(f"## {name}\n\n{SECTIONS[name](bench)}\n", flush=True)
