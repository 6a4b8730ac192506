#!/usr/bin/env python3
"""The rows of docs/benchmark.md that need an NVIDIA GPU, with cuda-gdb and nvcc.

A run counts only if both sides pass. Everything that the sides write stays in --work.
"""

from __future__ import annotations

import argparse
import json
import os
import re
import shlex
import shutil
import statistics
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

CHECKOUT = Path(__file__).resolve().parents[2]
JOBS = 16
TEN_CASES = [
    "breakpoint-after-exit",
    "deep-stack",
    "detach-while-breakpoints-inserted",
    "device-barrier",
    "line-breakpoint-in-kernel",
    "simple",
    "simple-outside-debugger",
    "static-global",
    "unaligned-memory-access",
    "update-thread-list",
]


@dataclass
class Run:
    """A finished run of one of our binaries."""

    folder: Path
    seconds: float = 0
    status: int = 0

    def results(self) -> Any:
        return json.loads((self.folder / "results.json").read_text())

    def cases(self) -> list[str]:
        """Those that the target supports."""
        cases = self.results()["cases"]
        return [case["name"] for case in cases if case["status"] != "unsupported"]

    def must_have_passed(self) -> None:
        """An expected failure that passes makes the status 1, and spoils no timing."""
        if self.status not in (0, 1) or self.count("FAIL") + self.count("UNRESOLVED") > 0:
            sys.exit(f"the run does not count, since it failed; see {self.folder}")
        if any(is_cut_short(attempt) for attempt in self.attempts()):
            sys.exit(f"the run does not count, since a case was cut short; see {self.folder}")

    def attempts(self) -> list[Any]:
        return [attempt for case in self.results()["cases"] for attempt in case["attempts"]]

    def count(self, verdict: str) -> int:
        checks = [check for attempt in self.attempts() for check in attempt["checks"]]
        return sum(check["verdict"] == verdict for check in checks)

    def events(self, attempt: Any) -> list[Any]:
        lines = (self.folder / attempt["folder"] / "events.jsonl").read_text().splitlines()
        return [json.loads(line) for line in lines]

    def debuggers(self) -> int:
        """The driver logs the command line of each."""
        events = [event for attempt in self.attempts() for event in self.events(attempt)]
        lines = [event["dialogue"] for event in events if kind_of(event) == "dialogue"]
        return sum(line["speaker"] == "driver" and " -nx " in line["text"] for line in lines)

    def __str__(self) -> str:
        leases = [lease for attempt in self.attempts() for lease in attempt["leases"]]
        held = sum(lease["end"] - lease["start"] for lease in leases)
        return (
            f"{self.seconds:.1f} s; {len(self.cases())} cases, {self.count('PASS')} checks, "
            f"{self.debuggers()} debuggers; {len(leases)} leases hold the GPU for {held:.1f} s"
        )


def is_cut_short(attempt: Any) -> bool:
    """Even a crash, a timeout or an error that is expected leaves work undone."""
    return any(check.get("cause") not in (None, "snapshot") for check in attempt["checks"])


def kind_of(event: Any) -> str:
    return event if isinstance(event, str) else str(next(iter(event)))


@dataclass
class Runner:
    """A rocgdb-tests, with its checkout and a folder of its own."""

    binary: Path
    checkout: Path
    folder: Path

    def call(self, *arguments: str) -> int:
        self.folder.mkdir(parents=True, exist_ok=True)
        command = [str(self.binary), *arguments, f"-j{JOBS}", "--target=cuda"]
        command += [f"--suite={self.checkout}", f"--cache-dir={self.folder / 'cache'}"]
        with (self.folder / "console").open("a") as console:
            return subprocess.call(command, cwd=self.folder, stdout=console, stderr=console)

    def run(self, *arguments: str) -> Run:
        start = time.monotonic()
        status = self.call("--out=out", *arguments)
        return Run(self.folder / "out", time.monotonic() - start, status)

    def build(self, cases: list[str]) -> None:
        """Warms the cache for these cases. A program that fails fails its case."""
        self.call("build", *(f"--filter={case}.exp" for case in cases))


def settings_of_our_debugger(run: Run) -> list[str]:
    """Its command line, up to the program."""
    words = shlex.split((run.folder / "outputs/simple/gdb.cmd").read_text())
    debugger = next(word for word in words if Path(word).name == "cuda-gdb")
    return words[words.index(debugger) : words.index("--args")]


def run_dejagnu(options: argparse.Namespace, ours: Run) -> float:
    """One runtest for each case, all at once, as `make check -j16` starts them."""
    work = options.work / "dejagnu"
    tests = work / "testsuite"
    if not tests.exists():
        shutil.copytree(CHECKOUT / "benches/dejagnu/gdb.bench", tests / "gdb.bench")
        for shared in ["lib", "config", "boards"]:
            (tests / shared).symlink_to(options.gdb_source / "gdb/testsuite" / shared)
    debugger, *flags = settings_of_our_debugger(ours)
    # GDB's testsuite library waits for a banner, and then for GDB's own prompt.
    flags.remove("-q")
    flags += ["-iex", "set prompt (gdb) "]
    lock = work / "gpu.lock"
    lock.unlink(missing_ok=True)
    environment = {
        **os.environ,
        "BENCH_ARCHITECTURE": ours.results()["target"]["architecture"],
        "BENCH_GDBFLAGS": " ".join(f'"{flag}"' for flag in flags),
        "BENCH_LOCK": str(lock),
        "BENCH_TUNED": "true",
        "CHECKOUT": str(CHECKOUT),
        "GDBCASES_CACHE_DIR": str(work / "cache"),
        "GDBCASES_TARGET": "cuda",
        "ROCGDB_TESTS": str(options.binary),
    }
    site = f"set tool gdb\nset srcdir {{{tests}}}\n"
    for name in ["host_triplet", "build_triplet", "target_triplet", "target_alias"]:
        site += f"set {name} x86_64-pc-linux-gnu\n"
    for case in TEN_CASES:
        (work / case).mkdir(exist_ok=True)
        (work / case / "site.exp").write_text(site)

    start = time.monotonic()
    jobs = []
    for case in TEN_CASES:
        command = ["runtest", f"GDB={debugger}", f"gdb.bench/{case}.exp"]
        jobs.append(
            subprocess.Popen(command, cwd=work / case, env=environment, stdout=subprocess.DEVNULL)
        )
    statuses = [job.wait() for job in jobs]
    seconds = time.monotonic() - start

    summaries = "".join((work / case / "gdb.sum").read_text() for case in TEN_CASES)
    if any(statuses) or re.search("^ERROR", summaries, re.MULTILINE):
        sys.exit(f"DejaGnu failed; see the gdb.log files under {work}")
    passes = len(re.findall("^PASS: ", summaries, re.MULTILINE))
    if passes != ours.count("PASS"):
        sys.exit(f"DejaGnu passed {passes} checks, and we passed {ours.count('PASS')}")
    return seconds


def beside_dejagnu(options: argparse.Namespace) -> None:
    runner = Runner(options.binary, CHECKOUT, options.work / "today")
    runner.build(TEN_CASES)
    ratios = []
    for _ in range(options.runs):
        ours = runner.run("--tests", *TEN_CASES)
        print(f"ours:    {ours}", flush=True)
        ours.must_have_passed()
        theirs = run_dejagnu(options, ours)
        print(f"DejaGnu: {theirs:.1f} s", flush=True)
        ratios.append(theirs / ours.seconds)
    print(f"{statistics.median(ratios):.2f} times as fast")


def leases_by_variant(run: Run, attempt: Any) -> list[list[float]]:
    """A lease belongs to the variant of the first check that follows its start."""
    lengths = iter(round(lease["end"] - lease["start"], 2) for lease in attempt["leases"])
    variants: dict[str, list[float]] = {}
    unassigned = []
    for event in run.events(attempt):
        if kind_of(event) == "lease_acquired":
            unassigned.append(next(lengths))
        elif kind_of(event) == "check" and unassigned:
            variant = event["check"]["name"].partition(": ")[0]
            variants.setdefault(variant, []).extend(unassigned)
            unassigned = []
    if unassigned:
        variants[""] = unassigned
    return list(variants.values())


def print_leases(options: argparse.Namespace) -> None:
    lines = {}
    for folder in options.folders:
        run = Run(folder)
        for case in run.results()["cases"]:
            attempt = case["attempts"][-1]
            if is_cut_short(attempt):
                print(f"{case['name']} is left out, since it was cut short", file=sys.stderr)
            elif attempt["leases"]:
                lines[case["name"]] = json.dumps(leases_by_variant(run, attempt))
    print("{\n" + ",\n".join(f'  "{name}": {lines[name]}' for name in sorted(lines)) + "\n}")


def absolute(path: str) -> Path:
    return Path(path).resolve()


def main() -> None:
    timed = argparse.ArgumentParser(add_help=False)
    timed.add_argument("--binary", type=absolute, default=CHECKOUT / "target/release/rocgdb-tests")
    timed.add_argument("--work", type=absolute, default=CHECKOUT / "target/gpu-bench")
    timed.add_argument("--runs", type=int, default=3, help="of each side, in turn")
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True, dest="command")

    row = commands.add_parser("dejagnu", parents=[timed], help="ten cases beside runtest")
    row.add_argument("gdb_source", type=absolute, help="the root of GDB's source")
    row.set_defaults(act=beside_dejagnu)

    leases = commands.add_parser("leases", help="print benches/gpu/leases.json")
    leases.add_argument("folders", type=absolute, nargs="+", help="output of runs on one GPU")
    leases.set_defaults(act=print_leases)

    options = parser.parse_args()
    options.act(options)


if __name__ == "__main__":
    main()
