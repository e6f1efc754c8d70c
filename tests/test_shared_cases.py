import shlex
import subprocess
import sys

import pytest


@pytest.mark.parametrize(
    "arguments",
    [
        "corners invalid faults",
        "exports",
        "exports --require lean",
        "month_end",
        "month_end --require lean",
        "dmn --only lending --hard 1",
        "cases reports --require lean --hard 1",
        "language --require lean --hard 0.8",
        "large --only fr_payslip --require lean --hard 0.8",
        "sources --only book_invoice --require lean --hard 1",
        "sources --only py_credit_note --hard 1",
        "sources --only py_reads_the_world",
        "loops --only waterfall --require lean --hard 1",
        "loops --only vat_groups --require lean --hard 1",
    ],
)
def test_the_shared_cases_come_out_right(shared, arguments):
    verify = shlex.join([sys.executable, "-m", "proofmint"])
    command = [sys.executable, shared / "acceptance", "--verify", verify, "--timeout", "180", *arguments.split()]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
