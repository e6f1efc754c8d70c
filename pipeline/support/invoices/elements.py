"""Turns the bytes of an invoice into elements that know their lines, and reads their values. This module is trusted.

Invariants:
- No entity is expanded and nothing outside the bytes is read, as a document type is refused before its content.
- The size, the depth and the number of elements are limited.
- An element that is looked for once and is there twice, or is in another namespace, is a fault. None is chosen.
"""

import re
import sys
from dataclasses import dataclass, field
from xml.parsers import expat

from proofmint.claims.core import limits
from proofmint.claims.core.errors import Code
from proofmint.claims.core.source import quoted

MOST_BYTES, MOST_ELEMENTS, DEEPEST = 32 * 2**20, 500_000, 64
_NAMESPACE_CHARACTERS = 200  # The parser repeats a namespace in every name that is in it.
_SPACE = " \t\r\n"


class BadInvoice(Exception):
    """The file cannot be read as an invoice. `line` is None for a fault of the whole file."""

    def __init__(self, code: Code, message: str, line: int | None = None) -> None:
        super().__init__(code, message, line)
        self.code, self.message, self.line = code, message, line


@dataclass(eq=False, slots=True)
class Tag:
    """An element of the document."""

    namespace: str
    name: str
    attributes: dict[str, str]
    line: int
    children: list["Tag"] = field(default_factory=list)
    pieces: list[str] = field(default_factory=list)

    def fault(self, message: str, code: Code = "bad-value") -> BadInvoice:
        """Return a fault at this element, whose name the message follows."""
        return BadInvoice(code, f"{quoted(self.name)} {message}", self.line)

    @property
    def text(self) -> str:
        """Return the value as XML defines it: without comments, and with what CDATA holds. Raise BadInvoice."""
        if self.children:
            raise self.fault(f"holds the element {quoted(self.children[0].name)}, and must hold only its value")
        if len(text := "".join(self.pieces).strip(_SPACE)) > limits.TEXT_CHARACTERS:
            raise self.fault(f"may have at most {limits.TEXT_CHARACTERS:,} characters", "limit")
        return text


@dataclass(frozen=True)
class Vocabulary:
    """Finds elements by paths like `cac:Party/cbc:ID`, whatever prefixes the document itself uses."""

    namespaces: dict[str, str]

    def all(self, parent: Tag, path: str) -> list[Tag]:
        """Return every element at the path. Raise BadInvoice if one of its name is in another namespace."""
        found = [parent]
        for step in path.split("/"):
            prefix, _, name = step.partition(":")
            found = [child for one in found for child in one.children if child.name == name]
            for one in found:
                if one.namespace != self.namespaces[prefix]:
                    raise one.fault(f"is not in its namespace, {self.namespaces[prefix]}; correct its prefix", "schema")
        return found

    def optional(self, parent: Tag, path: str) -> Tag | None:
        """Return the element at the path, if there is one. Raise BadInvoice if any step of the path is there twice."""
        for step in path.split("/"):
            if (found := at_most_one(self.all(parent, step))) is None:
                return None
            parent = found
        return parent

    def one(self, parent: Tag, path: str, rule: str) -> Tag:
        """Return the element at the path, which `rule` of the standard asks for. Raise BadInvoice."""
        if (found := self.optional(parent, path)) is None:
            raise missing(parent, path, rule)
        return found

    def text(self, parent: Tag, path: str) -> str | None:
        """Return the text at the path, or None if there is none. Raise BadInvoice."""
        return (found.text or None) if (found := self.optional(parent, path)) else None


def at_most_one(found: list[Tag]) -> Tag | None:
    """Return the only element, if there is one. Raise BadInvoice for several."""
    if found[1:]:
        raise found[1].fault(f"is there twice, first on line {found[0].line}, so either could count", "schema")
    return found[0] if found else None


def missing(parent: Tag, path: str, rule: str) -> BadInvoice:
    """Return the fault that there is no element at the path."""
    return parent.fault(f"has no `{re.sub('[a-z]+:', '', path)}`, which {rule} asks for", "missing-input")


def read_tags(content: bytes) -> Tag:
    """Return the root of a document, which is in the encoding that it declares. Raise BadInvoice."""
    if len(content) > MOST_BYTES:
        raise BadInvoice("limit", f"an invoice may have at most {MOST_BYTES // 2**20} MiB")
    parser, path, count = expat.ParserCreate(namespace_separator=" "), [Tag("", "", {}, 0)], 0

    def start(name: str, attributes: dict[str, str]) -> None:
        nonlocal count
        if (count := count + 1 + len(attributes)) > MOST_ELEMENTS or len(path) > DEEPEST:
            most = f"{MOST_ELEMENTS:,} elements and attributes, nested at most {DEEPEST} deep"
            raise BadInvoice("limit", f"an invoice may have at most {most}", parser.CurrentLineNumber)
        namespace, _, local = name.rpartition(" ")
        path[-1].children.append(tag := Tag(sys.intern(namespace), local, attributes, parser.CurrentLineNumber))
        path.append(tag)

    def text(piece: str) -> None:
        if not path[-1].children:
            path[-1].pieces.append(piece)

    def declare(_: str | None, namespace: str | None) -> None:
        if len(namespace or "") > _NAMESPACE_CHARACTERS:
            message = f"a namespace may have at most {_NAMESPACE_CHARACTERS} characters"
            raise BadInvoice("limit", message, parser.CurrentLineNumber)

    def refuse_doctype(*_: object) -> None:
        message = "an invoice may not declare a document type or entities; remove <!DOCTYPE>"
        raise BadInvoice("syntax", message, parser.CurrentLineNumber)

    parser.buffer_text, parser.StartNamespaceDeclHandler = True, declare
    parser.StartElementHandler, parser.EndElementHandler = start, lambda _: path.pop()
    parser.CharacterDataHandler, parser.StartDoctypeDeclHandler = text, refuse_doctype
    try:
        parser.Parse(content, True)
    except expat.ExpatError as error:
        cause = _cause(content, error, parser.ErrorByteIndex)
        raise BadInvoice("syntax", f"this is not well-formed XML: {cause}", error.lineno) from None
    except (LookupError, ValueError):
        raise BadInvoice("syntax", "the encoding that the file declares is not read; save it as UTF-8", 1) from None
    finally:
        # These would keep the tree in a cycle.
        parser.StartElementHandler = parser.StartDoctypeDeclHandler = parser.StartNamespaceDeclHandler = None
    return path[0].children[0]


def _cause(content: bytes, error: expat.ExpatError, at: int) -> str:
    """Return what the parser stopped at, in plainer words where its own would mislead."""
    said, errors = expat.ErrorString(error.code), expat.errors
    if said in (errors.XML_ERROR_NO_ELEMENTS, errors.XML_ERROR_UNCLOSED_TOKEN, errors.XML_ERROR_PARTIAL_CHAR):
        return "it ends too early, so it may have been cut off"
    if said == errors.XML_ERROR_MISPLACED_XML_PI:
        return "something stands before `<?xml`, which must open the file"
    if said == errors.XML_ERROR_JUNK_AFTER_DOC_ELEMENT:
        return "more follows the end of the document; give each invoice its own file"
    if said == errors.XML_ERROR_INCORRECT_ENCODING or (
        said == errors.XML_ERROR_INVALID_TOKEN and content[at : at + 4].decode(errors="replace").startswith("\ufffd")
    ):
        return "it is not in the encoding that it declares, which is UTF-8 if it names none"
    return f"{said.removeprefix('not well-formed (').removesuffix(')')} in column {error.offset + 1}"
