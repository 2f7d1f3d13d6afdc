"""What the results of a built-in study say, in sentences computed from them."""

from collections.abc import Iterator

import numpy as np
import xarray as xr

from sweep.analysis.tables import with_error

CLEAR = 3  # standard errors


def holds_level(fit: xr.Dataset) -> xr.DataArray:
    """Bradley's (1978) liberal criterion: a rate from half to one and a half times its level."""
    alpha: float = fit.attrs["alpha"]
    return abs(fit["rejection_rate"] - alpha) <= alpha / 2


def band(fit: xr.Dataset) -> str:
    return f"{50 * fit.attrs['alpha']:g}% to {150 * fit.attrs['alpha']:g}%"


def share(hits: xr.DataArray, among: xr.DataArray) -> tuple[int, int]:
    hits, among = xr.broadcast(hits, among)
    return int((hits & among).sum()), int(among.sum())


def furthest(fit: xr.Dataset, among: xr.DataArray) -> str:
    distance = abs(fit["rejection_rate"] - fit.attrs["alpha"]).where(among)
    worst = fit.isel(distance.argmax(...))
    place = ", ".join(f"{dim} = {worst[dim].item()}" for dim in distance.dims)
    return f"{with_error(worst['rejection_rate'].item(), worst['rejection_rate_se'].item())} at {place}"


def extent(values: xr.DataArray, digits: str) -> str:
    least, most = (format(end.item(), digits) for end in (values.min(), values.max()))
    return f"is {least}" if least == most else f"runs from {least} to {most}"


def general(fit: xr.Dataset, binomial: xr.Dataset, mle: xr.Dataset, comparison: xr.Dataset) -> Iterator[str]:
    for title, summary in [("multivariate normal", fit), ("binomial", binomial)]:
        if (known := summary["rejection_rate"].notnull()).any():
            held, cases = share(holds_level(summary), known)
            yield (
                f"The {title} test rejects {band(summary)} of graphs in {held:,} of {cases:,} cases, and is "
                f"significantly off its level in {int(summary['off_nominal'].sum()):,}. The rate furthest from "
                f"the level is {furthest(summary, known)}."
            )
    paired = comparison.sel({"comparison": "dependence - independence"})
    if (known := paired["mse_difference_se"].notnull()).any():
        margin = CLEAR * paired["mse_difference_se"]
        better, worse = (int((sign * paired["mse_difference"] > margin).sum()) for sign in (-1, 1))
        yield (
            f"Assuming dependence gives the smaller MSE in {better:,} of {int(known.sum()):,} cells and the larger "
            f"in {worse:,}; elsewhere the two are within {CLEAR} paired standard errors."
        )
    if np.isfinite(efficiency := mle["efficiency"].drop_sel({"estimator": "moment"})).any():
        yield f"The MLEs' efficiency {extent(efficiency, '.3f')}."
