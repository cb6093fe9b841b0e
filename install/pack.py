#!/usr/bin/env python3
"""Adds to a release's folder what maturin and cargo-dist do not make: npm packages, installers and checksums.

It compiles nothing, and needs Python 3.11 and npm.
"""

import argparse
import hashlib
import json
import platform
import re
import shutil
import subprocess
import sys
import tempfile
import tomllib
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CRATE = tomllib.loads((ROOT / "Cargo.toml").read_text(encoding="utf-8"))["package"]
NAME: str = CRATE["name"]
VERSION: str = CRATE["version"]
SUMS = "SHA256SUMS"


@dataclass(frozen=True)
class Platform:
    """One build, by the names that npm gives to the machines that it runs on."""

    os: str
    cpus: list[str]


# Windows on Arm runs the x64 program.
PLATFORMS = {
    "linux-x64": Platform("linux", ["x64"]),
    "linux-arm64": Platform("linux", ["arm64"]),
    "darwin-x64": Platform("darwin", ["x64"]),
    "darwin-arm64": Platform("darwin", ["arm64"]),
    "windows-x64": Platform("win32", ["x64", "arm64"]),
}


def source(name: str) -> bytes:
    """A text file of the clone, whatever line endings git gave it."""
    return (ROOT / name).read_text(encoding="utf-8").encode()


def pack_for_npm(fields: dict[str, object], programs: dict[str, bytes], out: Path, repository: str) -> None:
    manifest = {"version": VERSION, "description": CRATE["description"], "license": CRATE["license"]}
    if repository:
        manifest["repository"] = {"type": "git", "url": f"git+{repository}.git"}
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "package.json").write_text(json.dumps(fields | manifest, indent=2))
        for name in ("LICENSE", "README.md"):
            Path(folder, name).write_bytes(source(name))
        for name, program in programs.items():
            path = Path(folder, name)
            path.parent.mkdir(exist_ok=True)
            path.write_bytes(program)
            path.chmod(0o755)
        npm = shutil.which("npm") or sys.exit("error: `npm` is not on PATH: install Node.js")
        command = [npm, "pack", "--silent", "--offline", "--pack-destination", str(out.resolve())]
        subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)


def pack_npm_packages(programs: dict[str, bytes], out: Path, repository: str) -> None:
    """One package for each program, and one that picks among them. None has an install script."""
    fields: dict[str, object]
    for name, program in programs.items():
        target = PLATFORMS[name]
        fields = {"name": f"{NAME}-{name}", "os": [target.os], "cpu": target.cpus, "preferUnplugged": True}
        file = "bin/hookd.exe" if target.os == "win32" else "bin/hookd"
        pack_for_npm(fields, {file: program}, out, repository)
    builds = {f"{NAME}-{name}": VERSION for name in programs}
    fields = {"name": NAME, "bin": {"hookd": "hookd.cjs"}, "optionalDependencies": builds}
    pack_for_npm(fields, {"hookd.cjs": source("install/npm/hookd.cjs")}, out, repository)


def installer(name: str, repository: str) -> bytes:
    """An installer, with the address of its release in place of the empty default."""
    address = f"{repository}/releases/download/v{VERSION}" if repository else ""
    script, count = re.subn(rb"''(?=,? # A release's own copy)", f"'{address}'".encode(), source(f"install/{name}"))
    if count != 1:
        sys.exit(f"error: install/{name} has lost the line that takes a release's address")
    return script


def write_checksums(out: Path) -> None:
    files = sorted(path for path in out.iterdir() if path.is_file() and path.name != SUMS)
    lines = [f"{hashlib.sha256(path.read_bytes()).hexdigest()}  {path.name}\n" for path in files]
    (out / SUMS).write_bytes("".join(lines).encode())


def this_machine() -> str:
    cpu = platform.machine().lower()
    cpu = {"x86_64": "x64", "amd64": "x64", "aarch64": "arm64"}.get(cpu, cpu)
    return "windows-x64" if platform.system() == "Windows" else f"{platform.system().lower()}-{cpu}"


def built_program(argument: str) -> tuple[str, bytes]:
    name, path = (this_machine(), argument) if Path(argument).is_file() else argument.partition("=")[::2]
    if not path:
        raise argparse.ArgumentTypeError(f"there is no file `{argument}`: install/build.sh builds one")
    if name not in PLATFORMS:
        raise argparse.ArgumentTypeError(f"`{name}` is not one of {', '.join(PLATFORMS)}")
    try:
        return name, Path(path).read_bytes()
    except OSError as error:
        raise argparse.ArgumentTypeError(f"cannot read `{path}`: {error.strerror}") from error


def web_address(argument: str) -> str:
    if not re.fullmatch(r"(https?://[\w./:-]+)?", argument, re.ASCII):
        raise argparse.ArgumentTypeError(f"`{argument}` is not a plain web address")
    return argument.rstrip("/")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "programs",
        metavar="[PLATFORM=]PROGRAM",
        nargs="+",
        type=built_program,
        help=f"a built hookd, for this machine unless it is one of {', '.join(PLATFORMS)}",
    )
    parser.add_argument("--out", type=Path, default=ROOT / "target/packages", help="the release's folder")
    parser.add_argument("--repository", type=web_address, default="", help="the release's repository on GitHub")
    arguments = parser.parse_args()
    programs = dict(arguments.programs)
    if len(programs) < len(arguments.programs):
        parser.error("two programs are for one platform: name each as PLATFORM=PROGRAM")

    out: Path = arguments.out
    out.mkdir(parents=True, exist_ok=True)
    pack_npm_packages(programs, out, arguments.repository)
    for name in ("install.sh", "install.ps1"):
        (out / name).write_bytes(installer(name, arguments.repository))
    (out / "hookd.schema.json").write_bytes(source("install/hookd.schema.json"))
    write_checksums(out)
    for path in sorted(out.iterdir()):
        print(path)


if __name__ == "__main__":
    main()
