"""The gradients of the operators. They are made of operators, so they too can be compiled, mapped
and differentiated. Equal extremes share a gradient, and equal samples in a sort keep their order.
"""

import functools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import torch
from torch import Tensor

from .._calls.operation import OPERATIONS, Arguments, Family, Operation, leaves
from .._operations.binned import names_of
from .._operations.filters import mode_of
from .arguments import (
    Slot,
    bins_and_ranges,
    columns_of,
    dims_along,
    finds_edges,
    is_constant_in,
    join,
)

LIBRARY = torch.library.Library("bintally", "DEF")
# With more taps than this, a transform finds their gradient sooner.
_MAX_DIRECT_TAPS = 64


@dataclass
class Backward:
    operation: Operation
    arguments: Arguments
    results: Sequence[Any]  # as results_to_keep() gives them
    gradients: Sequence[Any]  # of the results; None for one that was not used

    @functools.cached_property
    def columns(self) -> list[Tensor]:
        return columns_of(self.operation, self.arguments)

    @property
    def samples(self) -> Tensor:
        return self.columns[0]

    @property
    def along(self) -> tuple[int, ...]:
        return dims_along(self.operation, self.arguments, self.samples.ndim)

    @functools.cached_property
    def ragged(self) -> tuple[Tensor, Tensor, Tensor] | None:
        """For each sample: its line, where that starts, and whether the sample is in any."""
        if self.arguments.get("offsets") is None:
            return None
        offsets = self.arguments["offsets"].to(self.samples.device, torch.int64).contiguous()
        places = torch.arange(self.samples.shape[0], device=offsets.device)
        lines = torch.searchsorted(offsets, places, right=True) - 1
        inside = (lines >= 0) & (lines < offsets.shape[0] - 1)
        lines = lines.clamp(0, max(offsets.shape[0] - 2, 0))
        return lines, offsets[lines], inside

    @functools.cached_property
    def chosen(self) -> Tensor:
        """The samples that took part."""
        chosen = torch.ones_like(self.samples, dtype=torch.bool)
        if (where := self.arguments.get("where")) is not None:
            chosen = chosen & (where if isinstance(where, Tensor) else bool(where))
        return chosen if self.ragged is None else chosen & self.ragged[2]

    def spread(self, of_lines: Tensor) -> Tensor:
        """Gives each sample the element of its line, by broadcasting if it can."""
        if self.ragged is not None:
            return torch.nn.functional.pad(of_lines, (0, 1))[self.ragged[0]]
        along = self.along
        return of_lines.reshape([1 if d in along else n for d, n in enumerate(self.samples.shape)])

    def share(self, gradient: Tensor, among: Tensor) -> Tensor:
        """Divides each line's gradient evenly among some of its samples."""
        how = {name: self.arguments.get(name) for name in ("axis", "offsets")}
        counts = self.spread(_call("sum", among, **how)).clamp(min=1)
        return torch.where(among, self.spread(gradient) / counts, 0)


def _call(name: str, *args: Any, **kwargs: Any) -> Any:
    return OPERATIONS[name].dispatch(args, kwargs)


# ---- Reductions and sorts ------------------------------------------------------------------------


def _sum(call: Backward) -> Tensor:
    return torch.where(call.chosen, call.spread(call.gradients[0]), 0)


def _mean(call: Backward) -> Tensor:
    return call.share(call.gradients[0], call.chosen)


def _minmax(call: Backward) -> Any:
    return sum(
        call.share(gradient, call.chosen & (call.samples == call.spread(end)))
        for end, gradient in zip(call.results, call.gradients, strict=True)
        if gradient is not None
    )


def _sort(call: Backward) -> Tensor:
    how = {name: call.arguments[name] for name in ("axis", "descending", "offsets")}
    order = _call("argsort", call.samples, **how)
    order = order if call.ragged is None else order + call.ragged[1]
    gradient = call.gradients[0]
    unsorted = torch.zeros_like(gradient).scatter(how["axis"] or 0, order, gradient)
    return unsorted.reshape(call.samples.shape)


def _ranks(call: Backward, keys: Tensor) -> Tensor:
    """Each sample's place once the lines have been sorted, and laid end to end."""
    places = torch.arange(keys.numel(), device=keys.device)
    if call.ragged is not None:
        offsets = call.arguments["offsets"].to(keys.device, torch.int64)
        covering = torch.cat([offsets.new_zeros(1), offsets, offsets.new_full((1,), keys.shape[0])])
        starts = covering[torch.searchsorted(covering, places, right=True) - 1]
        order = _call("argsort", keys, offsets=covering) + starts
        return torch.zeros_like(order).scatter(0, order, places)
    along = call.along
    last = tuple(range(keys.ndim - len(along), keys.ndim))
    moved = keys.movedim(along, last)
    order = _call("argsort", moved.reshape(-1, math.prod(keys.shape[dim] for dim in along)))
    ranks = torch.zeros_like(order).scatter(1, order, places.reshape(order.shape))
    return ranks.reshape(moved.shape).movedim(last, along)


def _quantile(call: Backward) -> Tensor:
    """The same quantile of the ranks says which two samples it lies between, and how far."""
    samples = call.samples
    if samples.numel() == 0:
        return torch.zeros_like(samples)
    ranks = _ranks(call, torch.where(call.chosen, samples.detach(), math.nan))
    in_place_of = torch.where(samples.isnan(), math.nan, ranks.double())
    changed = {"a": in_place_of, "where": call.chosen, "dtype": None, "out": None}
    places = call.operation.call(call.arguments | changed).reshape(-1)
    is_number = ~places.isnan()
    gradient = torch.where(is_number, call.gradients[0].reshape(-1), 0)
    places = torch.where(is_number, places, 0)
    onwards = places.frac()
    neighbours = torch.cat([places.floor(), places.ceil()]).long()
    shares = torch.cat([gradient * (1 - onwards), gradient * onwards]).to(samples.dtype)
    return shares.new_zeros(samples.numel()).index_put((neighbours,), shares, True)[ranks]


# ---- Filters -------------------------------------------------------------------------------------


class _Filter:
    """Any filter is a plain correlation of a signal that has been extended at both ends."""

    def __init__(self, call: Backward, convolves: bool) -> None:
        arguments, self.convolves = call.arguments, convolves
        is_centred = "mode" in arguments
        self.dim, self.gradient = call.along[0], call.gradients[0].movedim(call.along[0], -1)
        self.signal = call.samples.movedim(self.dim, -1)
        taps = arguments["weights" if is_centred else "w"]
        taps = torch.as_tensor(taps, dtype=torch.float64, device=self.signal.device)
        self.taps, width = taps.flip(0) if convolves else taps, len(taps)
        self.mode = mode_of(arguments["mode"]) if is_centred else "wrap"
        self.constant = arguments.get("cval", 0.0)
        start = arguments["origin"] + width // 2 * is_centred
        start = width - 1 - start if convolves else start
        length = self.signal.shape[-1]
        self.places = torch.arange(length + width - 1, device=taps.device) - start
        self.inside = (self.places >= 0) & (self.places < length)

    def sources(self) -> Tensor:
        """The sample that stands at each place of the extended signal."""
        length = self.signal.shape[-1]
        if self.mode in ("nearest", "constant"):
            return self.places.clamp(0, length - 1)
        if self.mode == "wrap":
            return self.places % length
        period = 2 * length if self.mode == "reflect" else max(2 * length - 2, 1)
        folded = self.places % period
        return torch.where(folded < length, folded, period - folded - int(self.mode == "reflect"))

    def of_extended(self) -> Tensor:
        width = len(self.taps)
        padded = torch.nn.functional.pad(self.gradient, (0, width - 1))
        extended: Tensor = _call(
            "convolve1d", padded, self.taps, mode="constant", origin=-(width // 2)
        )
        return extended

    def of_signal(self) -> Tensor:
        extended = self.of_extended()
        extended = torch.where(self.inside, extended, 0) if self.mode == "constant" else extended
        leading = extended.movedim(-1, 0)
        zeros = leading.new_zeros(self.signal.shape[-1], *leading.shape[1:])
        return zeros.index_put((self.sources(),), leading, True).movedim(0, self.dim)

    def of_constant(self) -> Tensor:
        return torch.where(self.inside | (self.mode != "constant"), 0, self.of_extended()).sum()

    def of_taps(self) -> Tensor:
        extended, gradient = self.signal.double()[..., self.sources()], self.gradient.double()
        if self.mode == "constant":
            extended = torch.where(self.inside, extended, self.constant)
        width, length = len(self.taps), gradient.shape[-1]
        if width <= _MAX_DIRECT_TAPS:
            windows = (extended.narrow(-1, tap, length) for tap in range(width))
            sums = torch.stack([(window * gradient).sum() for window in windows])
        else:
            size = length + width - 1
            spectra = torch.fft.rfft(extended) * torch.fft.rfft(gradient, size).conj()
            sums = torch.fft.irfft(spectra.reshape(-1, size // 2 + 1).sum(0), size)[:width]
        return sums.flip(0) if self.convolves else sums


def _filter(convolves: bool, call: Backward, parameter: str, _: int) -> Tensor:
    if call.samples.numel() == 0:
        return torch.zeros_like(call.arguments[parameter])
    own = _Filter(call, convolves)
    if parameter in call.operation.samples:
        return own.of_signal()
    return own.of_constant() if parameter == "cval" else own.of_taps()


def _rank_filter(call: Backward) -> Tensor:
    """The same filter of the samples' ranks tells which sample each result is. They are counted
    from the constant, which so has the rank 0 and takes no gradient."""
    samples, arguments = call.samples.detach().flatten(), call.arguments
    order = _call("argsort", samples)
    constant = torch.as_tensor(arguments["cval"]).detach().to(samples)
    below = ((samples < constant) | constant.isnan()).sum()
    places = torch.arange(samples.numel(), device=samples.device)
    ranks = torch.zeros_like(order).scatter(0, order, places) - below
    ranks, nothing = ranks.double() + (ranks >= 0), 0.0
    if arguments["nan"] == "omit":
        ranks = torch.where(samples.isnan(), math.nan, ranks)
        nothing = math.nan if math.isnan(arguments["cval"]) else 0.0
    how = {name: each for name, each in arguments.items() if name != "input"}
    how |= {"output": None, "cval": nothing}
    chosen = _call(call.operation.name, ranks.reshape(call.samples.shape), **how)
    chosen = chosen.flatten().nan_to_num().long()
    sources = order[(chosen - (chosen > 0).long() + below).clamp(max=samples.numel() - 1)]
    gradient = torch.where(chosen != 0, call.gradients[0].flatten(), 0)
    return torch.zeros_like(gradient).scatter_add(0, sources, gradient).reshape(call.samples.shape)


# ---- Histograms ----------------------------------------------------------------------------------


def _cells(call: Backward, sums: Tensor) -> tuple[Tensor, Tensor]:
    """Each sample's place among the sums of one variation, and whether it has one."""
    edges = call.results[1:]
    lengths = sums.shape[sums.ndim - len(call.columns) :]
    slices = torch.arange(sums.numel() // math.prod(lengths), device=sums.device)
    cells, inside = call.spread(slices), call.chosen
    for index, (column, length) in enumerate(zip(call.columns, lengths, strict=True)):
        bins = column.long()
        if edges:
            is_real = column.is_floating_point() or edges[index].is_floating_point()
            dtype = torch.float64 if is_real else torch.int64
            own, values = (each.detach().to(dtype) for each in (edges[index], column))
            bins = torch.searchsorted(own, values.contiguous(), right=True) - 1
            bins = torch.where(values == own[-1], length - 1, bins)
        cells, inside = cells * length + bins, inside & (bins >= 0) & (bins < length)
    return torch.where(inside, cells, 0), inside


def _widths(call: Backward, index: int) -> Tensor:
    later = len(call.columns) - 1 - index
    return call.results[1 + index].diff().double().reshape(-1, *[1] * later)


def _of_weights(call: Backward) -> Tensor | None:
    gradient, weights = call.gradients[0], call.arguments["weights"]
    if gradient is None or gradient.numel() == 0:
        return None
    if call.arguments.get("density"):
        dims = tuple(range(-len(call.columns), 0))
        volumes = math.prod(_widths(call, index) for index in range(len(dims)))
        plain = call.operation.call(call.arguments | {"density": None, "out": None})[0]
        mean = (gradient * call.results[0]).sum(dims, keepdim=True)
        gradient = (gradient / volumes - mean) / plain.sum(dims, keepdim=True)
    variations = weights.shape[: max(weights.ndim - call.samples.ndim, 0)]
    cells, inside = _cells(call, gradient[(0,) * len(variations)])
    picked = gradient.reshape(*variations, -1)[..., cells]
    return torch.where(inside, picked, 0).sum_to_size(weights.shape)


def _through_edges(call: Backward, index: int) -> Tensor:
    """Edges that were spread over the samples move with the least and the greatest."""
    column, at = call.columns[index], len(call.results) - len(call.columns) + index
    edges, gradient = call.results[at], call.gradients[at]
    zeros = torch.zeros_like(column)
    if not finds_edges(*bins_and_ranges(call.operation, call.arguments)[index]):
        return zeros
    gradient = torch.zeros_like(edges) if gradient is None else gradient
    onwards = torch.linspace(0, 1, len(edges), dtype=edges.dtype, device=edges.device)
    of_ends = [(gradient * (1 - onwards)).sum(), (gradient * onwards).sum()]
    if call.arguments.get("density") and call.gradients[0] is not None:
        of_span = -(call.gradients[0] * call.results[0]).sum() / (edges[-1] - edges[0])
        of_ends = [of_ends[0] - of_span, of_ends[1] + of_span]
    values = column.detach()
    ends = _call("minmax", values.reshape(-1), 0, where=call.chosen.reshape(-1))
    hits = [call.chosen & (values == end) for end in ends]
    shares = (torch.where(hit, of / hit.sum(), 0) for hit, of in zip(hits, of_ends, strict=True))
    return sum(shares, zeros)


def _histogram(call: Backward, parameter: str, position: int) -> Any:
    if parameter == "weights":
        return _of_weights(call)
    given, samples = call.arguments[parameter], call.operation.samples
    by_rule = isinstance(call.arguments["bins"], str) and call.arguments["range"] is not None
    if parameter not in samples or by_rule:
        return None if parameter in samples else NotImplemented
    if isinstance(given, Tensor) and given.ndim > call.samples.ndim:
        return torch.stack([_through_edges(call, i) for i in range(len(call.columns))], -1)
    return _through_edges(call, samples.index(parameter) + position)


# ---- Statistics of groups ------------------------------------------------------------------------


def _of_groups(
    values: Tensor, keys: Tensor, chosen: Tensor, gradients: list[tuple[str, Tensor]], ddof: int
) -> Any:
    """Each gradient has the dimensions that the values have beyond the keys, then the groups."""
    groups, total = gradients[0][1].shape[-1], torch.zeros_like(values, dtype=torch.float64)
    if groups == 0:
        return None
    inside = (keys >= 0) & (keys.long() < groups) & chosen
    taken, places = inside & ~values.isnan(), torch.where(inside, keys.long(), 0)

    def of_group(name: str, own: Tensor = values) -> Tensor:
        found = _call("grouped", keys, own, name, groups, ddof=ddof, where=inside)
        return found[..., places]

    for name, gradient in gradients:
        share: Any = 1
        if name in ("median", "quantile"):
            return NotImplemented
        if name == "mean":
            share = 1 / of_group("count").double()
        elif name in ("var", "std"):
            share = 2 * (values - of_group("mean")) / (of_group("count") - ddof)
            share = share if name == "var" else (share / (2 * of_group("std"))).nan_to_num(0)
        elif name in ("min", "max"):
            hits = values == of_group(name)
            share = hits / of_group("sum", hits).clamp(min=1).double()
        if name != "count":
            total = total + torch.where(taken, gradient[..., places] * share, 0)
    return total


def _used(call: Backward) -> list[tuple[str, Tensor]]:
    pairs = zip(names_of(call.arguments["statistic"]), call.gradients, strict=False)
    return [(name, gradient) for name, gradient in pairs if gradient is not None]


def _grouped(call: Backward, parameter: str, position: int) -> Any:
    values, keys = call.arguments["values"], call.samples
    if parameter != "values" or not (used := _used(call)):
        return None if parameter == "values" else NotImplemented
    spread = values.expand(torch.broadcast_shapes(values.shape, keys.shape))
    found = _of_groups(spread, keys, call.chosen, used, call.arguments["ddof"])
    return found.sum_to_size(values.shape) if isinstance(found, Tensor) else found


def _binned(call: Backward, parameter: str, position: int) -> Any:
    """A statistic moves only in steps as the samples and the edges do."""
    count, used = len(names_of(call.arguments["statistic"])), _used(call)
    if parameter != "values" or not used:
        uses_edges = any(each is not None for each in call.gradients[count:])
        return NotImplemented if uses_edges and parameter != "values" else None
    keys, edges = call.results[-1], call.results[count:-1]
    if keys.ndim > 1:
        slots = zip(keys, edges, strict=True)
        keys = functools.reduce(lambda total, own: total * (len(own[1]) + 1) + own[0], slots, 0)
    pad = functools.partial(torch.nn.functional.pad, pad=(1, 1) * len(edges))
    padded = [(name, pad(gradient).flatten(-len(edges))) for name, gradient in used]
    return _of_groups(call.arguments["values"], keys, torch.ones_like(keys).bool(), padded, 0)


# ---- The table -----------------------------------------------------------------------------------

# It takes the parameter, and the tensor's position if that is a list. It returns None for zeros,
# and NotImplemented if it has no rule.
Rule: TypeAlias = Callable[[Backward, str, int], Any]


def _of_samples(rule: Callable[[Backward], Tensor]) -> Rule:
    return lambda call, name, _: rule(call) if name in call.operation.samples else NotImplemented


_QUANTILES = [
    prefix + name for prefix in ("", "nan") for name in ("quantile", "percentile", "median")
]
_HISTOGRAMS = "bincount", "histogram", "histogram2d", "histogramdd", "histogram_bin_edges"
_RULES: dict[str, Rule] = {
    "sum": _of_samples(_sum),
    "mean": _of_samples(_mean),
    "minmax": _of_samples(_minmax),
    "sort": _of_samples(_sort),
    **dict.fromkeys(_QUANTILES, _of_samples(_quantile)),
    **dict.fromkeys(["correlate1d", "circular_correlate"], functools.partial(_filter, False)),
    **dict.fromkeys(["convolve1d", "circular_convolve"], functools.partial(_filter, True)),
    **{f"{name}_filter": _of_samples(_rank_filter) for name in ("median", "percentile", "rank")},
    **dict.fromkeys(_HISTOGRAMS, _histogram),
    "grouped": _grouped,
    **{"binned_statistic" + suffix: _binned for suffix in ("", "_2d", "_dd")},
}


def _refuse(given: Sequence[Tensor], like: Tensor, what: str) -> Tensor:
    """An operator, so that a graph that never uses the gradient still compiles."""
    if any(each.any() for each in given):
        raise NotImplementedError(f"{what}; detach() it to treat it as a constant")
    return torch.zeros_like(like)


LIBRARY.define(
    "refuse_gradient(Tensor[] given, Tensor like, str what) -> Tensor",
    tags=(torch.Tag.cudagraph_unsafe,),
)
LIBRARY.impl("refuse_gradient", _refuse, "CompositeExplicitAutograd")
torch.library.register_fake(
    "bintally::refuse_gradient", lambda given, like, what: torch.empty_like(like), lib=LIBRARY
)


def results_to_keep(
    operation: Operation, template: Arguments, results: Sequence[Tensor]
) -> list[Tensor | None]:
    """The rules read extremes, edges and densities. Other results may be changed in place."""
    if operation.name == "minmax" or template.get("density") or operation.family is Family.WHOLE:
        return list(results)
    return [None, *results[1:]]


def gradients(
    operation: Operation,
    template: Arguments,
    tensors: Sequence[Tensor],
    wanted: Sequence[bool],
    results: Sequence[Tensor],
    given: Sequence[Tensor | None],
) -> list[Tensor | None]:
    """Those of the tensors that are wanted, from those of the results."""
    call, rule = (
        Backward(operation, join(template, tensors), results, given),
        _RULES.get(operation.name),
    )
    found: list[Tensor | None] = [None] * len(tensors)
    used = [each for each in given if each is not None]
    for parameter, argument in template.items() if used else ():
        for position, slot in enumerate(leaves(argument)):
            if type(slot) is not Slot or not wanted[slot.index]:
                continue
            if is_constant_in(operation, call.arguments, parameter):
                continue
            tensor = tensors[slot.index]
            gradient = NotImplemented if rule is None else rule(call, parameter, position)
            if gradient is NotImplemented:
                what = f"{operation.name} has no gradient in {parameter}"
                detached = [each.detach() for each in used]
                gradient = torch.ops.bintally.refuse_gradient(detached, tensor.detach(), what)
            found[slot.index] = None if gradient is None else gradient.to(tensor)
    return found
