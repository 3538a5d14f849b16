"""The worked solution: each step as a formula, with the numbers put in, and its result."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from suora.data.tables import Cells
from suora.diagnostics.diagnosis import Diagnosis
from suora.formula.tokens import match_column
from suora.inference import statistics
from suora.inference.coefficients import coefficient_table, null_values, root_squares
from suora.inference.textbook import by_table, exact_t, normal_equations, table_row
from suora.render.elements import Element, Grid, Heading, Math, Text
from suora.render.sentences import equation, findings
from suora.render.tables import anova_grid, coefficient_grid
from suora.wording import brief, counted, figure, p_phrase, percent

SHOWN_ROWS, SHOWN_TERMS = 50, 10
SAMPLE_ROWS = 10
"""Of a table too long to work by hand."""
MEAN_X = "x\u0304"


@dataclass
class Worked:
    diagnosis: Diagnosis
    level: float
    alternative: str
    null: Mapping[str, float] | None
    digits: int
    table: bool
    predicted: Cells | None
    """On the model's scale, with the term's own value as "x" for a line."""

    def __post_init__(self) -> None:
        self.model = self.diagnosis.model
        self.estimate = estimate = self.model.estimate
        self.is_line = estimate.is_line and estimate.intercept and not estimate.design.is_weighted
        self.n, self.df = estimate.n, estimate.df_resid
        self.found = coefficient_table(estimate, self.level, self.alternative, self.null)
        self.t_star = exact_t(estimate, self.level)
        if self.is_line:
            # Far from zero, x and the intercept cancel, and a student needs those digits too.
            spread = self.model.spread
            self.digits = min(self.digits + int(np.log10(max(abs(spread.mean[1]) / spread.sd[1] / 3, 1))), 15)

    def f(self, value: float) -> str:
        return figure(value, self.digits)

    def put(self, value: float) -> str:
        """As an operand."""
        return f"({self.f(value)})" if value < 0 else self.f(value)

    def parts(self) -> list[Element]:
        start = [self._data, self._line] if self.is_line else [self._matrices]
        steps = [*start, self._residuals, self._variation, self._errors, self._test, self._intervals, self._predictions]
        parts = [part for step in steps for part in step()]
        numbers = iter(range(1, len(parts)))
        return [Heading(f"{next(numbers)}. {part.text}") if isinstance(part, Heading) else part for part in parts]

    def _data(self) -> Iterator[Element]:
        spread, f, put = self.model.spread, self.f, self.put
        (mean_y, mean_x), (sd_y, sd_x), covariance = spread.mean, spread.sd, spread.covariance[1]
        yield Heading("The data")
        x, y = self.estimate.terms[1], self.estimate.design.response.node.label
        lead = "There are" if (x, y) == ("x", "y") else f"x is {x} and y is {y}, in"
        yield Text(f"{lead} n = {self.n:,} rows.")
        yield from self._mean_and_sd("x", MEAN_X, mean_x, sd_x, spread.squares[1])
        yield from self._mean_and_sd("y", "ȳ", mean_y, sd_y, spread.squares[0])
        products, r = spread.products[1], statistics.r(self.estimate)
        yield Math(f"s_xy = Σ(x − {MEAN_X})(y − ȳ) / (n − 1) = {f(products)} / {self.n - 1} = {f(covariance)}")
        yield Math(f"r = s_xy / (s_x · s_y) = {f(covariance)} / ({put(sd_x)} · {put(sd_y)}) = {f(r)}")

    def _mean_and_sd(self, letter: str, bar: str, mean: float, sd: float, squares: float) -> Iterator[Element]:
        f, total = self.f, brief(mean * self.n, self.digits + 4)
        yield Math(f"{bar} = Σ{letter} / n = {total} / {self.n} = {f(mean)}")
        yield Math(f"s_{letter} = √(Σ({letter} − {bar})² / (n − 1)) = √({f(squares)} / {self.n - 1}) = {f(sd)}")

    def _line(self) -> Iterator[Element]:
        spread, f, put, (b0, b1) = self.model.spread, self.f, self.put, self.estimate.coef
        (mean_y, mean_x), (sd_y, sd_x), r = spread.mean, spread.sd, statistics.r(self.estimate)
        yield Heading("The least-squares line")
        yield Math(f"b₁ = r · s_y / s_x = {f(r)} · {f(sd_y)} / {f(sd_x)} = {f(b1)}")
        yield Math(f"b₀ = ȳ − b₁ · {MEAN_X} = {f(mean_y)} − {put(b1)} · {put(mean_x)} = {f(b0)}")
        yield Text(equation(self.estimate), "strong")

    def _matrices(self) -> Iterator[Element]:
        estimate, w = self.estimate, "W" * self.estimate.design.is_weighted
        yield Heading("The normal equations")
        weights = " W has the weights on its diagonal." * bool(w)
        yield Text(
            f"X has a row for each of the n = {self.n:,} observations "
            f"and a column for each of the p = {len(estimate.terms)} terms.{weights}"
        )
        yield Math(f"b = (Xᵀ{w}X)⁻¹ Xᵀ{w}y")
        if len(estimate.terms) <= SHOWN_TERMS:
            products, sums, inverse = normal_equations(estimate)
            for title, matrix, last, column in (
                (f"Xᵀ{w}X", products, f"Xᵀ{w}y", sums),
                ("Its inverse", inverse, "b", estimate.coef),
            ):
                rows = [
                    [term, *map(self.f, row), self.f(value)]
                    for term, row, value in zip(estimate.terms, matrix, column, strict=True)
                ]
                yield Grid([title, *estimate.terms, last], rows)
        yield Text(equation(estimate), "strong")

    def _residuals(self) -> Iterator[Element]:
        estimate, f, p = self.estimate, self.f, self.estimate.rank
        yield Heading("Fitted values and residuals")
        yield Math("ŷ = b₀ + b₁ · x" if self.is_line else "ŷ = X b")
        yield Math("e = y − ŷ")
        if self.model.source:
            yield self._residual_grid()
        squares, lost = "Σw · e²" if estimate.design.is_weighted else "Σe²", "2" if self.is_line else "p"
        sse, variance = statistics.sse(estimate), estimate.sigma**2
        yield Text(f"Fitting {counted(p, 'coefficient')} leaves {self.df:,} degrees of freedom.")
        yield Math(f"s² = {squares} / (n − {lost}) = {f(sse)} / {self.df} = {f(variance)}")
        yield Math(f"s = √({f(variance)}) = {f(estimate.sigma)}")

    def _residual_grid(self) -> Grid:
        rows, is_long = self.diagnosis.survey.rows, self.n > SHOWN_ROWS
        columns = {"x": rows.terms()[1]} if self.is_line else {}
        columns |= {"y": rows.response, "ŷ": rows.fitted, "e": rows.residual, "e²": rows.residual**2}
        if self.estimate.design.is_weighted:
            columns["w"] = rows.weighted(np.ones(len(rows.residual))) ** 2
        table = np.array(list(columns.values())).T
        shown = [list(map(self.f, row)) for row in table[: SAMPLE_ROWS if is_long else self.n]]
        if is_long:
            shown.append(["…"] * len(columns))
        return Grid(list(columns), shown, ())

    def _variation(self) -> Iterator[Element]:
        estimate, f = self.estimate, self.f
        sst, ssm, r2 = estimate.sst, estimate.ssm, statistics.r2(estimate)
        total, centre = "Σw · " if estimate.design.is_weighted else "Σ", " − ȳ" * estimate.intercept
        yield Heading("How much the model explains")
        yield Math(f"SST = {total}(y{centre})² = {f(sst)}")
        yield Math(f"SSM = {total}(ŷ{centre})² = {f(ssm)}")
        yield Math(f"SSE = SST − SSM = {f(sst)} − {f(ssm)} = {f(statistics.sse(estimate))}")
        yield Math(f"R² = SSM / SST = {f(ssm)} / {f(sst)} = {f(r2)}")
        if self.is_line:
            yield Math(f"r² = {self.put(statistics.r(estimate))}² = {f(r2)}")
        yield Text(
            f"The model explains {figure(100 * r2, self.digits - 1)}% of the variation "
            f"in {estimate.design.response.node.label}{'' if estimate.intercept else ' about zero'}."
        )
        yield anova_grid(estimate)

    def _errors(self) -> Iterator[Element]:
        estimate, f = self.estimate, self.f
        yield Heading("Standard errors")
        if not self.is_line:
            yield Text("With C the inverse above:")
            yield Math("SE_j = s · √(C_jj)")
            yield coefficient_grid(estimate, self.level, self.alternative, self.null)
            return
        squares, mean = root_squares(estimate)[1] ** 2, self.model.spread.mean[1]
        yield Math(f"S_xx = Σ(x − {MEAN_X})² = {f(squares)}")
        yield Math(f"SE(b₁) = s / √(S_xx) = {f(estimate.sigma)} / √({f(squares)}) = {f(estimate.se[1])}")
        yield Math(
            f"SE(b₀) = s · √(1/n + {MEAN_X}² / S_xx) "
            f"= {f(estimate.sigma)} · √(1/{self.n} + {self.put(mean)}² / {f(squares)}) = {f(estimate.se[0])}"
        )
        yield Text(
            "The spread of x is in the denominator: the wider it is, the less the same scatter can tilt the line."
        )

    def _tested(self) -> list[tuple[int, str]]:
        """The columns whose tests are worked, each with its subscript."""
        count = len(self.estimate.terms)
        columns = range(min(int(self.estimate.intercept), count - 1), min(count, SHOWN_TERMS))
        named = [self.estimate.terms.index(str(match_column(name, self.estimate.terms))) for name in self.null or ()]
        return [(j, {0: "₀", 1: "₁"}.get(j, f"_{j}")) for j in sorted({*columns, *named})]

    def _test(self) -> Iterator[Element]:
        f, found, alpha = self.f, self.found, 1 - self.level
        relation = {"two-sided": "≠", "less": "<", "greater": ">"}[self.alternative]
        for j, mark in self._tested():
            null, p = null_values(self.estimate, self.null)[j], found["p_value"][j]
            term = self.estimate.terms[j]
            what = "the intercept" if j < self.estimate.intercept else "the slope" if self.is_line else term
            yield Heading(f"The test of {what}")
            yield Math(f"H₀: β{mark} = {brief(null)}")
            yield Math(f"H₁: β{mark} {relation} {brief(null)}")
            given = f"({brief(null)})" if null < 0 else brief(null)
            yield Math(
                f"t = (b{mark} − {given}) / SE(b{mark}) "
                f"= ({f(found['estimate'][j])} − {given}) / {f(found['std_error'][j])} = {f(found['statistic'][j])}"
            )
            claim = {"≠": "differs from", "<": "is below", ">": "is above"}[relation]
            subject = what if j < self.estimate.intercept else f"the coefficient of {term}"
            outcome = f"reject H₀: {subject}" if p < alpha else f"do not reject H₀: the data do not show that {subject}"
            exact = f" ({figure(p, 2)})" if 0 < p < 0.001 else ""
            yield Text(
                f"With {self.df:,} degrees of freedom, {p_phrase(p)}{exact}. "
                f"At the {percent(alpha)} level, {outcome} {claim} {brief(null)}."
            )

    def _interval(self, formula: str, centre: float, se: float, low: float, high: float) -> Iterator[Element]:
        f = self.f
        yield Math(
            f"{formula} = {f(centre)} ± {figure(self.t_star, max(self.digits, 4))} · {f(se)} = {f(low)} to {f(high)}"
        )
        if self.table and table_row(self.df, self.level)[0] != self.df:
            t, low, high = by_table(centre, se, self.df, self.level)
            yield Math(f"table: {f(centre)} ± {t:.3f} · {f(se)} = {f(low)} to {f(high)}")

    def _intervals(self) -> Iterator[Element]:
        found = self.found
        yield Heading(f"{percent(self.level)} confidence intervals")
        row, t = table_row(self.df, self.level)
        printed = f" In a printed table, the last row not above {self.df:,} is {row}, with t* = {t:.3f}." * self.table
        printed = " A printed table has this row." if printed and row == self.df else printed
        yield Text(f"With {self.df:,} degrees of freedom, t* = {figure(self.t_star, max(self.digits, 4))}.{printed}")
        for j, mark in dict([*self._tested(), (0, "₀")]).items():
            yield from self._interval(
                f"b{mark} ± t* · SE(b{mark})",
                *(found[name][j] for name in ("estimate", "std_error", "conf_low", "conf_high")),
            )
        yield from map(Text, findings(self.model, self.level))

    def _predictions(self) -> Iterator[Element]:
        if self.predicted is None:
            return
        for k in range(len(self.predicted["fit"])):
            yield from self._prediction({name: column[k] for name, column in self.predicted.items()})

    def _prediction(self, row: dict[str, float]) -> Iterator[Element]:
        estimate, f, put = self.estimate, self.f, self.put
        yield Heading(f"Prediction at {row['label']}")
        if self.is_line:
            mean, squares = self.model.spread.mean[1], root_squares(estimate)[1] ** 2
            symbols = f"1/n + (x − {MEAN_X})² / S_xx"
            numbers = f"1/{self.n} + ({brief(row['x'], self.digits + 2)} − {put(mean)})² / {f(squares)}"
            b0, b1 = estimate.coef
            yield Math(f"ŷ = b₀ + b₁ · x = {f(b0)} + {put(b1)} · {put(row['x'])} = {f(row['fit'])}")
            errors = [f"s · √({one}{symbols}) = {f(estimate.sigma)} · √({one}{numbers})" for one in ("", "1 + ")]
        else:
            yield Math(f"ŷ = xᵀ b = {f(row['fit'])}")
            errors = ["s · √(xᵀ C x)", f"s · √({'1/w' if estimate.design.is_weighted else '1'} + xᵀ C x)"]
        kinds = (
            ("The mean of all such observations:", "mean", "se_fit", "conf"),
            ("One new observation, which also has its own scatter:", "new", "se_pred", "pred"),
        )
        for (words, mark, se, ends), formula in zip(kinds, errors, strict=True):
            yield Text(words)
            yield Math(f"SE_{mark} = {formula} = {f(row[se])}")
            yield from self._interval(
                f"ŷ ± t* · SE_{mark}", row["fit"], row[se], row[f"{ends}_low"], row[f"{ends}_high"]
            )
        yield from self._undone(row)
        if row["extrapolated"]:
            yield Text("This lies outside the fitted data, where the model may not hold.", "note")

    def _undone(self, row: dict[str, float]) -> Iterator[Element]:
        response = self.estimate.design.response
        if not (response.is_transformed and self.model.can_undo):
            return
        fit, *ends = response.undo(
            np.array([row[key] for key in ("fit", "conf_low", "conf_high", "pred_low", "pred_high")])
        )
        median, new = (" to ".join(map(self.f, sorted(own))) for own in (ends[:2], ends[2:]))
        yield Text(
            f"Those are values of {response.node.label}. With the transform undone, the predicted {response.column} is "
            f"{self.f(fit)}. That is a median, not a mean. "
            f"Its interval is {median}, and that of a new observation {new}."
        )
