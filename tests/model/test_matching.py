import numpy as np
import pytest

from hijax.core.errors import InputError
from hijax.model.matching import match_columns
from hijax.tables.table import Table

INPUTS = ["气温", "<script>", "=1+1", "$x_$", "when", "town"]


def unnamed(frame):
    return frame.set_axis(range(frame.shape[1]), axis=1)


@pytest.mark.parametrize(
    "rearrange",
    [
        lambda frame: frame[INPUTS[::-1]].assign(extra=1),
        lambda frame: frame.rename(columns={"<script>": "<SCRIPT>", "=1+1": "'=1+1"}),
        unnamed,
        lambda frame: unnamed(frame[INPUTS]),
        lambda frame: unnamed(frame.assign(label="")),
        lambda frame: unnamed(frame.assign(gap="")[[*INPUTS[:2], "gap", *INPUTS[2:]]]),
    ],
)
def test_columns_are_found_by_name_or_position(models, frame, rearrange):
    model = models["classifier"]
    found = match_columns(model, Table.from_data(rearrange(frame)))
    np.testing.assert_array_equal(
        model.outputs_for(found), model.outputs_for(Table.from_data(frame))
    )


def test_a_missing_column_is_named(models, frame):
    with pytest.raises(InputError, match="lacks the model's column 气温"):
        match_columns(models["classifier"], Table.from_data(frame.drop(columns="气温")))
    with pytest.raises(InputError, match="has 3 columns"):
        match_columns(models["classifier"], Table.from_data(unnamed(frame[INPUTS[:3]])))


def test_an_empty_column_that_could_shift_the_others_is_refused(models, frame):
    shifted = unnamed(frame[[*INPUTS, "a"]].assign(**{"<script>": ""}))
    with pytest.raises(InputError, match="spacer"):
        match_columns(models["regressor"], Table.from_data(shifted))


def test_a_stray_word_in_a_new_table_is_reported_with_its_place(models, frame):
    with pytest.raises(InputError, match="Row 1, column '气温': 'warm'"):
        models["classifier"].outputs_for(Table.from_data(frame.assign(气温="warm")))


def test_predict_takes_a_frame_or_an_array_as_the_command_would(models, frame):
    model, rows = models["classifier"], frame.iloc[5:40]
    predicted = model.predict(rows[INPUTS[::-1]], probabilities=True)
    assert (predicted["prediction"] == rows["label"]).mean() > 0.8
    np.testing.assert_allclose(predicted.filter(like="probability").sum(axis=1), 1)
    assert (
        model.predict(rows[INPUTS].to_numpy()).values.tolist() == predicted.values[:, :1].tolist()
    )
