"""The stated limits on what users write. docs/language.md lists them."""

FILE_BYTES = 16 * 2**20
PROGRAM_BYTES = 4 * 2**20  # of a Python file or a decision model
USED_FILES = 200
YAML_DEPTH = 64
YAML_NODES = 1_600_000  # with every alias written out
EXPRESSION_CHARACTERS = 100_000
EXPRESSION_DEPTH = 2_000
BRACKET_DEPTH = 100
DEFINITION_DEPTH = 2_000  # definitions that need one another in a chain
RULE_OPERATIONS = 100_000  # a function's count once for each combination of argument types
WRITTEN_DIGITS = 1_000
TEXT_CHARACTERS = 10_000
PLACES = 100
UNIT_EXPONENT = 100
EXPONENT = 100_000
EXP_ARGUMENT = 10_000  # in size; also the logarithm of a real power
VALUE_DIGITS = 300_000
LIST_ITEMS = 100_000
EVALUATION_STEPS = 2_000_000  # arithmetic on very long numbers counts as many steps
STEPS_FOR_A_LISTED_VALUE = 50  # A case may take so many more for each number, flag or text in its lists.
WRITTEN_OUT_VALUES = 1_000  # If the lists of a case hold more, they do not become terms.
PROVER_TERMS = 2_000_000  # the size of an obligation once its definitions and loops are written out
PATTERN_CHARACTERS = 1_000
GENERATED_OPERATIONS = 1_000_000  # in all that a rule reads from workbooks, programs and models
ATTACHED_FILES = 50  # workbooks, programs and models
WORKBOOK_BYTES = FILE_BYTES


def most_bytes(name: str) -> int:
    """Return the limit on the size of a file with this name."""
    return PROGRAM_BYTES if name.lower().endswith((".py", ".dmn")) else FILE_BYTES
