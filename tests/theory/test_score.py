"""Scoring populations, in the shapes that other programs export."""

import gzip
import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.oracles import minimiser
from tests.theory.files import loaded, pays, rules_in, through_file
from xcs_theory.analysis import analyze
from xcs_theory.errors import InputError
from xcs_theory.loading import load_problem
from xcs_theory.scoring.completeness import completeness
from xcs_theory.scoring.score import score, score_series
from xcs_theory.scoring.snapshots import snapshots_of


def _each(template, rules):
    return "".join(
        template.format(c=c, spaced=" ".join(c), bits=",".join(c), a=a, p=p, exp=exp, n=n) + "\n"
        for c, a, p, exp, n in rules
    )


def _xcsf(rules):
    classifiers = [
        {
            "error": 0,
            "numerosity": n,
            "experience": exp,
            "condition": {"type": "ternary", "string": c},
            "action": {"type": "integer", "action": a},
            "prediction": {"type": "constant", "prediction": [p]},
        }
        for c, a, p, exp, n in rules
    ]
    return json.dumps({"classifiers": classifiers}, indent="\t")


def _scikit(rules):
    # Users name these columns, and may take a name that means something elsewhere.
    bits = ",".join(["condition", "n", "action", "d", "e"][: len(rules[0][0])])
    return f"{bits},Class,Fitness,Prediction,Prediction Error,Numerosity,Experience\n" + _each(
        "{bits},{a}.0,0.5,{p},0.0,{n},{exp}", rules
    )


WRITERS = {
    "xcslib": lambda r: _each("78\t{c}\t{a}\t{p:.5e}\t0.00000e+00\t1e-02\t3e+01\t{exp}\t{n}", r),
    "xcspp": lambda r: (
        "Condition,Action,prediction,epsilon,F,exp,ts,as,n,acc\n"
        + _each("{spaced},{a},{p},0,0.5,{exp},99,30,{n},1", r)
    ),
    "xcsf": _xcsf,
    "scikit-xcs": _scikit,
    "xcs": lambda r: _each(
        "{c} => {a}\n    Time Stamp: 4\n    Average Reward: {p}\n    Error: 0.0\n"
        "    Experience: {exp}\n    Action Set Size: 1\n    Numerosity: {n}",
        r,
    ),
    "pyalcs": lambda r: _each(
        "Cond:{c} - Act:{a} - Num:{n} [fit: 0.041, exp: {exp}.00, pred: {p:.3f}]", r
    ),
    "xcslab": lambda r: (
        "condition,action,prediction,error,fitness,set_size,experience,numerosity\n"
        + _each("{c},{a},{p},0.0,0.5,30.0,{exp},{n}", r)
    ),
}
# For the 3-multiplexer. Of N = 160, an established rule needs 2, and experience above 20.
POPULATION = [
    ("#11", 1, 1000.0, 50, 5),
    ("00#", 0, 1000.0, 21, 1),
    ("00#", 0, 990.0, 21, 1),
    ("01#", 0, 0.0, 20, 140),
    ("1#1", 1, 1000.0, 50, 1),
    ("110", 1, 0.0, 50, 2),
    ("##1", 1, 700.5, 50, 10),
]


SUPERVISED = "Fitness,Accuracy,Numerosity,Avg Match Set Size,Correct Count,Match Count"


def listed(rules, names):
    """scikit-eLCS's list form."""
    text = f"Specified Values,Specified Attribute Names,phenotype,{SUPERVISED}\n"
    for condition, action in rules:
        given = {name: f"{s}.0" for name, s in zip(names, condition, strict=True) if s != "#"}
        text += f'"{", ".join(given.values())}","{", ".join(given)}",{action}.0,1,1,4,9.5,30,30\n'
    return text


def scored(problem, content, **options):
    return through_file(lambda path: score(problem, path, **options), content)


@pytest.mark.parametrize("program", WRITERS)
@pytest.mark.parametrize(
    "saved",
    [
        str.encode,
        lambda text: gzip.compress(("\ufeff" + text).replace("\n", "\r\n").encode(), mtime=0),
    ],
)
def test_each_programs_export(program, saved):
    result = scored("mux:3", saved(WRITERS[program](POPULATION)))
    assert (result.format, result.rows, result.rules, result.held) == (program, 7, 6, 3)
    assert result.percent_optimal == result.percent_cover == 100 * 3 / 8
    assert result.percent_general == pytest.approx(100 * 4 / 12)
    assert result.percent_established == 100 / 8
    missing = {("00#", 1), ("01#", 1), ("1#0", 0), ("1#0", 1), ("1#1", 0)}
    assert {(rule.condition, rule.action) for rule in result.missing} == missing
    assert {r.condition: (r.verdict, r.payoff, r.error) for r in result.classifiers} == {
        "00#": ("optimal", 1000, 0),
        "01#": ("optimal", 0, 0),
        "1#1": ("optimal", 1000, 0),
        "#11": ("maximally general", 1000, 0),
        "110": ("overspecific", 0, 0),
        "##1": ("overgeneral", 750, 375),
    }
    assert result.warnings == ()
    json.dumps(result.to_dict(), allow_nan=False)


RULES = st.tuples(
    st.text("01#", min_size=4, max_size=4),
    st.integers(0, 1),
    st.integers(-4000, 4000).map(lambda quarters: quarters / 4),
    st.integers(0, 10**6),
    st.integers(1, 999),
)


@pytest.mark.parametrize("program", WRITERS)
@given(st.lists(RULES, min_size=1, max_size=4))
def test_any_population_reads_back(program, rules):
    read = rules_in(WRITERS[program](rules), load_problem("parity:4"))
    assert [
        (r.condition, r.action, r.prediction, r.experience, r.numerosity) for r in read
    ] == rules


@given(
    st.dictionaries(st.text("01", min_size=3, max_size=3), st.integers(0, 1), min_size=1),
    st.lists(st.tuples(st.text("01#", min_size=3, max_size=3), st.integers(0, 1)), max_size=25),
)
def test_scores_agree_with_brute_force(function, population):
    problem = loaded("".join(f"{x},{y}\n" for x, y in function.items()))
    table, result = pays(problem), score(problem, population)
    held = {(seen, a) for c, a in population if (seen := minimiser.matched(table, c))}
    assert result.rules == len(held)
    covered = {(x, action) for seen, action in held for x in seen}
    assert result.to_dict()["completeness"] == len(covered) / (2 * len(table))
    assert result.unmatched == sum(not minimiser.matched(table, c) for c, _ in population)

    def partitions(left, sets):
        if not left:
            yield ()
        for part in sets:
            if left and min(left) in part and part <= left:
                yield from ((part, *rest) for rest in partitions(left - part, sets))

    size = found = 0
    for action in (0, 1):
        sets = [s for s in minimiser.spellings(table) if minimiser.is_accurate(table, s, action)]
        ways = list(partitions(frozenset(table), sets))
        least = min(map(len, ways))
        optima = [way for way in ways if len(way) == least]
        size += least
        found += max(sum((part, action) in held for part in way) for way in optima)
        for rule in (rule for rule in result.classifiers if rule.action == action):
            seen = minimiser.matched(table, rule.condition)
            if seen not in sets:
                assert rule.verdict == "overgeneral"
            elif any(seen in way for way in optima):
                assert rule.verdict == "optimal"
            else:
                inside = any(seen < other for other in sets)
                assert rule.verdict == ("overspecific" if inside else "maximally general")
    assert (result.size, result.held) == (size, found)


RIGHT = [("00#", 0), ("01#", 1), ("1#0", 0), ("1#1", 1)]


@pytest.mark.parametrize(
    ("program", "text"),
    [
        ("scikit-elcs", listed([*RIGHT, ("###", 0)], ["N0", "N1", "N2"])),
        ("scikit-elcs", listed(RIGHT, ["A_0", "R_0", "R_1"])),
        ("scikit-elcs", listed([*RIGHT, ("#11", 1)], ["x2", "x1", "x0"])),
        ("scikit-elcs", listed([*RIGHT, ("#11", 1)], ["select", "low", "high"])),
        (
            "exstracs",
            f"a,b,c,sick,{SUPERVISED},Epoch Complete\n"
            + "".join(f"{','.join(c)},{a}.0,1,1,4,9.5,30,30,True\n" for c, a in RIGHT),
        ),
    ],
)
def test_supervised_learners_hold_the_half_of_the_map_that_is_right(program, text):
    result = scored("mux:3", text)
    assert (result.format, result.percent_optimal, result.percent_established) == (program, 50, 50)


@pytest.mark.parametrize(
    ("template", "words"),
    [
        ("{c},{a},{p},0.0,0.9,{n},{exp}", "from column 0, the action from column 1"),
        ("{c} {a} {p} 0 1 2 3 4 5", "from column 0, the action from column 1"),
        ("101;{c};{a};{p};0", "from column 1, the action from column 2"),
        ("{bits},{a},{p}", "from columns 0 to 2, the action from column 3"),
    ],
)
def test_a_population_with_no_header_is_read_by_place(template, words, caplog):
    result = scored("mux:3", _each(template, POPULATION))
    assert (result.rules, result.held, result.percent_established) == (6, 3, None)
    assert {rule.condition: rule.prediction for rule in result.classifiers}["##1"] == 700.5
    assert words in caplog.text


@given(st.lists(st.tuples(st.text("01##", min_size=5, max_size=5), st.integers(0, 1)), max_size=9))
def test_completeness_agrees_with_brute_force(rules):
    problem = load_problem("parity:5")
    pairs = {(x, a) for c, a in rules for x in minimiser.matched(pays(problem), c)}
    assert completeness(problem, rules) == len(pairs) / 64
    padded = [(condition + "#" * 32, action) for condition, action in rules]
    assert completeness(load_problem("mux:37"), padded) == len(pairs) / 64


def test_completeness_past_its_limit_is_unknown(monkeypatch):
    monkeypatch.setattr("xcs_theory.scoring.completeness._MAX_STEPS", 0)
    result = score("mux:37", [("1" * 37, 0)], time_limit=0.1)
    assert result.completeness is None and "too many steps" in result.reasons["completeness"]


def test_a_mazes_bit_string_actions():
    rules = analyze("woods1").rules
    text = "".join(f"{r.condition}\t{r.action:03b}\t{r.payoff}\n" for r in rules)
    result = scored("woods1", text)
    assert (result.rules, result.percent_optimal, result.percent_established) == (31, 100, None)
    assert "experience" in result.reasons["percent_established"]
    # Sensors and actions run clockwise from north: 100 is south, and 110 is west.
    (south,) = scored("woods1", "########11######\t100\t1000").classifiers
    (west,) = scored("woods1", "############11##\t110\t1000").classifiers
    assert (south.action, south.payoff, west.action, west.payoff) == (4, 1000, 6, 1000)


def test_bits_in_the_opposite_order_are_noticed():
    text = "".join(f"{r.condition[::-1]},{r.action}\n" for r in analyze("mux:6").rules)
    assert "--reverse-bits" in scored("mux:6", text).warnings[0]
    turned = scored("mux:6", text, reverse_bits=True)
    assert (turned.percent_optimal, turned.warnings) == (100, ())


def test_a_population_of_another_problem_is_noticed():
    rules = [(r.condition, r.action, r.payoff, 99, 9) for r in analyze("mux:6").rules]
    assert "only 0 of them are" in scored("parity:6", WRITERS["xcslab"](rules)).warnings[0]


def test_tolerance_and_the_settings_of_established():
    # In figure 5, 00# pays action 0 either 1000 or 1100: an error of 50.
    verdicts = [
        score("kk:fig5", [("00#", 0)], tolerance=limit).classifiers[0].verdict
        for limit in (None, 50, 51)
    ]
    assert verdicts == ["overgeneral", "overgeneral", "optimal"]
    text = WRITERS["xcslab"](POPULATION)
    assert scored("mux:3", text, theta_sub=19).percent_established == 100 * 2 / 8
    assert scored("mux:3", text, population_size=161).percent_established == 0


def test_without_an_optimum_shares_are_unknown_and_rules_still_judged():
    result = score("parity:40", [("0" * 40, 1), ("#" * 40, 1)], time_limit=1)
    assert (result.percent_optimal, result.missing, result.held) == (None, None, None)
    assert "limit" in result.reasons["percent_optimal"]
    assert [(r.verdict, r.error) for r in result.classifiers] == [
        ("accurate", 0),
        ("overgeneral", 500),
    ]
    assert score_series("parity:40", {5: []}, time_limit=1).regret is None


def test_a_series_gives_the_curve_and_the_regret():
    rules = analyze("mux:3").rules
    series = score_series("mux:3", {400: rules, 100: rules[:4]})
    assert (series.trials, series.curve) == ((100, 400), (50, 100))
    assert series.regret == pytest.approx((0.75 * 100 + 0.25 * 300) / 400)
    assert score_series("mux:3", {0: rules, 10: rules}).regret == 0
    assert "<table" in series._repr_html_() + series.scores[0]._repr_html_()


def test_trials_are_given_or_named():
    paths = [Path("run3-1000.csv"), Path("run3-500.csv.gz")]
    assert snapshots_of(paths, "names") == {1000: paths[0], 500: paths[1]}
    assert snapshots_of(paths, "20, 10") == {20: paths[0], 10: paths[1]}
    for trials, words in [
        (None, "--trials"),
        ("500,1000", "another order"),
        ("5", "2 files came with 1 trial;"),
        ("5,5", "same trial"),
        ("soon", "takes names"),
    ]:
        with pytest.raises(InputError, match=words):
            snapshots_of(paths, trials)


def test_xcslibs_snapshots_count_two_problems_a_trial(caplog):
    early, late = (Path(f"population.mp11-0003-{n:015d}.gz") for n in (1000, 40_000))
    final = Path("population.mp11-0003.gz")
    assert snapshots_of([early, late, final], "names") == {500: early, 20_000: late}
    assert f"{final} is left out" in caplog.text
    assert snapshots_of([early, final], "500,900") == {500: early, 900: final}
    with pytest.raises(InputError, match="experiment number"):
        snapshots_of([final], "names")
    with pytest.raises(InputError, match="different experiments"):
        snapshots_of([early, Path("population.mp11-0004.gz")], "names")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("0#1#,1\n", "line 1: '0#1#' has 4 positions, but the problem has 3"),
        ("condition,action\n0#1,1\n11,0\n", "line 3: '11' has 2 positions.*leading zeros"),
        ("0#1,2\n", "line 1: '2' is not one of the problem's actions"),
        ("condition,action,numerosity\n0#1,1,0.5\n", "line 2: '0.5' is not a valid numerosity"),
        ("N0,N2,N1,Action,Fitness,Prediction,Prediction Error\n0,#,1,1,1,1,0", "out of order"),
        (listed([("1##", 1), ("#1#", 1), ("##1", 1)], "abc"), "whether 'a' comes before 'b'"),
        (listed([("#11", 1)], "abc"), "name 2 attributes"),
        (listed([("1##", 1)], ["b2", "b3", "b4"]), "name 1 attributes"),
        (listed([("2##", 1)], "abc"), "line 2: '2.0' does not have one bit"),
        ("condition,action,numerosity\n0#1,1,x\n0?1,1,1\n", "line 2: 'x'"),
        ('{"classifiers": [{"condition": {"type": "hyperrectangle"}}]}', "only ternary"),
        ('{"rules": [{"condition": "0#", "action": 1}]}', "rule 1: '0#'"),
        ("0#1 => 1\n Numerosity: 1\n0#0 = 1\n Numerosity: 2\n", "line 4"),
        ("0#1\n", "not a population format that xcslab reads"),
    ],
)
def test_a_bad_population_is_refused(text, words):
    with pytest.raises(InputError, match=words):
        scored("mux:3", text)


def test_a_poor_population_over_unlike_attributes_is_scored_and_never_turned_round():
    problem = "data:" + ",".join(f"{a}{b}={(a + b) % 2}" for a in range(5) for b in range(2))
    rules = [(f"{a}#", action) for a in range(5) for action in (0, 1)]
    assert {rule.verdict for rule in score(problem, rules).classifiers} == {"overgeneral"}
    with pytest.raises(InputError, match="a column for each attribute"):
        score(problem, rules, reverse_bits=True)


def test_named_columns_stand_in_any_order_and_a_stray_class_is_blamed(tmp_path):
    (table := tmp_path / "plants.csv").write_text(
        "soil,light,class\nclay,sun,rose\npeat,sun,fern\nsand,shade,fern\n"
    )
    text = "numerosity,class,light,soil\n3,fern,shade,#\n2,rose,#,clay\n"
    (rules := tmp_path / "rules.csv").write_text(text)
    found = {(r.condition, r.action, r.numerosity) for r in score(str(table), rules).classifiers}
    assert found == {("#0", 0, 3), ("0#", 1, 2)}
    rules.write_text(text.replace("rose", "rse"))
    with pytest.raises(InputError, match="line 3: 'rse'"):
        score(str(table), rules)
