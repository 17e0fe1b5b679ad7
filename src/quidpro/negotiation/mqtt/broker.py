"""Sets up and runs Mosquitto, with a password for each participant and topics that only it may use."""

import datetime
import getpass
import ipaddress
import os
import secrets
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Self

from quidpro.errors import BrokerError, InputError
from quidpro.negotiation import background
from quidpro.negotiation.lifetime import die_with_parent
from quidpro.negotiation.mqtt.join import HOST, Join, checked_name, is_loopback, read_join, write_secret
from quidpro.negotiation.mqtt.messages import MOST_PROFILE_BYTES

_PLACES = ("/usr/sbin", "/usr/local/sbin", "/opt/homebrew/sbin", r"C:\Program Files\mosquitto")
_CONFIGURATION = """\
# Written by `quidpro broker`, which replaces it each time.
user {user}
listener {port} {bind}
{tls}allow_anonymous false
password_file {folder}/passwords
acl_file {folder}/acl
persistence false
# Without this, each reply waits 40 ms for an acknowledgement of the last.
set_tcp_nodelay true
max_packet_size {largest}
max_queued_messages 10000
log_dest stderr
"""


def find_program(name: str) -> str | None:
    return shutil.which(name, path=os.pathsep.join([os.environ.get("PATH", os.defpath), *_PLACES]))


class Broker:
    """Writes the configuration and a join file per participant in `folder`. Mosquitto runs while it is entered.

    It listens on `bind`, and participants reach it at `address`. TLS is on if `bind` is not loopback, or on request.
    Passwords and the certificate are kept from an earlier run in the folder, so that join files stay valid.
    """

    def __init__(
        self,
        folder: str | os.PathLike[str],
        agents: Iterable[str] | str,
        port: int = 1883,
        bind: str = "127.0.0.1",
        address: str | None = None,
        tls: bool = False,
    ) -> None:
        self.agents = tuple(map(checked_name, agents.split(",") if isinstance(agents, str) else agents))
        names = [name.lower() for name in (HOST, *self.agents)]
        if not self.agents or len(set(names)) < len(names):
            raise InputError(f"give the agents distinct names, such as alice,bob; {HOST!r} is taken")
        self._programs = [find_program(name) or "" for name in ("mosquitto", "mosquitto_passwd")]
        if not all(self._programs):
            raise InputError(
                "Mosquitto is not installed; get it with `apt-get install mosquitto` on Debian or Ubuntu, "
                "`brew install mosquitto` on macOS, or from mosquitto.org"
            )
        self.bind = bind = _checked_bind(bind)
        self.address = address or (socket.getfqdn() if ipaddress.ip_address(bind).is_unspecified else bind)
        self.tls = tls or not is_loopback(bind)
        self.folder = Path(folder).expanduser().resolve()
        if not port and self.join_file().exists():  # so that those who wait for it find it again
            with suppress(InputError):
                port = _checked_port(bind, read_join(self.join_file()).port)
        self.port = _checked_port(bind, port)
        self._process: subprocess.Popen[bytes] | None = None
        if not str(self.folder).isprintable():
            raise InputError(f"{str(self.folder)!r}: a broker's folder can't have control characters in its path")
        try:
            self._write()
        except OSError as error:
            raise InputError(f"{self.folder}: can't be written: {error.strerror}") from None

    def join_file(self, name: str = HOST) -> Path:
        return self.folder / f"{name}.toml"

    def _write(self) -> None:
        if not self.folder.exists():
            self.folder.mkdir(0o700, parents=True)
            (self.folder / ".gitignore").write_text("*\n")
        own = self.folder / "mosquitto"
        own.mkdir(0o700, exist_ok=True)
        earlier = {name: read_join(path) for name in (HOST, *self.agents) if (path := self.join_file(name)).exists()}
        for revoked in set(earlier[HOST].agents or ()) - set(self.agents) if HOST in earlier else ():
            self.join_file(checked_name(revoked)).unlink(missing_ok=True)  # or its password would come back with it
        certificate, joins = _certificate(own, self.address) if self.tls else None, []
        for name in (HOST, *self.agents):
            kept = (
                earlier[name].model_dump(include={"password", "patience"}, exclude_unset=True)
                if name in earlier
                else {}
            )
            terms = {"password": secrets.token_urlsafe(24), **kept, "agents": self.agents if name == HOST else None}
            joins.append(
                Join(name=name, address=self.address, port=self.port, tls=self.tls, certificate=certificate, **terms)
            )
            joins[-1].write(self.join_file(name))
        write_secret(own / "passwords", "".join(f"{join.name}:{join.password}\n" for join in joins))
        subprocess.run([self._programs[1], "-U", own / "passwords"], check=True, capture_output=True)  # hashes them
        rules = []
        for join in joins:
            subject, (reads, writes) = (
                ("+", ("outbox", "inbox")) if join.name == HOST else (join.name, ("inbox", "outbox"))
            )
            rules += [
                f"user {join.name}",
                f"topic read {join.topic(subject, reads)}",
                f"topic write {join.topic(subject, writes)}",
            ]
        write_secret(own / "acl", "\n".join(rules) + "\n")
        tls = f"certfile {own}/certificate.pem\nkeyfile {own}/key.pem\n" * self.tls
        terms = {"user": getpass.getuser(), "folder": own, "tls": tls, "largest": MOST_PROFILE_BYTES + 2**20}
        write_secret(own / "mosquitto.conf", _CONFIGURATION.format(port=self.port, bind=self.bind, **terms))

    def __enter__(self) -> Self:
        own = self.folder / "mosquitto"

        async def spawn() -> None:
            """On a thread that lasts, as the signal for a parent's death comes when the spawning thread ends."""
            command = [self._programs[0], "-c", str(own / "mosquitto.conf")]
            with (own / "log").open("wb") as log:
                self._process = subprocess.Popen(command, stdout=log, stderr=log, preexec_fn=_PRELUDE)

        background.wait_for(spawn())
        assert self._process is not None
        give_up = time.monotonic() + 20
        while b" running" not in (said := (own / "log").read_bytes()):
            if self._process.poll() is not None or time.monotonic() > give_up:
                self.__exit__()
                raise BrokerError(f"Mosquitto didn't start:\n{said.decode(errors='replace').strip()}")
            time.sleep(0.01)
        return self

    @property
    def pid(self) -> int:
        assert self._process is not None
        return self._process.pid

    def wait(self) -> None:
        """Until Mosquitto ends by itself, which is an error."""
        assert self._process is not None
        raise BrokerError(f"Mosquitto ended with code {self._process.wait()}; see {self.folder / 'mosquitto/log'}")

    def __exit__(self, *_: object) -> None:
        if self._process is not None:
            self._process.kill()  # it keeps nothing, and a gentler end would send every agent's will
            self._process.wait()


_PRELUDE = die_with_parent if sys.platform == "linux" else None


def _checked_bind(bind: str) -> str:
    try:
        return str(ipaddress.ip_address("127.0.0.1" if bind.lower() == "localhost" else bind))
    except ValueError:
        raise InputError(f"the broker listens on an IP address, such as 127.0.0.1 or 0.0.0.0, not {bind!r}") from None


def _checked_port(bind: str, port: int) -> int:
    """0 stands for any that is free. It is checked before any file is replaced, in case a broker is using them."""
    with socket.socket(socket.AF_INET6 if ":" in bind else socket.AF_INET) as probe:
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, os.name == "posix")
        try:
            probe.bind((bind, port))
        except (OSError, OverflowError) as error:
            cause = getattr(error, "strerror", error)
            raise InputError(f"can't listen on port {port} of {bind}: {cause}; choose another with `--port`") from None
        return probe.getsockname()[1]


def _certificate(folder: Path, address: str) -> str:
    """Self-signed, for the join files to trust alone. An earlier one is kept if it fits and has a month to go."""
    from cryptography import x509
    from cryptography.hazmat.primitives import hashes, serialization
    from cryptography.hazmat.primitives.asymmetric import ec

    try:
        name: x509.GeneralName = x509.IPAddress(ipaddress.ip_address(address))
    except ValueError:
        name = x509.DNSName(address.encode("idna").decode())
    names, path, now = (
        x509.SubjectAlternativeName([name]),
        folder / "certificate.pem",
        datetime.datetime.now(datetime.UTC),
    )
    if path.exists() and (folder / "key.pem").exists():
        earlier = x509.load_pem_x509_certificate(path.read_bytes())
        if names in [e.value for e in earlier.extensions] and (earlier.not_valid_after_utc - now).days > 30:
            return path.read_text()
    key = ec.generate_private_key(ec.SECP256R1())
    subject = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "quidpro broker")])
    valid = now - datetime.timedelta(days=1), now + datetime.timedelta(days=800)
    builder = x509.CertificateBuilder(subject, subject, key.public_key(), x509.random_serial_number(), *valid)
    certificate = builder.add_extension(names, critical=False).sign(key, hashes.SHA256())
    pem, plain = serialization.Encoding.PEM, serialization.NoEncryption()
    write_secret(folder / "key.pem", key.private_bytes(pem, serialization.PrivateFormat.PKCS8, plain).decode())
    write_secret(path, certificate.public_bytes(pem).decode())
    return path.read_text()
