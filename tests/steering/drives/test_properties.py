import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from steering.drives import read_logs
from steering.errors import SteeringError
from tests.support.logs import (
    UDACITY_HEADER,
    labels,
    numbered_log,
    read_one,
    record,
    skips,
    tub_v2,
    udacity_line,
    udacity_log,
    write,
)

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=100)


def decimals(low, high):
    return st.integers(low * 1000, high * 1000).map(lambda number: number / 1000) | st.integers(low, high)


controls = st.lists(
    st.tuples(decimals(-1, 1), decimals(0, 1), decimals(0, 1), decimals(0, 30)), min_size=3, max_size=3
)
junk = st.binary(max_size=6) | st.sampled_from(
    [b",", b'"', b"\n", b"\0", b".jpg", b"{", b"e999", b"[]", b";"]
)
edits = st.lists(st.tuples(st.floats(0, 1), st.integers(0, 40), junk), min_size=1, max_size=4)


@pytest.fixture(scope="module")
def udacity(tmp_path_factory):
    return udacity_log(tmp_path_factory.mktemp("udacity")) / "driving_log.csv"


@pytest.fixture(scope="module")
def catalog(tmp_path_factory):
    return tub_v2(tmp_path_factory.mktemp("tub")) / "catalog_0.catalog"


@pytest.fixture(
    scope="module", params=["driving_log.csv", "labels.csv", "data.txt", "catalog_0.catalog", "manifest.json"]
)
def index(request, tmp_path_factory):
    folder, name = tmp_path_factory.mktemp("log"), request.param
    if name == "driving_log.csv":
        udacity_log(folder)
    elif name == "labels.csv":
        numbered_log(folder, "time,image,steering\n0,0.jpg,0.5\n1,1.jpg,-0.5\n2,2.jpg,0\n")
    elif name == "data.txt":
        numbered_log(folder, "0.jpg 10.5,2018-07-01 17:09:44:912\n1.jpg -3,2018-07-01 17:09:44:962\n", name)
    else:
        tub_v2(folder, deleted=[1])
    return folder / name, (folder / name).read_bytes()


def spell(rows, between, point, prefix="IMG/"):
    values = (between.join(f"{value:g}".replace(".", point) for value in row) for row in rows)
    return "\n".join(udacity_line(frame, text, prefix, between) for frame, text in enumerate(values))


@seeded
@given(
    rows=controls,
    style=st.sampled_from([(",", "."), (", ", "."), (", ", ","), (";", "."), (";", ","), ("\t", ",")]),
    folder=st.text("ab ,ü1.\\/", max_size=12),
    header=st.booleans(),
)
def test_labels_survive_any_locale_and_folder_name(udacity, rows, style, folder, header):
    heading = UDACITY_HEADER.replace(",", style[0]) + "\n"
    log = read_one(write(udacity, heading * header + spell(rows, *style, f"C:\\{folder}\\IMG\\")))
    assert (labels(log), skips(log)) == ([row[0] for row in rows], {})


@seeded
@given(rows=controls)
def test_bare_decimal_commas_are_read_rightly_or_not_at_all(udacity, rows):
    rows[0] = (0, 0, 0, 0)  # has one reading, so the log is never empty
    log = read_one(write(udacity, spell(rows, ",", ",")))
    assert labels(log) == [rows[row.line - 1][0] for row in log.rows]
    assert len(log.rows) + skips(log).get("ambiguous decimal commas", 0) == 3


@seeded
@given(cut=st.integers(1, len(record(1)) - 1), nuls=st.integers(0, 3))
def test_a_record_cut_anywhere_costs_only_itself(catalog, cut, nuls):
    write(catalog, record(0) + "\n" + record(1)[:cut] + "\0" * nuls + record(2) + "\n")
    log = read_one(catalog.parent)
    assert labels(log) == [0, 0.02]
    assert log.skipped


@seeded
@given(edits=edits)
def test_any_damage_gives_sound_rows_or_a_message(index, edits):
    path, content = index
    for share, length, insert in edits:
        start = int(share * len(content))
        content = content[:start] + insert + content[start + length :]
    try:
        logs = read_logs([write(path, content).parent])
    except SteeringError as error:
        assert str(path.parent) in str(error)
    else:
        rows = [row for log in logs for row in log.rows]
        assert rows
        assert all(abs(row.steering) <= 1 and row.image.startswith(str(path.parent)) for row in rows)
