#!/usr/bin/env python3
"""Turns the page's sources and d3 into two C strings: what goes before its data, and what after.
usage: embed.py HEADER D3_FOLDER SOURCE..."""
import graphlib
import html
import json
import re
import sys
from pathlib import Path

IMPORT = re.compile(r'^import (\{[^}]*\}) from "\./(\w+)\.js";$', re.M)
EXPORT = re.compile(r"^export ((?:async )?(?:function|class|const) (\w+))", re.M)


def read(path: Path) -> str:
    return path.read_text(encoding="utf-8")


def bundle(modules: dict[str, str]) -> str:
    """One script, since the modules of a lone file have no addresses to import each other by."""
    uses = {name: [used for _, used in IMPORT.findall(text)] for name, text in modules.items()}
    parts = []
    for name in graphlib.TopologicalSorter(uses).static_order():
        exports = ", ".join(found for _, found in EXPORT.findall(modules[name]))
        body = EXPORT.sub(r"\1", IMPORT.sub(r"const \1 = module_\2;", modules[name]))
        parts.append(f"const module_{name} = (() => {{\n{body}return {{{exports}}};\n}})();\n")
    return '"use strict";\n' + "".join(parts)


def licence(package: Path) -> str:
    """From where npm keeps it, or else Debian."""
    places = [package / "LICENSE", package.parents[1] / "doc" / f"node-{package.name}/copyright"]
    return next((read(place) for place in places if place.exists()), "")


def licences(d3: Path) -> str:
    """Those of d3 and of the packages that it is made of."""
    if not licence(d3):
        sys.exit(f"{d3}: its licence is not installed, so it cannot be embedded")
    parts = json.loads(read(d3 / "package.json"))["dependencies"]
    texts = {name: licence(d3.parent / name) for name in [d3.name, *parts, "internmap"]}
    return "\n".join(f"== {name} ==\n\n{text}" for name, text in texts.items() if text)


def script(text: str) -> str:
    if re.search(r"</script|<!--", text, re.I):
        sys.exit("a script holds markup that would end its element")
    return f"<script>\n{text}\n</script>\n"


def c_string(name: str, text: str) -> str:
    plain = "".join(chr(byte) if 32 <= byte < 127 and byte not in b'"\\?' else f"\\{byte:03o}"
                    for byte in text.encode())
    return f'static const char {name}[] = "{plain}";\n'


def main() -> None:
    header, d3, *sources = map(Path, sys.argv[1:])

    def ending_in(suffix: str) -> dict[str, str]:
        return {source.stem: read(source) for source in sources if source.suffix == suffix}

    markup = ending_in(".html")["page"].replace("@STYLE@", "".join(ending_in(".css").values()))
    markup = markup.replace("@LICENCES@", html.escape(licences(d3)))
    scripts = script(read(d3 / "dist/d3.min.js")) + script(bundle(ending_in(".js")))
    header.write_text(c_string("page_markup", markup) + c_string("page_scripts", scripts))


if __name__ == "__main__":
    main()
