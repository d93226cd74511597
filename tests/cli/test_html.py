"""--format html and --format all, as far as no browser is needed."""

import json
import re
import shutil
from html.parser import HTMLParser

import pytest
from support.environments import PREFIX

OLD_DRIVER = """\
PyTorch version: 2.1.0+cu121
GPU 0: NVIDIA A100-SXM4-40GB
Nvidia driver version: 470.57.02
RuntimeError: The NVIDIA driver on your system is too old (found version 11040).
"""
HOSTILE = "<img src=x onerror=alert(1)></style><script>alert(2)</script>\"'&amp;"
PLAN = ["torch==2.4.*", "--gpu=A100", "--python-version=3.10"]
LAYERS = ["GPU", "driver", "runtime", "libraries", "framework"]


class Element:
    def __init__(self, tag, attributes):
        self.tag, self.attributes, self.children = tag, attributes, []

    def walk(self):
        for child in self.children:
            if isinstance(child, Element):
                yield child
                yield from child.walk()

    def find(self, name):
        """The elements that have this tag or class."""
        return [e for e in self.walk() if name in (e.tag, *e.attributes.get("class", "").split())]

    @property
    def text(self):
        return "".join(
            child if isinstance(child, str) else "" if child.tag == "style" else child.text
            for child in self.children
        )


class Tree(HTMLParser):
    """Refuses tags that do not pair up, which would break the page around a fragment."""

    def __init__(self, markup):
        super().__init__()
        self.open = [Element("", {})]
        self.feed(markup)
        (self.root,) = self.open

    def handle_starttag(self, tag, attrs):
        element = Element(tag, dict(attrs))
        self.open[-1].children.append(element)
        if tag not in ("meta", "br"):
            self.open.append(element)

    def handle_endtag(self, tag):
        assert self.open.pop().tag == tag

    def handle_data(self, data):
        self.open[-1].children.append(data)


def page_of(whycuda, *arguments, **options):
    done = whycuda.run(*arguments, "--format=html", statuses=(0, 1), **options)
    page = Tree(done.stdout).root
    assert not {e.tag for e in page.walk()} & {"script", "img", "link", "iframe", "a"}
    assert not [name for e in page.walk() for name in e.attributes if re.match("on|src|href", name)]
    return page


def marks(page):
    """What the picture says of each layer, in words."""
    layers = page.find("layer")
    assert [layer.find("strong")[0].text for layer in layers] == LAYERS
    return [layer.find("b")[0].text[2:] for layer in layers]


@pytest.mark.parametrize(
    "arguments",
    [["explain"], ["check", "--gpu=A100", "--driver=535"], ["plan", *PLAN, "--driver=535"]],
)
def test_all_is_the_json_with_each_other_format(whycuda, arguments):
    def written(*flags):
        return whycuda.run(*arguments, *flags, input=OLD_DRIVER)

    everything, alone = written("--format=all", "--color=always"), written("--json")
    document = json.loads(everything.stdout)
    reports = document.pop("reports")
    assert (document, everything.returncode) == (json.loads(alone.stdout), alone.returncode)
    assert reports["text"] == written().stdout
    assert reports["markdown"] == (written("--format=markdown").stdout or None)
    assert reports["html"] in written("--format=html").stdout


def test_the_fragment_keeps_to_itself(whycuda):
    done = whycuda.run("explain", "--format=all", input=OLD_DRIVER)
    root = Tree(json.loads(done.stdout)["reports"]["html"]).root
    (wrapper,) = [child for child in root.children if isinstance(child, Element)]
    assert root.find("whycuda") == [wrapper]
    assert not [e for e in wrapper.walk() if "id" in e.attributes]
    (style,) = wrapper.find("style")
    rules = re.sub(r"/\*.*?\*/|@(container|media)[^{]*\{", "", style.text, flags=re.S)
    selectors = [s.strip() for group in re.findall(r"([^{}]+)\{", rules) for s in group.split(",")]
    assert selectors
    assert [s for s in selectors if not re.match(r"div\.whycuda( [^+~]|$)", s)] == []
    assert "url(" not in rules


@pytest.mark.parametrize(
    ("text", "test_first"),
    [(OLD_DRIVER, False), ("CUDA error: no kernel image is available", True)],
)
def test_the_test_of_a_guess_comes_before_its_fix(whycuda, text, test_first):
    shown = page_of(whycuda, "explain", input=text).text
    assert (shown.index("To confirm") < shown.index("Fix")) == test_first


@pytest.mark.parametrize("text", [OLD_DRIVER, "CUDA error: unknown error", "hello"])
def test_the_page_says_all_that_the_json_does(whycuda, text):
    report = whycuda.json("explain", input=text)
    page = page_of(whycuda, "explain", input=text)
    said = [question["what"] for question in report["questions"]]
    said += [gap["why"] for gap in report["unchecked"]]
    commands = [question["command"] for question in report["questions"]]
    for finding in report["findings"]:
        said += [finding["id"], finding["summary"], *(fix["summary"] for fix in finding["fixes"])]
        said += [item["source"] for item in finding["evidence"]]
        commands += [finding["confirm"], *("\n".join(fix["commands"]) for fix in finding["fixes"])]
    assert said
    assert [s for s in said if s and s.replace("`", "") not in page.text] == []
    assert set(filter(None, commands)) == {block.text for block in page.find("commands")}


def test_the_picture_marks_the_broken_link_in_words(whycuda):
    page = page_of(whycuda, "explain", input=OLD_DRIVER)
    assert marks(page) == [
        "no fault seen",
        "link broken",
        "link broken",
        "unknown",
        "no fault seen",
    ]
    assert page.find("link")[0].text == "✕ broken link: driver and runtime"
    assert "470.57.02" in page.find("layer")[1].text


def test_a_layer_that_fails_by_itself_is_at_fault(whycuda):
    page = page_of(
        whycuda, "explain", input="NVRM: Xid (PCI:0000:3b:00): 79, GPU has fallen off the bus"
    )
    assert (marks(page)[0], page.find("link")[0].text) == ("at fault", "✕ broken: GPU")


@pytest.mark.parametrize(("own", "layer"), [("sm_80", "framework"), ("sm_70", "libraries")])
def test_the_link_leads_to_the_code_that_does_not_fit(whycuda, world, own, layer):
    world.torch(code=[own], cudnn="9.1.0")
    world.cudnn("nvidia/cudnn/lib", "9.13.0", code=["sm_80"])
    page = page_of(whycuda, "check", PREFIX, f"--root={world.root}", "--gpu=V100", "--driver=580")
    assert page.find("link")[0].text == f"✕ broken link: GPU and {layer}"


def test_the_picture_names_each_library_with_cudnn_first(whycuda, world):
    releases = {"cublas": "12.4.5", "cufft": "11.2.1", "curand": "10.3.5", "cusparse": "12.3.1"}
    needed = []
    for name, release in releases.items():
        needed.append(f"lib{name}.so.{release.split('.')[0]}")
        path = f"nvidia/{name}/lib/lib{name}.so.{release}"
        world.library(path, soname=needed[-1])
        world.link(f"nvidia/{name}/lib/{needed[-1]}", f"lib{name}.so.{release}")
    world.torch(cudnn="9.1.0", needed=needed)
    page = page_of(whycuda, "check", PREFIX, f"--root={world.root}")
    named = re.findall(r"cu[A-Z]+ \d+\.\d+", page.find("layer")[3].text)
    assert named[:2] == ["cuDNN 9.1", "cuBLAS 12.4"]
    assert len(named) == len(set(named))


def test_a_guess_is_not_drawn_as_a_fault(whycuda):
    page = page_of(whycuda, "explain", input="RuntimeError: CUDA error: unknown error")
    assert marks(page)[:3] == ["unknown", "suspect", "unknown"]


def test_what_is_unknown_is_never_drawn_as_ok(whycuda):
    assert marks(page_of(whycuda, "explain", input="hello")) == ["unknown"] * 5
    healthy = page_of(whycuda, "check", "--gpu=A100", "--driver=535")
    assert marks(healthy) == ["ok", "ok", "unknown", "unknown", "unknown"]
    assert not healthy.find("link")


def test_a_plan_its_conflict_and_the_matrix(whycuda):
    (plan, *_) = whycuda.json("plan", *PLAN, "--driver=410")["plans"]
    blocks = page_of(whycuda, "plan", *PLAN, "--driver=410").find("commands")
    assert set(plan["commands"]) <= {line for block in blocks for line in block.text.split("\n")}
    impossible = ["torch==1.4.0", "--gpu=H100", "--driver=535", "--python-version=3.7"]
    conflict = whycuda.json("plan", *impossible)["conflict"]
    assert page_of(whycuda, "plan", *impossible).find("h2")[0].text == conflict["summary"]
    matrix = whycuda.json("plan", "--matrix", "jax")["matrix"]
    assert len(page_of(whycuda, "plan", "--matrix", "jax").find("wide")[0].find("td")) == 8 * len(
        matrix
    )


def test_a_report_s_text_stays_text(whycuda, tmp_path):
    line = f"ImportError: libcudnn.so.8: cannot open shared object file {HOSTILE}\x1b[31m\u202e"
    named = tmp_path / HOSTILE.replace("/", "")
    named.write_text(line)
    assert "\u202e" not in page_of(whycuda, "explain", named).text
    (tmp_path / "old").write_text(OLD_DRIVER)
    assert named.name in page_of(whycuda, "diff", tmp_path / "old", named).text
    shutil.copy("/bin/sh", named)
    assert named.name in page_of(whycuda, "inspect", named).text


def test_inspect_lists_what_would_be_loaded(whycuda):
    loads = whycuda.inspect("/bin/sh")["loads"]
    page = page_of(whycuda, "inspect", "/bin/sh")
    assert loads
    assert all(load["path"] in page.text for load in loads)


def test_diff_names_what_matters(whycuda, tmp_path):
    (tmp_path / "a").write_text(
        "".join(OLD_DRIVER.splitlines(True)[:3]).replace("470.57", "535.54")
    )
    (tmp_path / "b").write_text(OLD_DRIVER)
    page = page_of(whycuda, "diff", tmp_path / "a", tmp_path / "b")
    assert page.find("h2")[0].text.startswith("What matters: driver")
    assert "decides driver-too-old" in page.text
