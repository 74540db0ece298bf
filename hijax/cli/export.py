"""`hijax export`."""

from pathlib import Path
from typing import Annotated

import typer

from hijax.cli import table_options as options
from hijax.cli.printing import print_facts


def export(
    model: options.ModelPath,
    to: Annotated[str, typer.Option(help="onnx, mat or numpy.")],
    out: Annotated[
        Path | None, typer.Option(help="The file to write.", show_default="beside the model")
    ] = None,
) -> None:
    """Write a model in a form that runs without hijax, scaling included."""
    from hijax.model.export import export_model, suffix
    from hijax.model.storage import load_model, model_file

    source = model_file(model)
    fitted = load_model(source)
    written = export_model(fitted, to, out or source.with_suffix(suffix(to)), keep=source)
    columns = {"numbers": fitted.encoder.numeric, "texts": fitted.encoder.text}
    facts = {"Wrote": list(map(str, written))}
    print_facts(facts | {k: [", ".join(v)] for k, v in columns.items() if v.size})
