"""The shape of src/: each folder uses only those before it, and only os/ calls the system."""

import re

import pytest
from support.command import REPOSITORY

SOURCE = REPOSITORY / "src"
# Folders of one layer stand side by side, and do not use each other.
LAYERS = [
    {"base"},
    {"packaging"},
    {"os"},
    {"tree"},
    {"knowledge"},
    {"binary"},
    {"loader"},
    {"facts"},
    {"recipe"},
    {"collect", "text", "probe"},
    {"rules"},
    {"plan"},
    {"engine"},
    {"report"},
    {"mcp"},
    {"cli"},
]
RANK = {folder: rank for rank, layer in enumerate(LAYERS) for folder in layer}
PURE = {"packaging", "knowledge", "facts", "rules", "plan", "report"}
READS_FILES = {"os", "tree", "binary", "loader", "recipe", "collect", "probe"}

# Headers through which no system call is declared, and those of C, whose calls are listed below.
PORTABLE_HEADER = re.compile(
    r"(assert|ctype|elf|errno|inttypes|jansson|limits|math|pcre2|string|strings|std[a-z]+|yaml|zlib)\.h"
    r"|(archive|archive_entry|sqfs/\w+|sanitizer/asan_interface)\.h"
)
SYSTEM_CALL = re.compile(
    r"(?<![\w.>])(f?open|freopen|fread|fwrite|fgets|f?puts|f?printf|putchar|perror|tmpfile|remove"
    r"|rename|realpath|mkstemp|popen|system|getenv|secure_getenv|setenv|putenv|exit)\("
)
# Running out of memory ends the program from the lowest layer.
ALLOWED_CALLS = {"base/arena.c": {"fputs", "exit"}}


def sources():
    return {str(path.relative_to(SOURCE)): path.read_text() for path in SOURCE.rglob("*.[ch]")}


def folder_of(name):
    return name.split("/")[0]


def uses():
    return [
        (name, header)
        for name, text in sources().items()
        for header in re.findall(r'^#\s*include "(.+)"', text, re.M)
    ]


def system_calls(text):
    code = re.sub(r"""/\*.*?\*/|"(\\.|[^"\\])*"|'(\\.|[^'\\])*'""", "", text, flags=re.S)
    return set(SYSTEM_CALL.findall(code))


def test_every_folder_has_a_layer():
    assert {folder_of(name) for name in sources()} <= RANK.keys()


def test_a_folder_includes_only_earlier_layers():
    assert uses()
    upward = [
        (name, header)
        for name, header in uses()
        if folder_of(header) != folder_of(name)
        and RANK.get(folder_of(header), len(LAYERS)) >= RANK[folder_of(name)]
    ]
    assert upward == []


def test_judging_and_reporting_read_no_files():
    impure = [
        (name, header)
        for name, header in uses()
        if folder_of(name) in PURE and folder_of(header) in READS_FILES
    ]
    assert impure == []


def test_only_os_includes_system_headers():
    included = [
        (name, header)
        for name, text in sources().items()
        for header in re.findall(r"^#\s*include <(.+)>", text, re.M)
        if folder_of(name) != "os" and not PORTABLE_HEADER.fullmatch(header)
    ]
    assert included == []


def test_only_os_calls_the_system():
    calls = [
        (name, call)
        for name, text in sources().items()
        for call in system_calls(text) - ALLOWED_CALLS.get(name, set())
        if folder_of(name) != "os"
    ]
    assert calls == []


@pytest.mark.parametrize(
    ("code", "calls"),
    [
        ('c = \'"\'; FILE *f = fopen(getenv("X"), "r");', {"fopen", "getenv"}),
        ('/* fopen() */ tree_open(tree, "exit(1)"); snprintf(a, 1, "");', set()),
    ],
)
def test_the_search_for_calls_tells_code_from_text(code, calls):
    assert system_calls(code) == calls
