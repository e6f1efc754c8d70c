"""The optional parts of an installation."""

from importlib.util import find_spec

from proofmint.claims.errors import CheckerUnavailable

_SERVER = ("fastapi", "uvicorn", "prometheus_client", "python_multipart")
EXTRAS = {  # what each is for, and its modules
    "server": ("verify serve", _SERVER),
    "mcp": ("verify mcp", ("mcp", *_SERVER)),
    "postgres": ("a ledger on PostgreSQL", ("psycopg",)),
    "sandbox": ("the tiers monty and wasm", ("pydantic_monty", "wasmtime", "componentize_py")),
    "cluster": ("--scheduler", ("distributed",)),
    "dojo": ("--dojo", ("lean_dojo",)),
}


def why_missing(extra: str) -> str | None:
    """With the mend; None if it is installed."""
    use, modules = EXTRAS[extra]
    return None if all(map(find_spec, modules)) else f'for {use}, run: pip install "proofmint[{extra}]"'


def demand(extra: str) -> None:
    """Raises CheckerUnavailable."""
    if why := why_missing(extra):
        raise CheckerUnavailable(f"the extra `{extra}` is not installed; {why}")
