"""Edge lists as Excel, R and people save them."""

import pandas as pd
import pytest
import shared_data

from q2_micronet.files.edge_list import read_edge_list

CLEAN = "source\ttarget\tweight\n001\tNA\t0.5\nNA\tb é\t-0.25\n"
SPELLINGS = {
    "excel": "\ufeffSource,Target,Weight\r\n001,NA,0.5\r\nNA,b é,-0.25\r\n,,\r\n\r\n",
    "european excel": "sep=;\nsource;target;weight\n001;NA;0,5\nNA;b é;-2,5E-01\n",
    "old mac": CLEAN.replace("\n", "\r"),
    "write.csv": '"","from","to","weight"\n"1","001","NA",0.5\n"2","NA","b é",-0.25\n',
    "write.table": '"from"\t"to"\t"weight"\n"1"\t"001"\t"NA"\t0.5\n"7"\t"NA"\t"b é"\t-0.25\n',
    "named rows": "from\tto\tweight\nx\t001\tNA\t0.5\ny\tNA\tb é\t-0.25\n",
    "netcomi": "v1,v2,asso\n001,NA,0.5\nNA,b é,-0.25\n",
    "typed": "source, target, weight\n001, NA, .5\n\nNA, b é, \N{MINUS SIGN}0.25",
    "title": 'Table S1: "edges", all\n\n' + CLEAN,
    "comment header": "#" + CLEAN,
    "reordered": "WEIGHT\ttarget\tsource\n0.5\tNA\t001\n-0.25\tb é\tNA\n",
    "margins": ",source,target,weight,,\n,001,NA,0.5,,\n,NA,b é,-0.25,,\n",
    "trailing separator": "source,target,weight\n001,NA,0.5,\nNA,b é,-0.25,\n",
    "both directions": CLEAN + "NA\t001\t0.50\nb é\tNA\t-0.25\n",
}


@pytest.fixture
def read(tmp_path):
    def read_(text, encoding="utf-8"):
        (tmp_path / "e.txt").write_bytes(text.encode(encoding))
        return read_edge_list(tmp_path / "e.txt")

    return read_


@pytest.mark.parametrize("text", [CLEAN, *SPELLINGS.values()], ids=["clean", *SPELLINGS])
def test_every_spelling_gives_the_same_network(read, text):
    network = read(text)
    expected = {"source": ["001", "NA"], "target": ["NA", "b é"], "weight": [0.5, -0.25]}
    pd.testing.assert_frame_equal(network.edges, pd.DataFrame(expected))
    assert network.nodes["degree"].to_dict() == {"001": 1, "NA": 2, "b é": 1}
    assert "recipe" not in network.model


def test_extra_columns_get_the_kind_that_they_look_like(read):
    edges = read("from,to,weight,q,n,code,ok\na,b,1,NA,3,007,TRUE\nb,c,1,1e-3,4,8,FALSE\n").edges
    assert [dtype.kind for dtype in edges.dtypes] == list("OOffiOb")
    assert (edges["q"][1], edges["code"][0]) == (0.001, "007")


def test_commas_in_extra_columns_are_decimal_only_if_the_file_shows_it(read):
    assert read("source\ttarget\tweight\tq\na\tb\t0,5\t1,234\n").edges["q"][0] == 1.234
    assert read("source\ttarget\tweight\tq\na\tb\t0.5\t1,234\n").edges["q"][0] == "1,234"


def test_lineages_become_taxa_and_labels(read):
    nodes = read("source,target\nk__B; g__Blautia,k__B; g__Dorea\n").nodes
    assert list(nodes["label"]) == ["Blautia", "Dorea"]
    assert list(nodes["taxon"]) == list(nodes.index)


def test_a_header_alone_is_a_network_with_no_edges(read):
    assert read("source,target,weight\n").signed_pairs() == {}


def test_the_published_oral_network_imports_with_unit_weights():
    network = read_edge_list(shared_data.path("reference/cozine-oral-edges.tsv"))
    assert list(network.edges["weight"]) == [1] * 59
    assert "weight 1" in network.notes[0].message


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN + "NA\t001\t0.4\n", "line 4: .* weight 0.4 here but 0.5 at e.txt, line 2"),
        ("title\n\n" + CLEAN + "\nx\tx\t1\n", "line 7: 'x' is joined to itself"),
        (CLEAN + "x\ty\t7\n", "line 4: the weight 7.0 is outside"),
        (CLEAN + "x\ty\tNA\n", "line 4: the weight is missing"),
        (CLEAN + "x\ty\n", "line 4: the weight is missing"),
        (CLEAN + "x\ty\thigh\n", "line 4: weight is 'high'"),
        (CLEAN + "x\t\t1\n", "line 4: the source or target is blank"),
        (CLEAN + "NA \ty\t1\n", "line 4: the IDs 'NA ' and 'NA' differ only in spaces"),
        (CLEAN + "b\N{NO-BREAK SPACE}é\ty\t1\n", "line 4: the IDs .* differ only in spaces"),
        (CLEAN + '"x\ty\t1\n', "line 4: a quoted cell is broken"),
        ("source,target,weight\n1,2,0,5\n3,4,0,25\n", "line 2: the row has 4 cells"),
        ("a\tb\t0.5\n", "line 1: no header names the columns"),
        ("", "line 1: no header names the columns"),
    ],
)
def test_a_faulty_edge_list_is_refused_by_line(read, text, message):
    with pytest.raises(ValueError, match=f"^e.txt, {message}"):
        read(text)


def test_another_encoding_is_refused_by_line(read):
    with pytest.raises(ValueError, match=r"line 3: this is not UTF-8"):
        read(CLEAN, "cp1252")
