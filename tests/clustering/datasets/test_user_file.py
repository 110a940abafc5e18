import gzip

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from sklearn.datasets import load_iris

import medbench
from medbench import InputError
from medbench.clustering.datasets.data_file import DataFile
from medbench.clustering.datasets.user_file import read_data

IRIS = load_iris(as_frame=True)
POINTS = IRIS.data
NAMED = POINTS.assign(Species=IRIS.target_names[IRIS.target])
CLEAN = NAMED.to_csv(index=False)
BARE = POINTS.to_csv(index=False, header=False)
ORDINARY = {
    "clean": CLEAN,
    "tabs": NAMED.to_csv(index=False, sep="\t"),
    "semicolons and decimal commas": NAMED.to_csv(index=False, sep=";", decimal=","),
    "the same with no header": POINTS.to_csv(index=False, header=False, sep=";", decimal=","),
    "quoted decimal commas": NAMED.to_csv(index=False, decimal=","),
    "spaces": BARE.replace(",", "   "),
    "comma and space": CLEAN.replace(",", ", "),
    "byte-order mark": "\ufeff" + BARE,
    "Windows line ends": CLEAN.replace("\n", "\r\n"),
    "no header": BARE,
    "title": "Fisher's irises, 1936\n\n" + CLEAN,
    "padded title": "Iris,,,,\n" + CLEAN,
    "title and no header": "Iris data\n" + BARE,
    "blank rows": "\n" + CLEAN.replace("\n", "\n\n") + ",,,,\n  \n",
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "pandas index": NAMED.to_csv(),
    "index and no header": POINTS.to_csv(header=False),
    "Id column": NAMED.to_csv(index_label="Id"),
    "R's row names": NAMED.to_csv(index_label=False),
    "numbered header": pd.DataFrame(POINTS.to_numpy()).to_csv(index=False),
    "numbered header and index": pd.DataFrame(POINTS.to_numpy()).to_csv(),
    "numeric target": IRIS.frame.to_csv(index=False),
    "units under the header": CLEAN.replace("\n", "\ncm,cm,cm,cm,\n", 1),
    "UTF-16": CLEAN.encode("utf-16"),
    "Windows-1252": CLEAN.replace("setosa", "sétosa").encode("cp1252"),
    "NumPy's header": "# a b c d\n" + BARE.replace(",", " "),
}


@pytest.fixture
def read(tmp_path):
    def read(text, metric="euclidean", **options):
        (tmp_path / "data.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_data(DataFile(file="data.csv", home=tmp_path, **options), metric)

    return read


@pytest.mark.parametrize("way", ORDINARY)
def test_iris_saved_in_ordinary_ways(read, way):
    assert np.array_equal(read(ORDINARY[way]).values, POINTS)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("4.9,3.0", "4.9,", 1), r"row 3, column 2 \(sepal width.*missing"),
        (BARE.replace("3.5", "NA", 1), "row 1, column 2: the value is missing"),
        (CLEAN.replace("4.7", "4.7cm", 1), "row 4, column 1.*'4.7cm' is not"),
        (IRIS.frame.to_csv(index=False, header=False), "column 5 looks like labels"),
        (NAMED.sample(frac=1, random_state=0).to_csv(header=False), "looks like an index"),
        (NAMED.to_csv(index_label="flower"), "flower looks like an index"),
        (CLEAN + "876.5,458.6,563.7,179.9,Total\n", "row 152 looks like a total"),
        (BARE + "876.5,458.6,563.7,179.9\n", "row 151 looks like a total"),
        (CLEAN * 2 + "1,2,3,4,5,6,7\n", "not a regular table"),
        ("0,1,2\n4,5,7\n9,9,1\n", "header or data"),
        ('x,y\n"1,200",3\n"2,400",5\n', "decimals or thousands"),
        ("n;seconds\n800;1\n1.600;4\n", "decimals or thousands"),
        ("0,2,3\n2,0,1\n3,1,0\n", "--metric precomputed"),
        ("", "no table"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "bytes",
)
def test_doubtful_files_get_a_message_that_names_the_cause(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_labels_columns_and_standardising(read):
    table = read(CLEAN, label_column="SPECIES", columns=["1", "Petal Width (cm)"], standardise=True)
    assert np.array_equal(table.labels, IRIS.target)
    assert table.values.std(axis=0) == pytest.approx([1, 1])
    assert "150 rows; columns used: sepal length (cm), petal width (cm);" in table.summary
    assert "Species (labels)" in table.summary


@pytest.mark.parametrize("index", [True, False])
@pytest.mark.parametrize("header", [True, False])
def test_a_matrix_with_or_without_names(read, header, index):
    matrix = cdist(np.arange(5)[:, None], np.arange(5)[:, None]).astype(int)
    text = pd.DataFrame(matrix).to_csv(header=header, index=index)
    assert np.array_equal(read(text, "precomputed").values, matrix)


def test_npy(tmp_path):
    np.save(tmp_path / "iris.npy", POINTS)
    assert np.array_equal(
        read_data(DataFile(file="iris.npy", home=tmp_path), "euclidean").values, POINTS
    )
    np.save(tmp_path / "pickle.npy", np.array([{}]))
    with pytest.raises(InputError, match="not a NumPy array of numbers"):
        read_data(DataFile(file="pickle.npy", home=tmp_path), "euclidean")


def test_or_library_takes_shortest_paths_and_the_last_of_a_repeated_edge(read):
    table = read(" 3 4 2\n 1 2 1\n 2 3 4\n 1 3 90\n 2 1 6\n")
    assert (table.values.tolist(), table.k) == ([[0, 6, 10], [6, 0, 4], [10, 4, 0]], 2)
    with pytest.raises(InputError, match="4 edges but has 3"):
        read(" 3 4 2\n 1 2 1\n 2 3 4\n 1 3 90\n")


@pytest.mark.parametrize(
    ("file", "label", "rows", "cost"),
    [
        ("camel_id_gaps.csv", "Segment", 12, 28.2736),
        ("camel_id.csv", "Segment", 12, 28.2736),
        ("numeric_header.csv", None, 12, 12.6635),
        ("comments_between.txt", "3", 12, 12.6635),
        ("double_tabs.txt", "3", 12, 12.6635),
        ("windows_1252.csv", None, 4, 0.1414),
    ],
)
def test_files_that_are_easily_misread(cases, file, label, rows, cost):
    values = read_data(
        DataFile(file=file, home=cases / "points", label_column=label), "euclidean"
    ).values
    assert values.shape == (rows, 2)
    assert medbench.cluster(values, 3).cost == pytest.approx(cost, abs=1e-4)


@pytest.mark.parametrize("name", ["refractive index", "NO", "key", "target"])
def test_a_measurement_is_not_dropped_for_its_name(read, name):
    text = POINTS.rename(columns={POINTS.columns[0]: name}).to_csv(index=False)
    assert np.array_equal(read(text).values, POINTS)


@pytest.mark.parametrize("separator", ["\t", ", ", ";"])
def test_a_space_in_a_name_does_not_split_it(read, separator):
    rows = [["shop", "staff", "floor"], *([f"Shop {i}", 3 * i % 7, 5 * i % 9] for i in range(9))]
    text = "\n".join(separator.join(map(str, row)) for row in rows)
    assert read(text).values.tolist() == [row[1:] for row in rows[1:]]


def test_tiny_values_are_not_taken_for_a_total(read):
    assert read((POINTS * 1e-10).to_csv(index=False)).values.shape == POINTS.shape


def test_a_gene_table_is_read_whole(read):
    genes = pd.DataFrame(np.random.default_rng(0).random((30, 8000)).round(3)).add_prefix("g")
    assert np.array_equal(read(genes.to_csv(index=False)).values, genes)


@pytest.mark.parametrize("file", ["iris.csv.gz", "iris.parquet", "iris.xlsx", "iris.arff"])
def test_the_fields_formats(tmp_path, file):
    attributes = "".join(f"@attribute {name} numeric\n" for name in "abcd")
    species = f"@attribute Species {{{','.join(IRIS.target_names)}}}\n"
    arff = f"@relation iris\n{attributes}{species}@data\n{CLEAN.partition(chr(10))[2]}"
    {
        ".gz": lambda path: path.write_bytes(gzip.compress(CLEAN.encode())),
        ".parquet": NAMED.to_parquet,
        ".xlsx": lambda path: NAMED.to_excel(path, index=False, startrow=2),
        ".arff": lambda path: path.write_text(arff),
    }[(tmp_path / file).suffix](tmp_path / file)
    found = read_data(DataFile(file=file, home=tmp_path, label_column="species"), "euclidean")
    assert np.array_equal(found.values, POINTS)
    assert np.array_equal(found.labels, IRIS.target)
    (tmp_path / file).write_bytes(b"\x00\x01 damaged")
    with pytest.raises(InputError, match=file):
        read_data(DataFile(file=file, home=tmp_path), "euclidean")


@pytest.mark.parametrize("name", ["r15", "hdbscan"])
def test_a_benchmark_suites_two_files(shared, name):
    folder, labels = shared / "suites", f"{name}.labels0.gz"
    found = read_data(DataFile(file=f"{name}.data.gz", labels=labels, home=folder), "euclidean")
    truth = np.loadtxt(folder / labels)
    np.testing.assert_allclose(found.values, np.loadtxt(folder / f"{name}.data.gz"), rtol=1e-12)
    assert np.array_equal(found.labels < 0, truth == 0)
    assert len(set(zip(found.labels, truth, strict=True))) == len(set(truth))


def test_labels_in_a_second_file_must_match_the_rows(read, tmp_path):
    (tmp_path / "y.txt").write_text("\n".join(["noise", *NAMED.Species[1:]]))
    assert read(BARE, labels="y.txt").labels.tolist() == [-1, *IRIS.target[1:]]
    (tmp_path / "y.txt").write_text("a\nb\n")
    with pytest.raises(InputError, match="2 labels, and there are 150"):
        read(BARE, labels="y.txt")


def test_text_and_gaps_point_to_gower(read):
    assert "gower" in read(CLEAN.replace("Species", "colour")).summary
    gap = CLEAN.replace("Species", "colour").replace("4.9,3.0", "4.9,", 1)
    with pytest.raises(InputError, match="gower"):
        read(gap)
    assert read(gap, "gower").values.shape == (150, 5)
