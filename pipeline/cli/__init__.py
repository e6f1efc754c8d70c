"""The command line."""

from proofmint.pipeline.cli.entry import main

__all__ = ["main"]
