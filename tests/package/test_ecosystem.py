"""SciPy, scikit-learn, Matplotlib, pandas, Dask and einops take plait's arrays."""

import contextlib
import importlib.util
import sqlite3
from pathlib import Path

import dask.array
import einops
import numpy
import pandas
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image
from scipy import integrate, interpolate, linalg, ndimage, optimize, signal, sparse, stats
from sklearn import linear_model, model_selection

import plait
from harness import assert_same, quietly, run_python

MODULES = integrate, interpolate, linalg, ndimage, optimize, signal, sparse, stats, einops, Image
LIBRARIES = {
    module.__name__.rpartition(".")[2]: module
    for module in (*MODULES, linear_model, model_selection)
} | {"pd": pandas, "da": dask.array}

ACCEPTED = """
stats.ttest_ind(X[:10], X[10:]).pvalue
stats.norm.pdf(y, y.mean(), y.std())
signal.filtfilt(*signal.butter(2, 0.2), y)
integrate.simpson(X, axis=0)
integrate.solve_ivp(lambda _, u: xp.array([u[1], -xp.sin(u[0])]), (0, 1), y[:2], t_eval=t).y
interpolate.CubicSpline(t, y)(t / 2)
linalg.cho_solve(linalg.cho_factor(X.T @ X), y[:4])
ndimage.gaussian_filter(X, 1.0)
optimize.minimize(xp.cos, y[:1], jac=lambda w: -xp.sin(w), method="L-BFGS-B").x
optimize.curve_fit(lambda u, a, b: a * xp.exp(b * u), t, xp.exp(t))[0]
sparse.csr_array(X) @ y[:4]
linear_model.LogisticRegression().fit(X, c).predict_proba(X)
model_selection.cross_val_score(linear_model.Ridge(), X, y, cv=2)
pd.DataFrame(X, index=t).describe()
pd.DataFrame({"y": y, "c": c}).groupby("c").sum()
pd.Series(y) * t + y.max() - (t + pd.Series(y))
pd.DataFrame(X).iloc[c]
pd.DataFrame(X)[y > 0].loc[y[y > 0] < 2, c.max()]
pd.Series(y)[y > 0].iloc[c.argmax()]
pd.DataFrame(X).assign(total=y.sum())
Image.fromarray((abs(X) * 50).astype("uint8").T)
""".strip().splitlines()

ACCEPTED_BY_FALLING_BACK = """
sparse.csr_array(X) + X
X - sparse.csr_array(X * 3)
pd.Series(t).apply(xp.sqrt)
pd.DataFrame(X).groupby(numpy.asarray(c)).agg(xp.mean)
""".strip().splitlines()

TABLES = """
pd.Series([1.5, None, y.max()])
pd.Series([y.max(), "text"])
pd.Series(y.astype("float32").max(), index=[c.min(), c.max()])
[{"peak": row.max(), "at": row.argmax(), "rises": row[1] > row[0]} for row in X]
pd.DataFrame(X).assign(peak=y.max())
pd.Series(t).map(lambda u: xp.array([u, 0.5]).max())
pd.Series(y).groupby(c).agg(lambda group: xp.array(group).max())
pd.Series(y).iloc[c.min() : y.argmax() + 1]
pd.DataFrame(X) - X[::-1]
pd.unique(c)
""".strip().splitlines()

KEPT = """
einops.rearrange(X, "(a b) c -> c a b", b=4)
einops.reduce(X, "(a b) c -> c a", "mean", b=4)
einops.repeat(y, "a -> a b", b=2)
einops.einsum(X, y, "row column, row -> column")
einops.pack([X, y], "a *")[0]
(da.from_array(X, chunks=(10, 4), asarray=False) * 2 + 1).compute(scheduler="sync")
da.from_array(X, chunks=7, asarray=False).mean(axis=0).compute(scheduler="threads")
(X * da.from_array(X, chunks=7, asarray=False) + X).compute(scheduler="sync")
""".strip().splitlines()

PLOTS = """
axes.plot(t, X), axes.axhline(y.mean()), axes.set_xlim(t.min(), t.max() / 2)
axes.scatter(t, y, c=y, s=abs(y) * 9), axes.fill_between(t, y, where=y > 0)
axes.imshow(X, vmin=X.min())
axes.contourf(*xp.meshgrid(t[:4], t), X)
axes.hist(X)
axes.boxplot(X)
""".strip().splitlines()

# What SciPy and scikit-learn compute in the arrays' own namespace, if SCIPY_ARRAY_API is set.
STANDARD = """
special.logsumexp(X, axis=1)
special.softmax(X, axis=1)
stats.ttest_ind(X[:10, :], X[10:, :]).pvalue
stats.zscore(X)
fft.irfft(fft.rfft(X, axis=0), axis=0)
signal.fftconvolve(X, X[:3, :3], mode="same")
integrate.tanhsinh(lambda u: xp.exp(-u * u), xp.asarray(0.0), xp.abs(y[:4])).integral
differentiate.derivative(xp.sin, y).df
ndimage.gaussian_filter(X, 1.0)
decomposition.PCA(2, svd_solver="full").fit_transform(X)
linear_model.Ridge(solver="svd").fit(X, y).predict(X)
discriminant_analysis.LinearDiscriminantAnalysis().fit(X, c).predict_proba(X)
""".strip().splitlines()


def run(call, xp, **names):
    rng = numpy.random.default_rng(0)
    X = rng.normal(size=(20, 4))
    y = X.sum(axis=1) + rng.normal(size=20)
    data = {"X": X, "y": y, "c": (y > 0).astype(int), "t": numpy.linspace(0, 1, 20)}
    names |= {name: xp.array(values) for name, values in data.items()}
    with quietly():
        return eval(call, {"xp": xp, "numpy": numpy, **names})


def assert_agree(got, want, call):
    assert_same(numpy.asarray(got), numpy.asarray(want), rtol=1e-6, atol=1e-9, path=call)


@pytest.mark.parametrize("call", ACCEPTED + ACCEPTED_BY_FALLING_BACK)
def test_a_library_gives_what_it_gives_for_numpys_arrays(call, monkeypatch):
    monkeypatch.setenv("PLAIT_FALLBACK", "error" if call in ACCEPTED else "allow")
    assert_agree(run(call, plait, **LIBRARIES), run(call, numpy, **LIBRARIES), call)


@pytest.mark.parametrize("call", KEPT)
def test_einops_and_dask_compute_with_plait(call):
    got = run(call, plait, **LIBRARIES)
    assert isinstance(got, plait.ndarray)
    assert_agree(got, run(call, numpy, **LIBRARIES), call)


@pytest.mark.parametrize("call", TABLES)
def test_pandas_makes_the_same_table(call):
    got, want = (pandas.DataFrame(run(call, xp, pd=pandas)) for xp in (plait, numpy))
    pandas.testing.assert_frame_equal(got, want)


@pytest.mark.parametrize("call", PLOTS)
def test_matplotlib_draws_the_same_picture(call):
    def draw(xp):
        canvas = FigureCanvasAgg(Figure(figsize=(1, 1), dpi=60))
        axes = canvas.figure.add_subplot()
        axes.set_axis_off()
        run(call, xp, axes=axes)
        canvas.draw()
        return numpy.array(canvas.buffer_rgba())

    assert_same(draw(plait), draw(numpy))


def test_scipy_minimises_with_plaits_gradient():
    def cost(w):
        return ((w - plait.arange(3)) ** 2).sum()

    value_and_grad = plait.value_and_grad(cost)
    best = optimize.minimize(
        lambda w: value_and_grad(plait.array(w)), plait.ones(3), jac=True, method="L-BFGS-B"
    )
    assert_same(best.x, numpy.arange(3.0), atol=1e-6)


@pytest.mark.parametrize("order", ["plait, einops", "einops, plait"])
def test_a_library_may_be_imported_before_plait_or_after(order):
    source = f"import {order}; print(einops.reduce(plait.ones((2, 3)), 'a b -> a', 'sum'))"
    assert run_python(source) == "[3. 3.]"


def test_scipy_and_scikit_learn_compute_in_plaits_namespace_when_asked():
    source = f"""
        import sys
        sys.path[:0] = {[str(folder) for folder in Path(__file__).parents[:2]]}
        import test_ecosystem
        test_ecosystem.check_standard_calls()
    """
    run_python(source, SCIPY_ARRAY_API="1")


def check_standard_calls():
    importlib.import_module("sklearn").set_config(array_api_dispatch=True)
    for call in STANDARD:
        name = call.partition(".")[0]
        package = "scipy" if importlib.util.find_spec(f"scipy.{name}") else "sklearn"
        names = {name: importlib.import_module(f"{package}.{name}")}
        got = run(call, plait, **names)
        assert isinstance(got, plait.ndarray), call
        assert_agree(got, run(call, numpy, **names), call)


def test_sqlite_stores_scalars_as_numbers_and_arrays_as_bytes():
    row = plait.array([1.0, 1.5]).sum(), plait.arange(4).sum(), plait.arange(2, dtype="uint8")
    with contextlib.closing(sqlite3.connect(":memory:")) as database:
        assert database.execute("select ?, ?, ?", row).fetchone() == (2.5, 6, b"\0\1")
