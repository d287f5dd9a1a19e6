"""Each shell is asked what it would offer."""

import os
import re
import shutil
import subprocess

import pytest

# zsh completes only at a terminal, so it is given one, and its offers are printed and not shown.
ZSH = r"""
zmodload zsh/zpty
zpty shell zsh -f
zpty -w shell 'bindkey -e; autoload compinit; compinit -uD; source ./script; print -n ST; print ART'
zpty -r shell seen '*START*'
zpty -w shell 'compadd() { local -a own; [[ " $* " == *" -"[ADO]" "* ]] || {
    builtin compadd -O own "$@"; print -l -- $own >>offers }; builtin compadd "$@" }'
zpty -w shell "$1"$'\t\C-a\C-k''print -n EN; print DED'
zpty -r shell seen '*ENDED*'
cat offers
"""
ASKERS = {
    "bash": """source ./script; read -ra COMP_WORDS <<<"$1"; [[ $1 == *' ' ]] && COMP_WORDS+=('')
        COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _bintally; printf '%s\\n' "${COMPREPLY[@]}" """,
    "zsh": ZSH,
    "fish": "source ./script; complete -C $argv[2] | cut -f1",
}


@pytest.fixture(params=ASKERS)
def offers(request, tool):
    shell = request.param
    if not shutil.which(shell):
        pytest.skip(f"{shell} is not installed")
    tool.write("script", tool("--completions", shell).raw)
    path = f"{tool.program.parent}:{os.environ['PATH']}"

    def ask(line):
        tool.write("offers", "")
        done = subprocess.run(
            [shell, "-c", ASKERS[shell], shell, line],
            cwd=tool.folder,
            env={"PATH": path, "HOME": str(tool.folder), "TERM": "xterm"},
            capture_output=True,
            text=True,
            timeout=60,
            check=True,
        )
        assert done.stderr == ""
        return set(done.stdout.split())

    return ask


def test_commands_and_values(offers):
    assert offers("bintally s") == {"stats", "sort", "stretch", "show"}
    assert offers("bintally stats --method l") == {"linear", "lower"}
    assert offers("bintally count --format ") == {"tsv", "csv", "npy", "plot"}


@pytest.mark.parametrize("command", ["hist", "stats", "convolve"])
def test_the_options_are_those_of_the_help(tool, offers, command):
    listed = set(re.findall(r"^  (--[a-z-]+)", tool(command, "--help").out, re.MULTILINE))
    assert offers(f"bintally {command} --") - {"--weights"} == listed | {"--help"}


def test_other_shells_are_refused(tool):
    assert "bash, zsh, fish" in tool("--completions", "csh", status=2).err
