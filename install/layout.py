#!/usr/bin/env python3
"""Links hookd twice, the second time with what the commonest events use side by side. build.sh gives it to rustc.

Most of what such an event costs is the kernel mapping the program in, 64 KiB at a time, so scattered code is slow code.
The list is made from the first link's own program, so it is never out of date. Needs Linux, lld, git and valgrind.
"""

import bisect
import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

# A line of lld's map: address, load address, size, alignment, file:(section)
PLACED = re.compile(r"\s*(\w+) +\w+ +(\w+) +\d+ +(\S.*):\((\.(?:text|rodata)[^)]*)\)$")
# A line of valgrind's trace: an instruction or a load, and its address.
TOUCHED = re.compile(rb"^(?:I | L) (\w+),", re.MULTILINE)
READ_ONLY = 'cd . && git log -5 | grep -n "a b" 2>/dev/null; ls -la'
MAY_WRITE = "git status --short && npm test | tail -20"

Payload = dict[str, object]


@dataclass(frozen=True)
class Section:
    """A piece of code or of constant data, and what names it in a linker script."""

    address: int
    size: int
    pattern: str
    is_code: bool


def read_map(path: Path) -> list[Section]:
    sections = []
    for placed in filter(None, map(PLACED.match, path.read_text().splitlines())):
        address, size, file, name = placed.groups()
        # The linker has merged these from many files.
        if file == "<internal>":
            continue
        if member := re.search(r"(lib[a-z_]+)[\d.-]*\.a\((.+)\)$", file):
            pattern = f"*{member[1]}*.a:{member[2]}({name})"
        elif name in (".text", ".rodata"):
            pattern = f"*{Path(file).name}({name})"
        else:
            pattern = f'*("{name}")'
        if int(size, 16) > 0:
            sections.append(Section(int(address, 16), int(size, 16), pattern, name.startswith(".text")))
    return sorted(sections, key=lambda section: section.address)


def events(project: Path) -> Iterator[Payload]:
    """The commonest first."""
    file = str(project / "a.json")

    def around(tool: str, **given: str) -> list[Payload]:
        call = {"tool_name": tool, "tool_input": given, "tool_use_id": "t"}
        return [{"hook_event_name": "PreToolUse", **call}, {"hook_event_name": "PostToolUse", **call}]

    yield from around("Read", file_path=file)
    yield from around("Bash", command=READ_ONLY)
    before, after = around("Bash", command=MAY_WRITE)
    # A call that was denied comes again.
    yield from [before, before, after]
    yield {"hook_event_name": "Stop"}
    yield {"hook_event_name": "UserPromptSubmit", "prompt": "Go on."}
    yield from around("Edit", file_path=file, old_string="1", new_string="2")


def run(project: Path, command: list[str], fields: Payload | None = None) -> None:
    payload = json.dumps({"session_id": "s", "transcript_path": "t", "cwd": str(project), **(fields or {})})
    env = {"HOME": str(project.parent), "PATH": os.environ["PATH"]}
    subprocess.run(command, input=payload, text=True, cwd=project, env=env, check=True, stdout=subprocess.DEVNULL)


def used_sections(hookd: str, sections: list[Section], home: Path) -> list[Section]:
    """In the order of the events that first use them."""
    project = home / "project"
    project.mkdir()
    (project / "a.json").write_text("[1]")
    (project / ".env").write_text("PORT=80\n")
    dispatch = [hookd, "run", "--via", "local"]
    run(project, ["git", "init", "-q"])
    run(project, [hookd, "init", "--no-selftest"])
    run(project, dispatch, {"hook_event_name": "UserPromptSubmit", "prompt": "Go."})

    trace = home / "trace"
    valgrind = ["valgrind", "-q", "--tool=lackey", "--trace-mem=yes", f"--log-file={trace}"]
    starts = [section.address for section in sections]
    used: dict[Section, None] = {}
    for fields in events(project):
        run(project, [*valgrind, *dispatch], fields)
        for address in sorted(int(text, 16) for text in set(TOUCHED.findall(trace.read_bytes()))):
            section = sections[bisect.bisect(starts, address) - 1]
            if section.address <= address < section.address + section.size:
                used.setdefault(section)
    return list(used)


def linker_script(used: list[Section]) -> str:
    code = "\n".join(section.pattern for section in used if section.is_code)
    data = "\n".join(section.pattern for section in used if not section.is_code)
    return (
        f"SECTIONS {{ .rodata.hot : {{\n{data}\n}} }} INSERT BEFORE .rodata;\n"
        f"SECTIONS {{ .text.hot : {{\n{code}\n}} }} INSERT BEFORE .text;\n"
    )


def main() -> None:
    link = ["cc", *sys.argv[1:]]
    hookd = Path(link[link.index("-o") + 1]).resolve()
    with tempfile.TemporaryDirectory() as folder:
        link_map = Path(folder, "map")
        subprocess.run([*link, f"-Wl,-Map={link_map}"], check=True)
        used = used_sections(str(hookd), read_map(link_map), Path(folder))
        if not used:
            sys.exit("error: the linker's map cannot be read: with a linker other than lld, set HOOKD_NO_LAYOUT=1")
        script = Path(folder, "layout.ld")
        script.write_text(linker_script(used))
        subprocess.run([*link, "-T", str(script)], check=True)


if __name__ == "__main__":
    main()
