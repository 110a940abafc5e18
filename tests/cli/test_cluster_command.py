import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris
from sklearn.metrics import silhouette_score

IRIS = load_iris(as_frame=True).data


def test_it_writes_each_row_with_its_cluster(cli):
    frame = IRIS.assign(code=[f"x{row}" for row in range(150)], note="=1+1")
    cli.write("in.csv", "A title\n\n" + frame.to_csv(index=False, sep=";", decimal=","))
    out = cli("cluster in.csv --k 3 --algorithm pam --gap --out out.csv")
    written = cli.table("out.csv")
    assert written[[*IRIS, "code"]].equals(frame[[*IRIS, "code"]])
    assert set(written.note) == {"'=1+1"}
    assert written.index[written.is_medoid].tolist() == [7, 78, 112]
    assert sorted(written.cluster[written.is_medoid]) == [0, 1, 2]
    for shown in ("98.1312", "0.01%", f"{silhouette_score(IRIS, written.cluster):.3f}", "x78"):
        assert shown in out


def test_of_several_k_the_best_silhouette_is_written(cli):
    IRIS.to_csv("in.csv", index=False)
    out = cli("cluster in.csv --k 2,3,4 --out out.csv")
    assert "Using fasterpam" in out
    assert "Wrote k = 2" in out
    assert set(cli.table("out.csv").cluster) == {0, 1}


def test_many_rows_get_onebatch_pam(cli):
    np.save("in.npy", np.random.default_rng(0).random((10_001, 3), np.float32))
    assert "Using onebatch-pam" in cli("cluster in.npy --k 2 --out out.csv")
    assert cli.table("out.csv").is_medoid.sum() == 2


def test_gower_takes_categories_and_gaps(cli):
    cli.write("in.csv", "city,age\nOslo,30\noslo,\nOslo,32\nLima,31\nLima,33\n,33\n")
    assert "gower" in cli("cluster in.csv --k 2", status=2)
    cli("cluster in.csv --k 2 --metric gower --algorithm pam --out out.csv")
    assert pd.factorize(cli.table("out.csv").cluster)[0].tolist() == [0, 0, 0, 1, 1, 1]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--k 2 --out in.csv", "would overwrite"),
        ("--k 2 --out link.csv", "would overwrite"),
        ("--k 2 --out absent/out.csv", "a folder that exists"),
        ("--k 151", "from 1 to the 150 rows"),
        ("", "give --k"),
        ("--k 2 --metric gover", "did you mean 'gower'"),
    ],
)
def test_bad_input_is_named_and_nothing_is_lost(cli, flags, message):
    cli.write("in.csv", text := IRIS.to_csv(index=False))
    (cli.folder / "link.csv").symlink_to("in.csv")
    assert message in cli(f"cluster in.csv {flags}", status=2)
    assert (cli.folder / "in.csv").read_text() == text
