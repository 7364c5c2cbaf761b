#!/usr/bin/env python3
"""Times `sterling analyze` beside a peer, in one run, and prints a Markdown table.

    benches/analyze.py [--peer 'COMMAND {}'] [--runs N] DIR...

Each figure is the best wall time of the runs, which alternate between the two programs, and the
highest peak memory. Give it folders without git history, so that only the analysis is timed.
"""

import argparse
import os
import shlex
import subprocess
import time
from pathlib import Path

BINARY = Path(__file__).resolve().parents[1] / "target/release/sterling"


def measure(command: list[str]) -> tuple[float, float]:
    """Seconds, and peak megabytes."""
    started = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        raise SystemExit(f"{shlex.join(command)} failed")
    return time.perf_counter() - started, usage.ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", nargs="+", type=Path, metavar="DIR")
    parser.add_argument("--peer", help="a command to compare with; {} stands for the folder")
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()

    print("| Input | Sterling, s / MB | Peer, s / MB | Peer's time over Sterling's |\n|---|---|---|---|")
    for folder in options.folders:
        commands = [[str(BINARY), "analyze", str(folder), "--format", "json"]]
        if options.peer:
            commands.append([part.replace("{}", str(folder)) for part in shlex.split(options.peer)])
        rounds = [[measure(command) for command in commands] for _ in range(options.runs)]
        best = [(min(run[0] for run in runs), max(run[1] for run in runs)) for runs in zip(*rounds, strict=True)]
        cells = [f"{seconds:.3f} / {megabytes:.0f}" for seconds, megabytes in best]
        cells += [f"{best[1][0] / best[0][0]:.2f}"] if options.peer else ["", ""]
        print(f"| {folder.name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
