import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from recordings.csv_log import read_log
from recordings.errors import BadInput
from scenes.pendubot.scene import Pendubot

HEADER = "time,pos_meas1,pos_meas2,vel_meas1,vel_meas2,tau_con1,tau_con2"
ROWS = "0,0.5,1,2,3,4,5\n0.1,-1.5e-1,1,2,3,4,6.25\n"
CLEAN = f"{HEADER}\n{ROWS}"
VALUES = [[0, 0.5, 1, 2, 3, 4, 5], [0.1, -0.15, 1, 2, 3, 4, 6.25]]


def read(folder, content):
    path = folder / "log.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_log(path, Pendubot.log_layouts)[1]


def with_columns(names):
    filler = ",9" * len(names.split(","))
    return f"{HEADER},{names}\n" + ROWS.replace("\n", f"{filler}\n")


ORDINARY = {
    "clean": CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no final newline": CLEAN.rstrip(),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16 with tabs": CLEAN.replace(",", "\t").encode("utf-16"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "spaces and capitals": CLEAN.replace(",", " , ").upper(),
    "title and blanks": ("Läufe, März\n\n" + CLEAN.replace("\n", "\n,,\n")).encode("cp1252"),
    "commented header": "# " + CLEAN,
    "reversed": "\n".join(",".join(line.split(",")[::-1]) for line in CLEAN.splitlines()),
    "beside a plan": with_columns("pos1,pos2,vel1,vel2,tau1,tau2"),
    "simulation": "time,pos1,pos2,vel1,vel2,tau1,tau2\n" + ROWS,
    "old": "time,meas_pos1,meas_pos2,meas_vel1,meas_vel2,tau1,tau2\n" + ROWS,
    "named joints": "time,shoulder_pos,elbow_pos,shoulder_vel,elbow_vel,shoulder_torque,"
    "elbow_torque\n" + ROWS,
}


@pytest.mark.parametrize("name", ORDINARY)
def test_ordinary_files_give_the_same_numbers(tmp_path, name):
    assert read(tmp_path, ORDINARY[name]).tolist() == VALUES


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no header"),
        (HEADER, "no rows"),
        (CLEAN.replace("tau_con2", "tau_meas2"), "line 1: the column 'tau_con2' is missing"),
        (ORDINARY["beside a plan"].replace("pos_meas2", "x"), "'pos_meas2' is missing"),
        (with_columns("time"), "'time' appears more than once"),
        (CLEAN.replace("0.5", ""), "line 2: 'pos_meas1' is empty"),
        (CLEAN.replace("6.25", "nan"), "line 3: 'tau_con2' holds 'nan'"),
        (CLEAN + "0.05,0,0,0,0,0,0\n", "line 4: time goes back"),
        (CLEAN + "0.2,0,0", "line 4: the row has 3 cells"),
        (CLEAN.replace(".", ","), "line 2: the row has 8 cells"),
        (CLEAN.replace(",", ";").replace("6.25", "6,250"), "line 3.*decimal mark"),
        (f"{HEADER}\n0,0,0,0,0,0,1.50e-03\n1,0,0,0,0,0,1.5", "line 3.*cut off"),
    ],
)
def test_doubtful_files_are_refused_with_line_and_cause(tmp_path, content, message):
    with pytest.raises(BadInput, match=message):
        read(tmp_path, content)


@given(st.integers(0, len(CLEAN)), st.binary(max_size=12))
def test_any_damage_gives_finite_numbers_or_a_message(tmp_path_factory, at, noise):
    try:
        table = read(
            tmp_path_factory.getbasetemp(), CLEAN[:at].encode() + noise + CLEAN[at:].encode()
        )
    except BadInput as error:
        assert "log.csv" in str(error)
    else:
        assert np.isfinite(table).all()
