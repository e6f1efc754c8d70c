"""The user's settings: from the environment, or else from their own config file. Never from a claim file."""

import os
import tomllib
from pathlib import Path

import platformdirs

from proofmint.claims.errors import Code, Diagnostic, InvalidInput


def config_file() -> Path:
    return Path(os.environ.get("PROOFMINT_CONFIG") or platformdirs.user_config_path("proofmint") / "config.toml")


def setting(name: str) -> str | None:
    """`PROOFMINT_<NAME>`, or `name` in the config file. Raises InvalidInput."""
    if written := os.environ.get(f"PROOFMINT_{name.upper()}"):
        return written
    value = _stored().get(name)
    if isinstance(value, dict | list):
        raise _wrong("schema", f'`{name}` is one value; write {name} = "..."')
    return None if value is None else str(value).lower() if isinstance(value, bool) else str(value)


def switch(name: str) -> bool:
    """A setting that is on or off; off if absent. Raises InvalidInput."""
    written = (setting(name) or "false").lower()
    if written not in ("true", "1", "false", "0"):
        raise _wrong("bad-value", f"`{name}` (or PROOFMINT_{name.upper()}) is true or false")
    return written in ("true", "1")


def _stored() -> dict[str, object]:
    try:
        return tomllib.loads(config_file().read_text(encoding="utf-8-sig"), parse_float=str)
    except RuntimeError:  # the user has no home, and so no config file
        return {}
    except OSError as error:
        if isinstance(error, FileNotFoundError | NotADirectoryError) and not os.environ.get("PROOFMINT_CONFIG"):
            return {}
        raise _wrong("io", f"cannot read the config file: {error.strerror or error}") from None
    except UnicodeError:
        raise _wrong("syntax", "the config file is not UTF-8; save it as UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        raise _wrong("syntax", f"the config file is not TOML: {error}; put text values in quotes") from None


def _wrong(code: Code, message: str) -> InvalidInput:
    return InvalidInput([Diagnostic(code=code, message=f"{config_file()}: {message}", file=str(config_file()))])
