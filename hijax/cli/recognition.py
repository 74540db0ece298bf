"""Know hijax's files by their content, where their folder has no list of them.

That is so for exports, which go among the user's own files, and for all that 0.1.0 wrote.
"""

import hashlib
import re
from pathlib import Path

READ = 2**20
SEAL = rb"# Written by hijax\. SHA-256 of the rest: (\w{64})\n"
MATLAB_FUNCTION = Path(__file__).parents[1] / "model" / "templates" / "hijax_predict.m"
FIRST_MATLAB_FUNCTION = "f7cdcc43544f7cd6eed90996a1140be3675ee9d3d5309f2b241640868fab4a51"

# By the end of its name, what such a file begins with.
SIGNATURES = {
    ".npz": rb"PK.{28}hijax_model_version\.npy",
    ".onnx": rb"\x08.\x12\x05hijax",
    ".mat": rb"MATLAB 5\.0.{,200}hijax_model_version",
    ".py": rb'"""A model exported by hijax\.',
    ".nc": rb"\x89HDF.*hijax_version",
    "report.html": rb"<!doctype html>.{,200}default-src 'none'; img-src data:;.{,200}"
    rb"<title>(A model of|Training methods on) ",
    "report.md": rb"# Report\s.*Brackets hold 95 % intervals\. Equal cost is "
    rb"|# [^\n]+\s+\| Claim \| The paper \| Measured \| Verdict \|",
    "metrics.json": rb'\{\s+"version": 1,\s+"task": .*"hidden_search": ',
    "claims.json": rb'\[\s+\{\s+"claim": .*"verdict": .*"rule": ',
    "predictions.csv": rb"\xef\xbb\xbf[^\n]*,split,\"?prediction",
    "summary.csv": rb'Method,(Runs,Diverged,Median loss at equal cost|Median .{,40}, low")',
    "training.csv": rb"Method,Runs,Diverged,Median loss at equal cost",
    "pairs.csv": rb"First,Second,P\(first wins\),",
    "scores.csv": rb"method,seed,.*\nlinear baseline,0,",
}


def wrote(folder: Path, name: str) -> bool:
    """Whether the file `name` in an output folder is as hijax wrote it."""
    path = folder / name
    if path.suffix in (".png", ".pdf"):
        return b"Matplotlib" in _head(path) and _shows(folder, Path(name).with_suffix(".png"))
    if sealed := re.match(SEAL, _head(path)):
        return sealed[1].decode() == hashlib.sha256(path.read_bytes()[sealed.end() :]).hexdigest()
    if path.suffix == ".m":
        lines = _head(path).splitlines()
        is_first = hashlib.sha256(b"\n".join(lines)).hexdigest() == FIRST_MATLAB_FUNCTION
        return is_first or lines == MATLAB_FUNCTION.read_bytes().splitlines()
    # An export may have any name.
    ends = [end for end in SIGNATURES if path.name.endswith(end)] or [".onnx", ".mat", ".py"]
    return any(re.match(SIGNATURES[end], _head(path), re.DOTALL) for end in ends)


def _shows(folder: Path, figure: Path) -> bool:
    """A figure bears no mark, so the report beside it must be hijax's, and must show it."""
    pages = {n: _head(folder / n) for n in ("report.md", "report.html") if (folder / n).is_file()}
    pages = {name: text for name, text in pages.items() if wrote(folder, name)}
    compared = b"<title>Training methods on " in pages.get("report.html", b"")
    link = rb"\]\((\./)?" + re.escape(figure.as_posix().encode()) + rb"\)"
    if compared and figure.stem in ("test-error", "convergence"):
        return True
    return bool(re.search(link, pages.get("report.md", b"")))


def _head(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(READ)
