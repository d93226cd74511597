"""Does to a project what a person would with a printed fix."""

import json
import re

import tomllib
import yaml


def toml_text(table, path=()):
    """Tables get headers, as the tools expect of a file that they are to edit."""

    def value(item):
        if isinstance(item, dict):
            return "{ " + ", ".join(f"{json.dumps(k)} = {value(v)}" for k, v in item.items()) + " }"
        return f"[{', '.join(map(value, item))}]" if isinstance(item, list) else json.dumps(item)

    def is_section(key, item):
        inline = path and re.search("sources|dependencies|overrides", path[-1])
        return isinstance(item, dict) and not inline

    text = ""
    for key, item in table.items():
        if not is_section(key, item) and (*path, key) != ("tool", "uv", "index"):
            text += f"{json.dumps(key)} = {value(item)}\n"
    for key, item in table.items():
        name = ".".join((*path, key))
        if is_section(key, item):
            text += f"[{name}]\n{toml_text(item, (*path, key))}"
        elif name == "tool.uv.index":
            text += "".join(f"[[{name}]]\n{toml_text(each, (*path, key))}" for each in item)
    return text


def subject(item):
    """What an entry of a list speaks of."""
    if isinstance(item, dict):
        return item.get("name") or next(iter(item))
    return re.match(r"[\w.-]*", item)[0]


def merged(old, new):
    if isinstance(old, dict) and isinstance(new, dict):
        return {**old, **{key: merged(old.get(key), item) for key, item in new.items()}}
    if not (isinstance(old, list) and isinstance(new, list)):
        return new
    earlier = {(subject(item), type(item)): item for item in old}
    later = {(subject(item), type(item)): item for item in new}
    return list(merged(earlier, later).values())


def without(names, entries):
    return [
        {"pip": without(names, entry["pip"])} if isinstance(entry, dict) else entry
        for entry in entries
        if isinstance(entry, dict) or subject(entry) not in names
    ]


def apply_fix(lines, run):
    """Makes the edits, and gives each command to `run`, with the folder to run it in."""
    lines, folder = list(lines), None
    while lines:
        line = lines.pop(0)
        if match := re.fullmatch(r"cd '?(.*?)'?", line):
            folder = match[1]
        elif match := re.match(r"# Merge into (\S+),", line):
            end = lines.index("# Then run:")
            text, lines = "\n".join(lines[:end]), lines[end:]
            is_toml = match[1].endswith(".toml")
            load, dump = (tomllib.loads, toml_text) if is_toml else (yaml.safe_load, yaml.safe_dump)
            with open(f"{folder}/{match[1]}", "r+") as file:
                whole = dump(merged(load(file.read()), load(text)))
                file.truncate(file.seek(0))
                file.write(whole)
        elif match := re.fullmatch(r"# Delete (.*) from (\S+\.ya?ml)\.", line):
            with open(f"{folder}/{match[2]}", "r+") as file:
                whole = yaml.safe_load(file)
                names = re.sub("the index of .*", "--extra-index-url", match[1])
                whole["dependencies"] = without(re.split(", | and ", names), whole["dependencies"])
                file.truncate(file.seek(0))
                yaml.safe_dump(whole, file)
        elif not line.startswith("#"):
            run(line, folder)
