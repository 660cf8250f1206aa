"""CPU time of the shell judge, on a day of distinct calls and on text built to be slow.

python -m benchmarks.shell_speed [--calls N]
"""

import argparse
import time

import polars as pl

from netlift import judge_shell

SOURCE = "    if error is not None:  # the request failed\n        return fallback(error)\n" * 15
TESTS = "tests/test_cart.py ........\n" * 30
# Nine successes to one failure. {} makes each call distinct.
SHAPES = [
    *[("sed -n '1,200p' src/module_{}.py", 0, SOURCE)] * 3,
    *[("grep -rn 'name_{}' src | head -20", 0, SOURCE)] * 2,
    *[("cd app && uv run pytest -k case_{} 2>&1 | tail -30", 0, TESTS + "8 passed in 1s")] * 2,
    (
        "git add -A && git commit -m \"$(cat <<'EOF'\nChange {}\n\nWhy.\nEOF\n)\"",
        0,
        "1 file changed",
    ),
    ("mkdir -p out/{} && ls -la out", 0, "total 0"),
    ("python tools/step_{}.py", 1, SOURCE + "it went wrong"),
]
AWKWARD = ['"', "$(", "`", "<<A\n", "a|", "rm -rf a;", "ssh a ", "bash -c ", "sudo ", "sh: 1: a\n"]


def cpu_seconds(calls: pl.DataFrame) -> float:
    start = time.process_time()
    judge_shell(calls)
    return time.process_time() - start


def as_frame(rows: list[tuple[str, int, str]]) -> pl.DataFrame:
    return pl.DataFrame(rows, schema=["command", "exit_code", "output"], orient="row")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=int, default=100_000)
    count = parser.parse_args().calls
    shapes = (SHAPES[at % len(SHAPES)] for at in range(count))
    day = as_frame([(text.format(at), code, out) for at, (text, code, out) in enumerate(shapes)])
    print(f"distinct calls: {count / cpu_seconds(day):,.0f} a CPU second")
    print(f"equal calls:    {count / cpu_seconds(day[[0] * count]):,.0f} a CPU second")
    print("CPU seconds for one piece repeated to 50 KB and to 200 KB, as command and output:")
    for piece in AWKWARD:
        texts = (piece * (size // len(piece)) for size in (50_000, 200_000))
        small, large = (cpu_seconds(as_frame([(text, 1, text)])) for text in texts)
        print(f"  {piece!r:<14}{small:6.2f}{large:6.2f}")


if __name__ == "__main__":
    main()
