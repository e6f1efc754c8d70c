import os
import pwd
import shutil
import subprocess
import tempfile
import uuid
from pathlib import Path

import pytest
from sqlalchemy import NullPool, create_engine, text

from proofmint.pipeline.ledger import Ledger
from proofmint.pipeline.ledger.address import database_url


class Postgres:
    """A server of our own, on a Unix socket in a temporary folder."""

    def __init__(self, programs, folder):
        self.programs, self.folder, self.as_user = programs, folder, {}
        if os.geteuid() == 0:  # it refuses to run as root
            nobody = pwd.getpwnam("nobody")
            os.chown(folder, nobody.pw_uid, nobody.pw_gid)
            self.as_user = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
        self.run("initdb", "--auth=trust", "--username=tester", "--encoding=UTF8", "--no-locale", "--no-sync")

    def run(self, program, *arguments):
        command = [self.programs / program, "-D", self.folder / "data", *arguments]
        subprocess.run(command, cwd=self.folder, check=True, stdout=subprocess.DEVNULL, timeout=120, **self.as_user)

    def start(self):
        # A ledger must flush even where the server's default is not to.
        options = f"-c listen_addresses= -k {self.folder} -c synchronous_commit=off"
        self.run("pg_ctl", "start", "--wait", "--log", self.folder / "log", "-o", options)

    def crash(self):
        self.run("pg_ctl", "stop", "--wait", "--mode=immediate")

    def new_database(self):
        name, address = f"d{uuid.uuid4().hex}", f"postgresql://tester@/{{}}?host={self.folder}"
        run_sql(address.format("postgres"), f"CREATE DATABASE {name}")
        return address.format(name)


def run_sql(address, *statements):
    engine = create_engine(database_url(address), isolation_level="AUTOCOMMIT", poolclass=NullPool)
    with engine.connect() as connection:
        for statement in statements:
            connection.execute(text(statement))


@pytest.fixture(scope="session")
def postgres():
    found = [shutil.which("initdb"), *sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), reverse=True)]
    if not any(found):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("PostgreSQL is not installed")
    with tempfile.TemporaryDirectory(prefix="pg") as folder:  # a socket's path must be short
        server = Postgres(Path(next(filter(None, found))).resolve().parent, Path(folder))
        server.start()
        yield server
        server.crash()


@pytest.fixture(params=["sqlite", "postgres"])
def address(request, tmp_path):
    if request.param == "sqlite":
        return str(tmp_path / "ledger.db")
    return request.getfixturevalue("postgres").new_database()


@pytest.fixture
def ledger(address):
    with Ledger(address, create=True) as opened:
        yield opened


@pytest.fixture
def sql(address):
    return lambda *statements: run_sql(address, *statements)


@pytest.fixture
def tamper(address, sql):
    """As the database's owner can."""
    if address.startswith("postgresql"):
        return lambda *statements: sql("SET session_replication_role = replica", *statements)
    tables = ("entries", "labels", "checkpoints")
    drops = [f"DROP TRIGGER IF EXISTS proofmint_{t}_{change}" for t in tables for change in ("update", "delete")]
    return lambda *statements: sql(*drops, *statements)
