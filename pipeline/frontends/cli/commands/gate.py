"""`verify gate`."""

from typing import Annotated

import typer

from proofmint.pipeline.engine.checkers import DEFAULT_TIMEOUT
from proofmint.pipeline.features.gate.gate import Gate
from proofmint.pipeline.features.gate.request import read_request
from proofmint.pipeline.frontends.api.outputs import Outputs
from proofmint.pipeline.frontends.cli.flags import AsOneObject, CertPath, KeyPath, LedgerAddress, Timeout, wrong_usage
from proofmint.pipeline.frontends.cli.gate_flags import OwnKey, PolicyPath, given_token, identity, refusals, show
from proofmint.pipeline.records.output_kinds import CERTIFICATE
from proofmint.pipeline.support.output_files import OutputFile, clear_all
from proofmint.pipeline.support.settings import chosen_ledger


def command(
    policy: PolicyPath,
    facts: Annotated[
        str | None, typer.Option(metavar="REQUEST", help="The facts and claimed values in JSON, or an e-invoice.")
    ] = None,
    decision_id: Annotated[str | None, typer.Option("--id", metavar="ID", help="Ask after an earlier request.")] = None,
    own_key: OwnKey = None,
    key: KeyPath = None,
    ledger: LedgerAddress = None,
    cert: CertPath = None,
    idempotency_key: Annotated[
        str | None, typer.Option(metavar="TEXT", help="With the same text, a retry makes no second request.")
    ] = None,
    as_json: AsOneObject = False,
    timeout: Timeout = DEFAULT_TIMEOUT,
) -> None:
    """Allow, deny or hold a request under a policy. The exit status is 0, 1 or 3."""
    if (facts is None) == (decision_id is None):
        raise wrong_usage("give either --facts REQUEST.json for a new request, or --id for an earlier one")
    Outputs(cert=cert)  # a wrong name shows before anything is decided
    output = (
        None if cert is None else OutputFile(cert, CERTIFICATE, [policy, facts, key, own_key, chosen_ledger(ledger)])
    )
    clear_all(output)
    create = facts is not None and (own_key is not None or not given_token())  # A token comes from a ledger.
    with refusals(as_json), Gate(policy, key=key, ledger=ledger, timeout=timeout, create=create) as gate:
        if facts is None:
            decision = gate.decision(str(decision_id))
        else:
            decision = gate.decide(read_request(facts), by=identity(gate, own_key), idempotency_key=idempotency_key)
        show(gate, decision, as_json, output)
    raise typer.Exit(decision.exit_code)
