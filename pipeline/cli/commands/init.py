"""`verify init`."""

import os
from pathlib import Path
from typing import Annotated

import typer

from proofmint.pipeline.cli.flags import wrong_usage
from proofmint.pipeline.cli.terminal import harmless
from proofmint.pipeline.files import write_whole


def command(path: Annotated[Path, typer.Argument(metavar="[FILE]")] = Path("claim.yaml")) -> None:
    """Write a starter claim file."""
    if os.path.lexists(path):
        raise wrong_usage(f"{path} exists already; name another file")
    write_whole(path, Path(__file__).with_name("starter.yaml").read_text(encoding="utf-8"))
    typer.echo(harmless(f"Wrote {path}. Check it with: verify {path}"))
