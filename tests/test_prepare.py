"""Taxonomies, log-ratios and depth matching."""

import biom
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from studies import counts, data_of

from q2_micronet.inference import transform
from q2_micronet.prepare import taxonomy
from q2_micronet.prepare.labels import labels
from q2_micronet.prepare.levelling import match_depths


@pytest.mark.parametrize(
    ("taxon", "second_level", "label"),
    [
        ("k__Bacteria; p__Firmicutes; c__Bacilli; o__; f__; g__; s__", "Firmicutes", "Bacilli"),
        ("k__B; p__P; c__C; o__O; f__F; g__Bacteroides; s__fragilis", "P", "Bacteroides fragilis"),
        ("d__Bacteria; p__Bacillota; c__C; o__O; f__Fam; g__uncultured", "Bacillota", "Fam"),
        ("D_0__Bacteria;D_1__Proteobacteria;D_2__SAR11 clade", "Proteobacteria", "SAR11 clade"),
        ("d__Bacteria;p__Bacillota_A;c__C;o__O;f__F;g__G;s__G sp900", "Bacillota_A", "G sp900"),
        ("k__Fungi;p__Ascomycota;c__unidentified", "Ascomycota", "Ascomycota"),
        ("Eukaryota;Rhizaria;Cercozoa;Endomyxa;", "Rhizaria", "Endomyxa"),
        ("Bacteria(100);Firmicutes(100);unclassified(67);", "Firmicutes", "Firmicutes"),
        ("Bacteria;Firmicutes;Firmicutes_unclassified", "Firmicutes", "Firmicutes"),
        ("k__Bacteria|p__Firmicutes|c__Bacilli", "Firmicutes", "Bacilli"),
        ("k__Bacteria;__;__", "", "Bacteria"),
        ("Unassigned;__", "", "Unassigned"),
        (
            "k__B|p__P|c__C|o__O|f__F|g__Dorea|s__Dorea_longicatena|t__SGB4581",
            "P",
            "Dorea_longicatena",
        ),
        ("k__B|p__P|g__Escherichia|s__Escherichia_unclassified", "P", "Escherichia"),
        ("k__B|p__P|f__Fam|g__Fam_noname", "P", "Fam"),
        ("k__Fungi;p__P;g__Mucor;s__Mucor_mucedo;sh__SH1.10FU", "P", "Mucor_mucedo"),
        ("k__Fungi;p__P;o__Helotiales;f__Helotiales_fam_Incertae_sedis", "P", "Helotiales"),
        ("k__Eukaryota_2759;p__Chordata_7711;s__Salmo trutta_8032", "Chordata", "Salmo trutta"),
        (
            "d__Bacteria;p__Bacillota_A_368345;g__Blautia_A_141781",
            "Bacillota_A_368345",
            "Blautia_A_141781",
        ),
        ("Animalia;Arthropoda;Insecta;None;None", "Arthropoda", "Insecta"),
        ("d:Bacteria(1.00),p:Firmicutes(0.98),g:Dorea(0.80)", "Firmicutes", "Dorea"),
        ("Bacteria|Firmicutes|Dorea", "Firmicutes", "Dorea"),
        ("Bacteria, Firmicutes, Dorea", "Firmicutes", "Dorea"),
        ('"Bacteria;Firmicutes;Dorea"', "Firmicutes", "Dorea"),
        ('Bacteria;"Bacteroidetes"', "Bacteroidetes", "Bacteroidetes"),
        (
            "D_0__B;D_1__SAR86 clade;D_2__unidentified marine bacterium",
            "SAR86 clade",
            "SAR86 clade",
        ),
    ],
)
def test_every_database_gives_its_levels_and_a_label(taxon, second_level, label):
    assert taxonomy.names(taxonomy.split(taxon))[1] == second_level
    assert labels(["id"], [taxon]) == [label]


def test_a_collapsed_id_keeps_the_name_that_it_reached():
    ids = [
        "s__Escherichia_unclassified",
        "g__Dorea|s__Dorea_x|t__SGB1",
        "g__Dorea|s__Dorea_x|t__SGB2",
    ]
    assert labels(ids, ids) == ["unclassified Escherichia", "Dorea_x (SGB1)", "Dorea_x (SGB2)"]


def test_levels_go_by_their_prefix_where_lineages_skip_or_add_ranks():
    taxa = ["d__B|p__P|c__C|o__O|f__F|g__A|s__A a", "d__B|p__P|c__C|f__F|g__Gap|s__Gap a"]
    taxa.append("d__E|k__Fungi|p__P|c__C|o__O|f__F|g__Mucor|s__Mucor a")
    assert [id_.split(";")[3::2] for id_ in taxonomy.collapse(taxa, 6)] == [
        ["o__O", "g__A"],
        ["o__", "g__Gap"],
        ["o__O", "g__Mucor"],
    ]
    assert taxonomy.collapse(taxa[2:], 6) == ["d__E;k__Fungi;p__P;c__C;o__O;f__F"]


@pytest.mark.parametrize(
    "ids", [["gi|1|ref|A", "gi|2|ref|B"], ["1,2,3-triol", "2,4,6-triol"], ["P|g__A"]]
)
def test_other_ids_with_separators_are_no_lineages(ids):
    assert not taxonomy.are_lineages(ids)


def test_one_name_under_two_parents_stays_distinct():
    taxa = ["B;FamA;Clostridium", "B;FamB;Clostridium", "B;FamA;uncultured", "B;FamB;g__", "B;FamB"]
    ids = taxonomy.collapse(taxa, 3)
    assert len(set(ids)) == 5
    assert labels(ids, ids) == [
        "Clostridium (FamA)",
        "Clostridium (FamB)",
        "uncultured FamA",
        "unclassified FamB 1",
        "unclassified FamB 2",
    ]


@settings(deadline=None, derandomize=True)
@given(st.lists(st.sampled_from(["A", "A 1", "A 2", "B;A", "C;A", "A (B)", "", "g__"]), max_size=9))
def test_labels_are_always_unique(taxa):
    assert len(set(labels([f"id{k}" for k in range(len(taxa))], taxa))) == len(taxa)


def test_transform_keeps_zeros_and_order_and_ignores_each_samples_scale():
    values = np.array([[1, 0, 4, 16], [7, 7, 0, 0], [0, 0, 0, 0], [0.5, 0, 2, 8]])
    result = transform(biom.Table(values.T, list("dcba"), list("zyxw")))
    expected = np.log(4) * np.array([[-1, 0, 0, 1], [0, 0, 0, 0], [0, 0, 0, 0], [-1, 0, 0, 1]])
    np.testing.assert_allclose(result.matrix_data.toarray().T, expected, atol=1e-12)
    assert list(result.ids()) + list(result.ids("observation")) == list("zyxwdcba")


def test_multiplicative_replacement_keeps_totals_and_ratios():
    table = counts(20, 12)
    replaced = np.exp(data_of(table).logs(1, "multiplicative"))
    np.testing.assert_allclose(replaced.sum(axis=1), table.sum(axis=1))
    ratios = pd.DataFrame(table / replaced).where(table > 0)
    np.testing.assert_allclose(ratios.min(axis=1), ratios.max(axis=1))
    assert 0 < replaced[table == 0].min() <= replaced[table == 0].max() < 1


def test_matching_depths_equalises_zeros_and_leaves_the_shallow_group_alone():
    table, groups = counts(400, 30, depth=600, absence=0), np.arange(400) >= 100
    table[groups] = counts(400, 30, depth=6000, absence=0)[groups]
    matched = match_depths(data_of(table, groups=groups * 1), np.random.default_rng(0)).counts
    np.testing.assert_array_equal(matched[~groups], table[~groups])
    assert (table[groups] == 0).mean() < (table[~groups] == 0).mean() - 0.1
    assert (matched[groups] == 0).mean() == pytest.approx((matched[~groups] == 0).mean(), abs=0.02)
