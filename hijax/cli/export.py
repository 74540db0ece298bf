"""`hijax export`."""

import glob
from pathlib import Path
from typing import Annotated

import typer

from hijax.cli import table_options as options
from hijax.cli.output import Output, Overwrite
from hijax.cli.printing import print_facts


def export(
    model: options.ModelPath,
    to: Annotated[str, typer.Option(help="onnx, mat or numpy.")],
    out: Annotated[
        Path | None, typer.Option(help="The file to write.", show_default="beside the model")
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """Write a model in a form that runs without hijax, scaling included."""
    from hijax.model.export import export_model, file_names, suffix
    from hijax.model.storage import load_model, model_file

    source = model_file(model)
    out = out or source.with_suffix(suffix(to))
    names = file_names(to, out.name)
    output = Output(out.parent, map(glob.escape, names), overwrite, source)
    fitted = load_model(source)
    with output.staged(listed=False) as folder:
        export_model(fitted, to, folder / out.name)
    numbers = fitted.encoder.numeric.astype(object)
    numbers[fitted.encoder.dated] += " (as days since 1970-01-01)"
    columns = {"numbers": numbers, "texts": fitted.encoder.text}
    facts = {"Wrote": [str(out.with_name(name)) for name in names]}
    print_facts(facts | {k: [", ".join(v)] for k, v in columns.items() if v.size})
