"""Kinds of Python environment, constructed, and which one is meant by default."""

import pytest
from support import machines
from support.environments import SITE

PYENV = "/home/me/.pyenv"


def install(world, prefix, version="3.12", name="python"):
    site = f"{prefix}/lib/python{version}/site-packages"
    world.write(f"{prefix}/bin/{name}").chmod(0o755)
    world.path(site).mkdir(parents=True, exist_ok=True)
    return site


def python_of(report):
    return report["facts"]["python"]


def torch_of(report):
    (torch,) = report["facts"]["frameworks"]
    return torch["version"], torch["path"]


@pytest.mark.parametrize("isolated", [True, False])
def test_a_virtualenv_of_python_2(world, isolated):
    base, site = install(world, "/opt/py", "2.7"), install(world, "/old", "2.7")
    world.write("/old/lib/python2.7/orig-prefix.txt", "/opt/py")
    if isolated:
        world.write("/old/lib/python2.7/no-global-site-packages.txt")
    python = python_of(world.check("/old"))
    assert (python["kind"], python["version"]) == ("venv", "2.7")
    assert python["search_path"] == ([site] if isolated else [site, base])


def test_conda_is_not_misled_by_its_python3_1_link_and_sees_the_user_site(world):
    site = install(world, "/conda", "3.10", "python3.10")
    user = install(world, "/home/me/.local", "3.10")
    world.link("/conda/bin/python", "python3.10")
    world.link("/conda/lib/python3.1", "python3.10")
    world.write("/conda/conda-meta/history")
    python = python_of(world.check("/conda"))
    assert (python["kind"], python["version"]) == ("conda", "3.10")
    assert python["search_path"] == [user, site]


def test_a_uv_project(world):
    site = install(world, "/project/.venv", "3.13")
    world.write("/project/.venv/pyvenv.cfg", "home = /uv/bin\nuv = 0.9.0\nversion_info = 3.13.2\n")
    python = python_of(world.check("/project"))
    assert (python["kind"], python["version"], python["search_path"]) == ("uv", "3.13.2", [site])


def test_a_pixi_project(world):
    site = install(world, "/project/.pixi/envs/default")
    world.write("/project/.pixi/envs/default/conda-meta/history")
    python = python_of(world.check("/project"))
    assert (python["kind"], python["search_path"]) == ("pixi", [site])


def test_a_free_threaded_python_beside_an_ordinary_one(world):
    plain = install(world, "/py", "3.13", "python3.13")
    threaded = install(world, "/py", "3.13t", "python3.13t")
    assert python_of(world.check("/py/bin/python3.13"))["search_path"] == [plain]
    assert python_of(world.check("/py/bin/python3.13t"))["search_path"] == [threaded]


def test_a_venv_with_the_folder_of_another_python_left_in_it(world):
    world.path("/env/lib/python3.13/site-packages").mkdir(parents=True)
    assert python_of(world.check())["search_path"] == [SITE]


def test_debians_dist_packages(world):
    machines.apply(
        world.root,
        """
        usr/bin/python3.11
        usr/bin/python3 -> python3.11
        usr/lib/python3.11/site-packages/
        usr/lib/python3/dist-packages/
        usr/local/lib/python3.11/dist-packages/
        """,
    )
    assert python_of(world.check("/usr/bin/python3"))["search_path"] == [
        "/usr/local/lib/python3.11/dist-packages",
        "/usr/lib/python3/dist-packages",
    ]


def test_red_hats_lib64_comes_before_lib(world):
    sites = [
        f"{prefix}/{lib}/python3.9/site-packages"
        for prefix in ("/usr/local", "/usr")
        for lib in ("lib64", "lib")
    ]
    machines.apply(world.root, "\n".join(["usr/bin/python3.9", *(f"{s[1:]}/" for s in sites)]))
    assert python_of(world.check("/usr/bin/python3.9"))["search_path"] == sites


@pytest.fixture
def pyenv(world):
    for version in ("3.9.2", "3.11.9", "3.11.10"):
        install(world, f"{PYENV}/versions/{version}", version.rpartition(".")[0])
    install(world, "/usr/local")
    world.write(f"{PYENV}/shims/python", "#!/usr/bin/env bash\n").chmod(0o755)
    world.write(f"{PYENV}/version", "3.9.2\n")

    def chosen(**variables):
        report = world.check(None, PATH=f"{PYENV}/shims:/usr/local/bin", **variables)
        return python_of(report)["interpreter"].split("/")[-3]

    return chosen


def test_pyenv_takes_the_variable_then_the_local_file_then_the_global_one(world, pyenv):
    assert pyenv() == "3.9.2"
    world.write("/.python-version", "3.11.9\n")
    assert pyenv() == "3.11.9"
    assert pyenv(PYENV_VERSION="3.11.10") == "3.11.10"


def test_pyenv_completes_a_version_to_the_newest(pyenv):
    assert pyenv(PYENV_VERSION="3.11") == "3.11.10"


def test_pyenvs_system_is_the_next_python_on_path(pyenv):
    assert pyenv(PYENV_VERSION="system") == "local"
    assert pyenv(PYENV_VERSION="system:3.9.2") == "local"


def test_pyenv_ignores_comments(world, pyenv):
    world.write("/.python-version", "# was 3.9.2\n3.11.9\n")
    assert pyenv() == "3.11.9"


@pytest.mark.parametrize("version", ["/env", "../../../../env", "3.11.9/../3.11.10"])
def test_pyenvs_file_cannot_name_a_path(world, pyenv, version):
    world.write("/.python-version", f"{version}\n")
    assert pyenv() == "3.9.2"


def test_pyenv_looks_for_its_file_in_the_folders_above(world, pyenv, whycuda):
    world.write("/project/.python-version", "3.11.9\n")
    inside = world.write("/project/src/train.py").parent
    report = whycuda.check(env={"PATH": world.path(f"{PYENV}/shims")}, cwd=inside)
    assert python_of(report)["interpreter"].endswith("/3.11.9/bin/python")
    assert python_of(report)["kind"] == "pyenv"


@pytest.mark.parametrize(
    ("variables", "prefix"),
    [
        ({"PATH": "/nothing:/other/bin:/env/bin"}, "/other"),
        ({"PATH": "/usr/bin", "VIRTUAL_ENV": "/env"}, "/env"),
        ({"PATH": "/usr/bin", "CONDA_PREFIX": "/other"}, "/other"),
        ({"PATH": "/env/bin:/other/bin", "VIRTUAL_ENV": "/env", "CONDA_PREFIX": "/other"}, "/env"),
        (
            {"PATH": "/other/bin:/env/bin", "VIRTUAL_ENV": "/env", "CONDA_PREFIX": "/other"},
            "/other",
        ),
        ({"PATH": "/other/bin", "VIRTUAL_ENV": "/deleted"}, "/other"),
        # conda's base is active, and a venv was put before it without being activated.
        ({"PATH": "/env/bin:/other/bin", "CONDA_PREFIX": "/other"}, "/env"),
    ],
)
def test_the_default_target(world, variables, prefix):
    install(world, "/other")
    assert python_of(world.check(None, **variables))["interpreter"] == f"{prefix}/bin/python"


def test_no_python_at_all_is_a_stated_gap(world):
    report = world.check(None, PATH="/usr/bin")
    assert python_of(report) is None
    assert "frameworks" in [gap["what"] for gap in report["unchecked"]]


@pytest.mark.parametrize("first_line", ["#!/env/bin/python", "#!/usr/bin/env python", "import x"])
def test_a_script_stands_for_its_interpreter(world, first_line):
    world.write("/train.py", first_line + "\n")
    assert python_of(world.check("/train.py", PATH="/env/bin"))["search_path"] == [SITE]


@pytest.mark.parametrize("target", ["/gone/python3.12", "python"], ids=["dangling", "loop"])
def test_an_interpreter_that_leads_nowhere_is_stated_and_not_ok(world, target):
    world.torch()
    world.link("/env/bin/python", target)
    report = world.check()
    assert "/env/bin/python" in [gap["what"] for gap in report["unchecked"]]
    assert torch_of(report)[0] == "2.5.1"
    assert report["verdict"] != "ok"


def test_the_first_torch_on_the_path_is_the_one_judged(world):
    world.torch()
    world.torch_files("2.0.0+cpu", None, site="/first")
    report = world.check(PYTHONPATH="/first")
    assert torch_of(report) == ("2.0.0+cpu", "/first/torch")
    assert report.problems == ["cpu-only-build"]


def test_a_folder_that_is_only_named_torch_hides_nothing(world):
    world.torch()
    world.write("/first/torch/notes.txt")
    assert torch_of(world.check(PYTHONPATH="/first")) == ("2.5.1", f"{SITE}/torch")


@pytest.mark.parametrize("annotation", ["", ": dict[str, str]"])
def test_an_editable_finder(world, annotation):
    world.torch_files("2.6.0a0+git1", "12.4", site="/src")
    world.write(
        "__editable___torch_2_6_0a0_finder.py",
        f"MAPPING{annotation} = {{'functorch': '/src/functorch', 'torch': '/src/torch'}}\n",
    )
    assert torch_of(world.check()) == ("2.6.0a0+git1", "/src/torch")


def test_an_egg_link(world):
    world.torch_files("1.4.0", "10.1", site="/src")
    world.write("/src/torch.egg-info/PKG-INFO", "Name: torch\nVersion: 1.4.0\n")
    world.write("torch.egg-link", "/src\n.")
    world.write("easy-install.pth", "/src\n")
    report = world.check()
    assert torch_of(report) == ("1.4.0", "/src/torch")
    assert report["facts"]["packages"] == [{"name": "torch", "version": "1.4.0"}]


def test_an_egg_folder_is_a_package(world):
    world.write("torchvision-0.5.0-py3.12-linux-x86_64.egg/EGG-INFO/PKG-INFO", "Version: 0.5.0\n")
    world.write("easy-install.pth", "./torchvision-0.5.0-py3.12-linux-x86_64.egg\n")
    assert world.check()["facts"]["packages"] == [{"name": "torchvision", "version": "0.5.0"}]


def test_metadata_without_its_module_is_a_gap_and_pips_leftovers_are_ignored(world):
    world.distribution("torch", "2.5.1")
    world.distribution("~orchvision", "0.1.0")
    report = world.check()
    assert report["verdict"] == "unknown"
    assert "torch" in [gap["what"] for gap in report["unchecked"]]
    assert [package["name"] for package in report["facts"]["packages"]] == ["torch"]
