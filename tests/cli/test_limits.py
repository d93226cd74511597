"""With 1 GB of address space, every extreme input ends in an answer or a refusal that names the
limit (docs/limits.md)."""

import json
import resource
import shutil

import pytest
from support.command import EXHAUSTIVE, SANITIZED
from support.extremes import EXTREMES

# The rest get an answer.
REFUSALS = {
    "elf_needs_thousands_from_a_thousand_folders": "more paths than the limit",
    "elf_chain_of_thousands": "more paths than the limit",
    "elf_with_a_megabyte_of_search_path": "more paths than the limit",
    "loader_configuration_that_globs_a_loop": "more paths than the limit",
    "text_that_is_a_gzip_bomb": "expands beyond the limit",
    "text_of_quotes": "is empty",
    "snapshot_of_gigabytes": "larger than a snapshot may be",
    "snapshot_nested_a_million_deep": "more objects and lists than a snapshot may",
    "snapshot_of_five_million_objects": "more objects and lists than a snapshot may",
    "fleet_of_unlike_nodes": "out of memory",
    "fleet_of_endless_expected_nodes": "a list of up to 1000000 nodes",
    "image_that_is_a_gzip_bomb": "expands beyond the limit",
    "image_with_a_gigabyte_of_xz_dictionary": "out of memory",
    "image_with_a_gigabyte_long_name": "damaged tar header",
    "image_of_millions_of_folders": "more entries than the limit",
    "image_of_links_in_circles": "paths through links beyond the limit",
    "image_whose_manifests_are_all_objects": "lacks a manifest",
    "image_with_countless_packages": "more paths than the limit",
    "image_of_many_large_libraries": "out of memory",
    "wheel_that_claims_endless_members": "more entries than the limit",
    "squashfs_that_claims_endless_fragments": "is damaged",
    "recipe_of_gigabytes": "larger than the 256 KB",
    "recipe_of_countless_installs": "more text than a recipe may",
    "recipe_of_countless_variables": "more text than a recipe may",
    "recipe_of_nested_expansions": "more text than a recipe may",
    "recipe_of_nested_shells": "more text than a recipe may",
    "compose_that_merges_everything": "more keys than a recipe may",
    "compose_nested_deep": "nested more than 64 deep",
    "requirements_of_gigabytes": "at most 8 MB",
    "requirements_of_countless_packages": "more requirements than the limit",
    "requirements_that_include_themselves": "more requirements than the limit",
    "requirements_that_repeat_one_package": "longer than the limit",
    "requirements_with_one_endless_specifier": "longer than the limit",
    "requirements_with_nested_markers": "longer than the limit",
}
# Each of these takes a second or more to make or to read.
SLOW = """
    elf_needs_thousands_from_a_thousand_folders elf_chain_of_thousands
    elf_with_a_megabyte_of_search_path fatbin_of_unlike_containers fatbin_of_padding
    loader_configuration_that_globs_a_loop text_of_gigabytes_of_zeros text_that_is_a_gzip_bomb
    text_of_packages snapshot_with_the_most_gpus_and_libraries snapshot_with_the_most_frameworks
    fleet_of_unlike_nodes fleet_of_a_million_bad_lines image_that_is_a_gzip_bomb
    image_of_millions_of_folders image_of_links_in_circles image_with_a_long_library_path
    image_with_countless_packages image_whose_manifests_are_all_objects
    image_of_many_large_libraries wheel_of_countless_libraries requirements_of_empty_lines
    machine_with_thousands_of_gpus machine_with_an_endless_kernel_log
    squashfs_with_a_huge_text image_with_countless_variables
"""
CASES = [name for name in EXTREMES if EXHAUSTIVE or name not in SLOW.split()]


def cap_memory():
    resource.setrlimit(resource.RLIMIT_AS, (10**9, 10**9))


def test_the_lists_name_real_cases():
    assert {*REFUSALS, *SLOW.split()} <= EXTREMES.keys()


@pytest.mark.skipif(SANITIZED, reason="AddressSanitizer does not run with a limit on memory")
@pytest.mark.parametrize("name", CASES)
def test_an_extreme_input(whycuda, tmp_path, name):
    folder = tmp_path / "input"
    folder.mkdir()
    done = whycuda.run(*EXTREMES[name](folder), "--json", preexec_fn=cap_memory)
    shutil.rmtree(folder)
    if name in REFUSALS:
        assert (done.returncode, done.stdout) == (2, "")
        assert REFUSALS[name] in done.stderr
    else:
        assert done.stderr == ""
        assert done.returncode == (json.loads(done.stdout)["verdict"] == "broken")
