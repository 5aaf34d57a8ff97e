import csv
import io
import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from clipferry_ops.errors import CommandFailed
from clipferry_ops.id_lists import IdList, read_id_list

USER, GROUP = 123456789, -1001234567890


def read(text):
    return read_id_list(text, max_ids=50)


@pytest.mark.parametrize(
    "form",
    [
        "U\nG",
        "\ufeffU\r\n\r\nG\r\n",
        "U\rG",
        "U, G,",
        "U;G",
        "U # Ann, id\nG",
        "U\tG",
        "# id, name\nU  # Ann, 42\n#7\nG",
        "\"U\",'G'",
        '="U"\n“G”',
        "U.0\n\u22121001234567890",
        "id\nU\nid\nG",
        'age,name,User ID\n31,"Ann,\n7",U\n,,\n# gone\n5,Club,G',
        "sep=;\nMembers, 2026\n\nname;chat_id\nAnn, Lee;U\nClub;G",
        "#\tid\n1\tU\n2\tG",
        '[U, "G"]',
        '{"users": [{"age": 3, "userId": U}, {"id": G}]}',
    ],
)
def test_a_list_reads_the_same_however_it_was_saved(form):
    text = form.replace("User", "user").replace("U", str(USER)).replace("G", str(GROUP))

    assert read(text) == IdList((USER, GROUP), duplicates=0)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("7\n1.23457E+11", "Line 2: .*Excel"),
        ("7\n-1,00123E+12", "Line 2: .*Excel"),
        ("id\n1,23457E+11", "Line 2: .*Excel"),
        ("[7, 1.23457e+11]", "Item 2: .*Excel"),
        ("7\n\n@ann", "Line 3: '@ann' is a username"),
        ("123,456,789", "Line 1: .*thousands"),
        ('id,name\n"123.000",Ann', "Line 2: .*thousands"),
        ("7,Ann", "Line 1: 'Ann' .*headed id"),
        ("1,620000001,5", "Line 1: .*no header"),
        ("1\t620000001\t5\r\n2\t620000002\t5", "Line 1: .*no header"),
        ('# members\n"620000001";"5"', "Line 2: .*no header"),
        ('"1,-1001234567890"', "Line 1: .*no header"),
        ("620000001,,2026", "Line 1: .*no header"),
        ("620000001,1700000000\n\n620000002,1700000001", "Line 3: .*no header.*column 2 .*times"),
        ("620000001,1700000000\n620000002,1700000001,250000", "no header.*times"),
        ("620000001,1700000000,\n7620000002,1700000001", "no header.*times"),
        ("620000001,1700000000\n620000002", "Line 1: .*times.*line of its own"),
        ("1700000000000;620000001", "column 1 .*times"),
        ("620000001,1700000000,250000", "column 2 .*times"),
        ("620000001,20261201", "column 2 .*dates"),
        ("620000001,52428800\n620000002,1048576", "column 2 .*sizes"),
        ("620000001,15551234567\n620000002,447700900123", "column 2 .*phone"),
        ("620000001,-1001234567890\n620000002,-1001234567890", "column 2 .*groups"),
        ("1;7;5\n2;8;", "Line 2: .*no header"),
        ("7\nid\n8", "Line 2: 'id' is not an id"),
        ("id,user_id\n1,7", "Line 1: both"),
        ('name,id\n"A\nB",7\nAnn,', "Line 4: the id is missing"),
        ("name,id\nAnn,31,7", "Line 2: .*more cells"),
        ("name,id\n#Ann,7", "Line 2: .*comment or a row"),
        ('id,name\n7,"Ann\n8,Bob', "Line 2: a quote"),
        ("[7,\n8,]", "Line 2: the JSON is broken"),
        ("[true]", "Item 1"),
        ("[NaN]", "Item 1: 'NaN'"),
        pytest.param("[" * 100_000, "must be a list", id="deep"),
        pytest.param("9" * 200_000, "Line 1", id="long"),
        ("PK\3\4\0", "as CSV"),
        ("id\n# nobody", "no ids"),
        ("\n".join(map(str, range(1, 52))), "over 50 ids"),
    ],
)
def test_a_fault_is_named_with_its_place(text, message):
    with pytest.raises(CommandFailed, match=message):
        read(text)


@pytest.mark.parametrize(
    "text", ["7,8,9", "7\n620000001\n9", "620000001,\n620000002,\n9,", "620000001, 777000\n9"]
)
def test_a_list_is_not_taken_for_a_table(text):
    assert len(read(text).ids) == 3


@pytest.mark.parametrize("width", [23, 40, 79])
@pytest.mark.parametrize("step", [1, 271_828_183])
def test_a_wrapped_list_is_a_list(width, step):
    ids = (*(620_000_001 + step * it for it in range(30)), GROUP)

    assert read(textwrap.fill(", ".join(map(str, ids)), width)).ids == ids


@pytest.mark.parametrize(
    "text",
    [
        "620000001,620000002,\n620000003,620000004,\n",
        "620000001,620000002 # a\n-1001234567890,-1001234567891 # groups",
        "-1001234567890;-1001234567891\n-1001234567892;-1001234567893",
        "620000001,1700000000,7620000002,620000003",
        "11,12\n13,14",
        "100001,100002\n100003,-1001234567890",
    ],
)
def test_several_ids_on_each_line_are_a_list(text):
    assert len(read(text).ids) == 4


@given(
    st.lists(
        st.tuples(st.text("ab7 ,;\t\"'\n@"), st.integers(-(10**13), 10**13).filter(bool)),
        min_size=1,
        max_size=20,
    ),
    st.sampled_from(",;\t"),
)
def test_other_columns_never_change_the_ids(rows, delimiter):
    file = io.StringIO()
    csv.writer(file, delimiter=delimiter).writerows([("name", "id"), *rows, *rows])
    ids = tuple(dict.fromkeys(peer_id for _, peer_id in rows))

    assert read(file.getvalue()) == IdList(ids, duplicates=2 * len(rows) - len(ids))


@given(st.lists(st.sampled_from([*",;\t\n\r\"'#[]{}:-.@ \0²", "id", "E+", "0", "4711"])))
def test_any_text_gives_only_ids_that_it_holds_or_a_printable_refusal(pieces):
    text = "".join(pieces)
    try:
        is_sound = all(str(it) in text for it in read(text).ids)
    except CommandFailed as error:
        is_sound = str(error).isprintable()
    assert is_sound
