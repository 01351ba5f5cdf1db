#!/usr/bin/env python3
"""Times importing PyTorch and running a first kernel under `exec`. It needs the package installed, and PyTorch."""

import os
import subprocess
import sys
import tempfile
import time

FIRST_KERNELS = ["torch.ones(8, device='cuda')", "torch.randn(8, device='cuda')", "torch.ones(8).cuda().sum()"]


def seconds(code: str, cache: str) -> float:
    command = [sys.executable, "-m", "ptxemu", "exec", "--", sys.executable, "-c", f"import torch; {code}.cpu()"]
    start = time.perf_counter()
    subprocess.run(command, env=os.environ | {"XDG_CACHE_HOME": cache}, check=True)
    return time.perf_counter() - start


def main() -> None:
    print("| after `import torch` | first run s | with its listing cached s |\n|---|--:|--:|")
    for code in ["torch.ones(8)", *FIRST_KERNELS]:
        with tempfile.TemporaryDirectory() as cache:
            print(f"| `{code}` | {seconds(code, cache):.1f} | {seconds(code, cache):.1f} |")


if __name__ == "__main__":
    main()
