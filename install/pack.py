#!/usr/bin/env python3
"""Packs built hookd programs into a release's files: archives, wheels, npm packages, installers and checksums.

It compiles nothing and needs only Python 3.11. The same programs always give the same bytes.
"""

import argparse
import base64
import gzip
import hashlib
import io
import json
import platform
import re
import sys
import tarfile
import tomllib
import zipfile
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CRATE = tomllib.loads((ROOT / "Cargo.toml").read_text(encoding="utf-8"))["package"]
NAME: str = CRATE["name"]
VERSION: str = CRATE["version"]
README = f"# hookd\n\n{CRATE['description']}.\n\nRun `hookd init` in your repository, or `hookd demo` first.\n".encode()
# 1980, the earliest time that a zip file can hold.
EPOCH = 315532800


@dataclass(frozen=True)
class Platform:
    """One build, by the names that npm and pip give to the machines that it runs on."""

    os: str
    cpus: list[str]
    tags: list[str]

    @property
    def program(self) -> str:
        return "hookd.exe" if self.os == "win32" else "hookd"


# The Linux program is static, so one wheel serves glibc and musl. Windows on Arm runs the x64 program.
PLATFORMS = {
    "linux-x64": Platform("linux", ["x64"], ["manylinux_2_17_x86_64", "musllinux_1_1_x86_64"]),
    "linux-arm64": Platform("linux", ["arm64"], ["manylinux_2_17_aarch64", "musllinux_1_1_aarch64"]),
    "darwin-x64": Platform("darwin", ["x64"], ["macosx_10_12_x86_64"]),
    "darwin-arm64": Platform("darwin", ["arm64"], ["macosx_11_0_arm64"]),
    "windows-x64": Platform("win32", ["x64", "arm64"], ["win_amd64", "win_arm64"]),
}


@dataclass(frozen=True)
class Member:
    """A file in an archive."""

    name: str
    data: bytes
    mode: int = 0o644


def source(name: str) -> bytes:
    """A text file of the clone, whatever line endings git gave it."""
    return (ROOT / name).read_text(encoding="utf-8").encode()


def tarball(members: list[Member]) -> bytes:
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for member in members:
            info = tarfile.TarInfo(member.name)
            info.size, info.mode, info.mtime = len(member.data), member.mode, EPOCH
            archive.addfile(info, io.BytesIO(member.data))
    return gzip.compress(buffer.getvalue(), compresslevel=6, mtime=0)


def zipped(members: list[Member]) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for member in members:
            info = zipfile.ZipInfo(member.name)
            info.create_system, info.external_attr = 3, (0o100000 | member.mode) << 16
            archive.writestr(info, member.data, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def plain_archive(name: str, program: bytes) -> tuple[str, bytes]:
    target = PLATFORMS[name]
    members = [Member(target.program, program, 0o755), Member("LICENSE", source("LICENSE"))]
    if target.os == "win32":
        return f"hookd-{name}.zip", zipped(members)
    return f"hookd-{name}.tar.gz", tarball(members)


def wheel(name: str, program: bytes) -> tuple[str, bytes]:
    """The program is the wheel's script, so pip puts it on PATH as it is, with no Python in front."""
    target, stem = PLATFORMS[name], f"{NAME.replace('-', '_')}-{VERSION}"
    metadata = (
        f"Metadata-Version: 2.4\nName: {NAME}\nVersion: {VERSION}\nSummary: {CRATE['description']}\n"
        f"License-Expression: {CRATE['license']}\nLicense-File: LICENSE\nDescription-Content-Type: text/markdown\n\n"
    )
    header = "Wheel-Version: 1.0\nGenerator: hookd\nRoot-Is-Purelib: false\n"
    header += "".join(f"Tag: py3-none-{tag}\n" for tag in target.tags)
    members = [
        Member(f"{stem}.data/scripts/{target.program}", program, 0o755),
        Member(f"{stem}.dist-info/METADATA", metadata.encode() + README),
        Member(f"{stem}.dist-info/WHEEL", header.encode()),
        Member(f"{stem}.dist-info/licenses/LICENSE", source("LICENSE")),
    ]
    record = f"{stem}.dist-info/RECORD"
    lines = "".join(map(record_line, members)) + f"{record},,\n"
    return f"{stem}-py3-none-{'.'.join(target.tags)}.whl", zipped([*members, Member(record, lines.encode())])


def record_line(member: Member) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(member.data).digest()).rstrip(b"=").decode()
    return f"{member.name},sha256={digest},{len(member.data)}\n"


def npm_package(name: str, fields: dict[str, object], members: list[Member], repository: str) -> tuple[str, bytes]:
    manifest = {"name": name, "version": VERSION, "description": CRATE["description"], "license": CRATE["license"]}
    if repository:
        manifest["repository"] = {"type": "git", "url": f"git+{repository}.git"}
    common = [
        Member("package/package.json", json.dumps(manifest | fields, indent=2).encode()),
        Member("package/LICENSE", source("LICENSE")),
    ]
    return f"{name}-{VERSION}.tgz", tarball(common + members)


def npm_packages(programs: dict[str, bytes], repository: str) -> list[tuple[str, bytes]]:
    """One package for each program, and one that picks among them. None has an install script."""
    packages = []
    for name, program in programs.items():
        target = PLATFORMS[name]
        fields: dict[str, object] = {"os": [target.os], "cpu": target.cpus, "preferUnplugged": True}
        members = [Member(f"package/bin/{target.program}", program, 0o755)]
        packages.append(npm_package(f"{NAME}-{name}", fields, members, repository))
    fields = {"bin": {"hookd": "hookd.cjs"}, "optionalDependencies": {f"{NAME}-{name}": VERSION for name in programs}}
    members = [
        Member("package/hookd.cjs", source("install/npm/hookd.cjs"), 0o755),
        Member("package/README.md", README),
    ]
    return [*packages, npm_package(NAME, fields, members, repository)]


def installer(name: str, repository: str) -> tuple[str, bytes]:
    """An installer, with the address of its release in place of the empty default."""
    address = f"{repository}/releases/download/v{VERSION}" if repository else ""
    script, count = re.subn(rb"''(?=,? # A release's own copy)", f"'{address}'".encode(), source(f"install/{name}"))
    if count != 1:
        sys.exit(f"error: install/{name} has lost the line that takes a release's address")
    return name, script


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
    parser.add_argument("--out", type=Path, default=ROOT / "target/packages", help="the folder to write to")
    parser.add_argument("--repository", type=web_address, default="", help="the release's repository on GitHub")
    arguments = parser.parse_args()
    programs = dict(arguments.programs)
    if len(programs) < len(arguments.programs):
        parser.error("two programs are for one platform: name each as PLATFORM=PROGRAM")

    files = [pack(name, program) for name, program in programs.items() for pack in (plain_archive, wheel)]
    files += npm_packages(programs, arguments.repository)
    files += [installer(name, arguments.repository) for name in ("install.sh", "install.ps1")]
    files.append(("hookd.schema.json", source("install/hookd.schema.json")))
    sums = "".join(f"{hashlib.sha256(data).hexdigest()}  {name}\n" for name, data in files)
    files.append(("SHA256SUMS", sums.encode()))
    arguments.out.mkdir(parents=True, exist_ok=True)
    for name, data in files:
        (arguments.out / name).write_bytes(data)
        print(arguments.out / name)


if __name__ == "__main__":
    main()
