"""The command line."""

from proofmint.pipeline.cli.commands import main

__all__ = ["main"]
