#!/usr/bin/env python3
"""Turns the HTML page's sources into C strings. usage: embed.py HEADER SOURCE..."""
import sys
from pathlib import Path


def string_name(source: Path) -> str:
    return {".css": "style", ".js": "script"}.get(source.suffix, source.stem)


def literal(line: bytes) -> str:
    plain = [chr(byte) if 32 <= byte < 127 and byte not in b'"\\?' else f"\\{byte:03o}"
             for byte in line]
    return f'"{"".join(plain)}"\n'


def main() -> None:
    strings: dict[str, bytes] = {}
    for source in map(Path, sys.argv[2:]):
        name = string_name(source)
        strings[name] = strings.get(name, b"") + source.read_bytes()
    Path(sys.argv[1]).write_text("".join(
        f"static const char page_{name}[] =\n{''.join(map(literal, text.splitlines(True)))};\n"
        for name, text in strings.items()))


if __name__ == "__main__":
    main()
