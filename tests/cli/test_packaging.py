"""src/packaging gives the answers of the `packaging` library and of pip, on seeded input of which
a part is damaged. tests/drivers/packaging.c puts the questions."""

import json
import random
import subprocess

import pytest
from support.command import BINARY, EXHAUSTIVE

# Earlier releases differ in corners, such as markers that order texts.
pytest.importorskip("packaging", minversion="26.4")

from packaging import tags
from packaging.markers import InvalidMarker, Marker, UndefinedComparison
from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import InvalidWheelFilename, canonicalize_name, parse_wheel_filename
from packaging.version import InvalidVersion, Version

DRIVER = BINARY.with_name("whycuda-packaging")
pytestmark = pytest.mark.skipif(not DRIVER.exists(), reason="it is built with BUILD_TESTING")
COUNT = 20_000 if EXHAUSTIVE else 2000
INVALID = (InvalidVersion, InvalidSpecifier, InvalidRequirement, InvalidWheelFilename)
OPERATORS = ["==", "!=", "<", "<=", ">", ">=", "~=", "==="]


class Writer(random.Random):
    """Draws from few values, so that versions often tie in their first parts."""

    def one(self, *choices):
        return self.choice(choices)

    def maybe(self, text, chance=0.3):
        return text if self.random() < chance else ""

    def space(self):
        return self.one("", "", " ", "  ", "\t")

    def damaged(self, text, pieces=".-_+!*,;()[]<=@ a1"):
        if self.random() > 0.2:
            return text
        at = self.randrange(len(text) + 1)
        return text[:at] + self.one("", *pieces) + text[at + self.one(0, 1) :]

    def numbers(self):
        return ".".join(self.one("0", "1", "1", "2", "01") for _ in range(self.one(1, 2, 2, 3, 5)))

    def suffix(self, *words):
        separators = ["", "", ".", "-", "_"]
        number = self.one("", "0", "1", "20240801")
        return self.one(*separators) + self.one(*words) + self.one(*separators) + number

    def version(self, local=0.3):
        pre = self.suffix("a", "alpha", "b", "Beta", "c", "RC", "pre", "preview")
        post = self.one("-1", self.suffix("post", "rev", "r"))
        tag = self.one("cu118", "CU121", "cu92", "cpu", "1", "01", "10", "git.9", "git-10", "git_a")
        return "".join(
            [self.maybe("v", 0.05), self.maybe(self.one("0!", "1!"), 0.05), self.numbers()]
            + [self.maybe(part) for part in (pre, post, self.suffix("dev"))]
            + [self.maybe("+" + tag, local)]
        )

    def near(self, version):
        """Another version, often with the same numbers."""
        numbers, other = Version(version).base_version, self.version()
        tail = str(Version(other))[len(Version(other).base_version) :]
        public = Version(version).public
        return self.one(other, numbers + tail, numbers + ".0" + tail, version, public + "+cpu")

    def clause(self, bound):
        wildcard = Version(bound).base_version + ".*"
        return self.one(*OPERATORS) + self.space() + self.one(bound, bound, bound, bound, wildcard)

    def comparison(self):
        pythons = ["3", "3.9", "3.11", "3.11.0", "3.11.4", "3.11.*", "3.12.0rc1", "3.9 3.11"]
        name, values = self.one(
            ("python_version", pythons),
            ("python_full_version", pythons),
            ("implementation_version", pythons),
            (self.one("sys_platform", "sys.platform"), ["linux", "win32", "darwin", "lin"]),
            ("platform_system", ["Linux", "Windows", "linux"]),
            ("platform_machine", ["x86_64", "aarch64", "AMD64", "x86_64 AMD64"]),
            ("os_name", ["posix", "nt"]),
            ("implementation_name", ["cpython", "pypy"]),
            ("platform_python_implementation", ["CPython", "PyPy"]),
            ("extra", ["and-cuda", "And_Cuda", "test", ""]),
        )
        quote = self.one("'", '"')
        sides = [name, quote + self.choice(values) + quote][:: self.one(1, 1, 1, -1)]
        sign = self.one(*OPERATORS[:7], "==", "==", " in ", " not  in ")
        return (self.space() + sign + self.space()).join(sides)

    def marker(self, depth=2):
        terms = [
            f"({self.marker(depth - 1)})" if depth and self.maybe("x") else self.comparison()
            for _ in range(self.one(1, 1, 2, 3))
        ]
        return terms[0] + "".join(self.one(" and ", " or ") + term for term in terms[1:])

    def name(self):
        return self.one("torch", "Nvidia_CuDNN-cu12", "a.-_b", "x", "3to2")

    def requirement(self):
        extras = ",".join(self.space() + self.name() for _ in range(self.one(0, 1, 2)))
        bounds = [self.version(0.05) for _ in range(self.one(0, 1, 2))]
        clauses = ", ".join(self.one(*OPERATORS[:7]) + self.space() + bound for bound in bounds)
        url = "@" + self.space() + self.one("https://a.org/b;c.zip#d=e", "file:///a") + " "
        parts = [self.name(), self.maybe(f"[{extras}]"), self.one(clauses, f"({clauses})", url)]
        return self.space().join([*parts, self.maybe("; os_name == 'nt' or extra=='a'")])


def answers(questions):
    text = "".join(json.dumps(question) + "\n" for question in questions)
    done = subprocess.run([DRIVER], input=text, capture_output=True, text=True, check=True)
    found = [json.loads(line) for line in done.stdout.splitlines()]
    assert len(found) == len(questions)
    return found


def hold(name, judge, write, count=COUNT, read=lambda answer: answer):
    """`write` draws the arguments of one question, and `judge` answers it or raises."""

    def expected(arguments):
        try:
            return judge(*arguments)
        except INVALID:
            return None

    writer = Writer(name)
    cases = [write(writer) for _ in range(count)]
    found = [answer and read(answer) for answer in answers([[name, *case] for case in cases])]
    right = [expected(case) for case in cases]
    assert [each for each in zip(cases, found, right) if each[1] != each[2]][:5] == []
    assert right.count(None) < count * 0.7
    assert len({str(answer) for answer in right}) > 2


def test_versions_are_read_and_normalised():
    def judge(text):
        return [str(Version(text)), Version(text).is_prerelease]

    hold("version", judge, lambda w: [w.space() + w.damaged(w.version()) + w.space()])


def test_versions_are_ordered():
    def judge(a, b):
        return (Version(a) > Version(b)) - (Version(a) < Version(b))

    hold("order", judge, lambda w: [version := w.version(), w.near(version)], COUNT * 2)


def test_specifiers_allow_the_same_versions():
    def judge(text, version):
        specifier = SpecifierSet(text)
        return [specifier.contains(Version(version), prereleases=True), bool(specifier.prereleases)]

    def write(w):
        bound = w.version(0.1)
        more = w.maybe(f",{w.space()}{w.clause(w.near(bound))}")
        # PEP 508 has no empty clauses, which SpecifierSet alone would pass over.
        return [w.damaged(w.clause(bound), ".+*<=a1") + more + w.maybe(",", 0.05), w.near(bound)]

    hold("contains", judge, write, COUNT * 4)


def test_a_series_is_allowed_as_its_members_are():
    members = [Version(f"2.4.{patch}{more}") for patch in range(6) for more in ("", ".0.0.1", ".9")]

    def judge(text, _):
        allowed = {SpecifierSet(text).contains(member) for member in members}
        return allowed.pop() if len(allowed) == 1 else "unknown"

    def write(w):
        bounds = ["2.3", "2.4", "2.4.0", "2.4.1", "2.4.2", "2.4.3", "2.5", "2.5.1"]
        forms = [*(sign + "{}" for sign in OPERATORS[:7]), "=={}.*", "!={}.*"]
        clauses = [w.choice(forms).format(w.choice(bounds)) for _ in range(w.one(1, 2, 3))]
        return [",".join(clauses), "2.4"]

    hold("series", judge, write, COUNT // 2)


def environment(windows, arm, python, extra):
    machines = ["AMD64", "ARM64"] if windows else ["x86_64", "aarch64"]
    return {
        "os_name": "nt" if windows else "posix",
        "sys_platform": "win32" if windows else "linux",
        "platform_system": "Windows" if windows else "Linux",
        "platform_machine": machines[arm],
        "implementation_name": "cpython",
        "platform_python_implementation": "CPython",
        "python_version": python.rpartition(".")[0],
        "python_full_version": python,
        "implementation_version": python,
        "extra": extra,
    }


def marker_cases(seed):
    """Markers that are refused, or that `packaging` can evaluate."""
    w = Writer(seed)
    for _ in range(COUNT):
        text = w.damaged(w.marker(), "() a<")
        place = [w.one(False, True), w.one(False, True), w.one("3.9.0", "3.11.0", "3.11.4")]
        place.append(w.one("", "and-cuda"))
        try:
            yield text, place, Marker(text).evaluate(environment(*place))
        except InvalidMarker:
            yield text, place, None
        except UndefinedComparison:
            continue


def test_markers_hold_in_the_same_places():
    cases = list(marker_cases("whole"))
    found = answers([["marker", text, *place] for text, place, _ in cases])
    assert [(case, answer) for case, answer in zip(cases, found) if answer != case[2]][:5] == []
    assert set(found) == {True, False, None}


@pytest.mark.parametrize("known", [0, 2])
def test_a_partly_known_place_gives_the_right_answer_or_none(known):
    cases = list(marker_cases(known))
    found = answers(
        [
            ["marker", text, windows, None, ".".join(python.split(".")[:known]), extra]
            for text, (windows, _, python, extra), _ in cases
        ]
    )
    wrong = [(case, got) for case, got in zip(cases, found) if got not in (case[2], "unknown")]
    assert wrong[:5] == []
    assert 0 < found.count("unknown") < len(found) / 2


@pytest.mark.parametrize(
    ("text", "python", "holds"),
    [
        ("python_full_version >= '3.8.1'", "3.11", True),
        ("python_full_version == '3.11.*'", "3.11", True),
        ("python_full_version >= '3.11.2'", "3.11", "unknown"),
        ("python_full_version == '3.11.2'", "3.11", "unknown"),
        ("python_version < '3.9' or os_name == 'posix'", "", True),
        ("platform_release > '5' and os_name == 'nt'", "", False),
        ("extra == 'B' and extra == 'a'", "", True),
        ("extra != 'a'", "", False),
    ],
)
def test_what_is_unknown_matters_only_where_it_decides(text, python, holds):
    assert answers([["marker", text, False, None, python, "a,b"]]) == [holds]


def test_requirements_are_taken_apart():
    def judge(text):
        read = Requirement(text)
        extras = {canonicalize_name(extra) for extra in read.extras}
        return [canonicalize_name(read.name), extras, read.specifier, read.url, bool(read.marker)]

    def read(answer):
        return [answer[0], set(answer[1]), SpecifierSet(answer[2]), *answer[3:]]

    hold("requirement", judge, lambda w: [w.damaged(w.requirement())], COUNT * 2, read)


def test_wheel_names_are_read_and_fit_the_same_pythons():
    def judge(text, python):
        name, version, _, offered = parse_wheel_filename(text)
        numbers, own = Version(python).release, "cp" + python.replace(".", "")
        taken = {*tags.cpython_tags(numbers, [own], ["p"])}
        taken |= {*tags.compatible_tags(numbers, own, ["p"])}
        return [name, str(version), bool(taken & offered)]

    def write(w):
        build = w.one("", "", "", "1-", "2a-", "a-")
        python = w.one("cp311-cp311", "cp39-cp39", "cp310-abi3", "py2.py3-none", "py310-none")
        name = w.damaged(w.one("torch", "Onnx_Runtime", "a.b", "a__b"), "-")
        text = f"{name}-{w.damaged(w.version())}-{build}{python}-{w.one('p', 'p.q')}.whl"
        return [text, w.one("3.9", "3.11", "3.12")]

    hold("wheel", judge, write)


WHEEL = "torch-2.1.0%2Bcu118-cp311-cp311-linux_x86_64.whl"


@pytest.mark.parametrize(
    ("text", "name", "extras", "url", "marked"),
    [
        (f"https://a/{WHEEL}?b=c/d#sha256=0", "torch", [], f"https://a/{WHEEL}?b=c/d#sha256=0", 0),
        (f"https://a/b;c/{WHEEL} ; os_name=='nt'", "torch", [], f"https://a/b;c/{WHEEL}", 1),
        (f"torch@https://a/{WHEEL};os_name=='nt'", "torch", [], f"https://a/{WHEEL}", 1),
        (f"{WHEEL}[Opt]", "torch", ["opt"], WHEEL, 0),
        (f"C:\\wheels\\{WHEEL}", "torch", [], f"C:\\wheels\\{WHEEL}", 0),
        (
            "git+ssh://git@a/b@v1#x=y&egg=J_x[c]",
            "j-x",
            ["c"],
            "git+ssh://git@a/b@v1#x=y&egg=J_x[c]",
            0,
        ),
        ("dist/cupy-13.0.tar.gz", "cupy", [], "dist/cupy-13.0.tar.gz", 0),
        ("https://a/archive/main.zip", None, [], "https://a/archive/main.zip", 0),
        (".[dev]", None, ["dev"], ".", 0),
        ("torch;", "torch", [], None, 0),
    ],
)
def test_urls_and_paths_stand_for_requirements(text, name, extras, url, marked):
    assert answers([["pip_requirement", text]]) == [[name, extras, "", url, bool(marked)]]


LINES = [
    *["torch==2.4.1", " jax[cuda12] >= 0.4 ; os_name == 'posix' ", "https://a/b.whl#sha256=0", ""],
    *["# -r a", "  # b \\", "numpy # c", "a \\", "  --hash=sha256:00 \\", "b --hash sha256:11"],
    *["-r a.txt", "-ra.txt", "--requirement=a.txt", "-c 'b c.txt'", '--constraint "d\\"e"', "-e ."],
    *[
        "-i https://${HOST}/${NONE}/${EMPTY}/$HOST/${host}",
        "--index-url=https://a/#b",
        "--no-index",
    ],
    *["--extra-index https://a --pre", "-f a\\ b", "--trusted-host a", "--prefer-binary"],
    *["torch -f https://a", "--editable=git+https://a#egg=b", "c==1 # d \\", "--index-url \\"],
]
BAD_LINES = ["--upgrade", "-r", "--pre=1", "-f 'a", "--no", "-U torch"]


def test_files_are_read_as_pip_reads_them(monkeypatch):
    req_file = pytest.importorskip("pip._internal.req.req_file")
    monkeypatch.setenv("HOST", "example.org")
    monkeypatch.setenv("EMPTY", "")
    parse = req_file.get_line_parser(None)
    kinds = ["requirements", "constraints", "index_url", "extra_index_urls", "find_links"]

    def entry(number, line):
        requirement, values = parse(line)
        editable = not requirement and bool(values.editables)
        requirement = values.editables[0] if editable else requirement.strip()
        given = {kind: getattr(values, kind, None) for kind in [*kinds, "no_index", "pre"]}
        options = {k: v[-1] if isinstance(v, list) else v for k, v in given.items() if v}
        return [number, requirement or None, editable, {} if requirement else options]

    def judge(text, _):
        try:
            return [entry(*line) for line in req_file.preprocess(text)]
        except req_file.OptionParsingError:
            return None

    def write(w):
        lines = [*w.choices(LINES, k=w.randint(1, 5)), w.maybe(w.choice(BAD_LINES), 0.1)]
        ends = ["\n", "\n", "\r\n", "\r", "\f", "\x85", "\u2028"]
        return ["".join(line + w.choice(ends) for line in lines), "HOST=example.org EMPTY="]

    hold("file", judge, write, COUNT // 4)
