"""Installs conda-forge packages: install_conda.py PREFIX CACHE SPEC..."""

import asyncio
import os
import sys
from pathlib import Path

from rattler import Gateway, VirtualPackage, install, solve


async def main(prefix: Path, cache: Path, specs: list[str]) -> None:
    records = await solve(
        ["conda-forge"],
        specs,
        gateway=Gateway(cache_dir=cache / "index"),
        virtual_packages=VirtualPackage.detect(),
    )
    for record in records:
        megabytes = (record.size or 0) / 1e6
        print(f"  {record.name.normalized} {record.version} ({megabytes:.0f} MB)")
    await install(records, prefix, cache_dir=cache / "packages")


if __name__ == "__main__":
    asyncio.run(main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:]))
    # rattler's threads can crash the interpreter while it shuts down.
    sys.stdout.flush()
    os._exit(0)
