"""What CUDA says to each snippet. The simulation must agree, and so must a real GPU.

A verdict is where the last expression's tensors end up, that it is true, or the error raised.
"""

import ast
import copy
import io
import math
import warnings

import numpy as np
import pytest
import torch
from torch import nn
from torch.nn.utils import rnn
from torch.utils.checkpoint import checkpoint

from nmtcourse.checking.devices.placement import SimulationGapError
from nmtcourse.devices import no_accelerator, second_device
from nmtcourse.ties import tie_order

# g... is on the GPU and c... on the CPU: g Float[3], gm Float[2, 3], gi Long[2], gb Bool[3],
# g0 Float[] and gn Long[].
ON_GPU = """
c.to(gpu)
c.to("cuda")
c.to("cuda:0", torch.float64)
c.to(0)
c.to(device=0, dtype=torch.long, non_blocking=True)
c.to(g)
c.to(torch.device(0))
c.to(g.get_device())
c.cuda()
c.cuda(0)
c.cuda(device=gpu, non_blocking=True)
c.type_as(g)
c.type(g.type())
c.type(torch.cuda.LongTensor)
c.pin_memory().to(gpu, non_blocking=True)
g.to(torch.long)
g.to(None)
g.to(dtype=torch.float64, copy=True)
g.type(torch.long)
g.double()
torch.cuda.LongTensor([1, 2])
torch.zeros(2, device=gpu)
torch.zeros(0, 3, device="cuda")
torch.full((2,), 3, device=0)
torch.arange(gn, device=gpu)
torch.eye(2, device=gpu)
torch.randint(5, (2,), device=gpu)
torch.normal(0.0, 1.0, (2,), device=gpu)
torch.tensor([[1], [2]], device=gpu)
torch.tensor([g0, g0], device=gpu)
torch.tensor(g)
torch.tensor(g0)
torch.as_tensor(g, dtype=torch.long)
torch.as_tensor(c, device=gpu)
torch.as_tensor(np.ones(2), device=gpu)
torch.asarray(c, device=gpu)
torch.zeros_like(g)
torch.zeros_like(dtype=torch.long, input=g)
torch.full_like(c, 1, device=gpu)
g.new_zeros(2)
g.new_full((2,), c0)
g.new_tensor([1, 2])
g.new_tensor(c)
g.new(2, 2)
gi.new([1, 2])
c.new_ones(2, device=gpu)
with torch.device(gpu): x = torch.ones(2) + torch.tensor([1, 2]) ;; x
with gpu: x = nn.Linear(2, 2) ;; x.weight
with torch.cuda.device(gpu): x = g + 1 ;; x
with torch.cuda.device_of(g): x = g + 1 ;; x
with torch.cuda.stream(torch.cuda.current_stream()): x = g + 1 ;; x
with torch.inference_mode(): x = (g + 1)[1:].softmax(0) ;; x
with torch.autocast(g.device.type, enabled=False): x = gm @ g ;; x
with torch.autocast("cuda"): x = gm @ g ;; x
with torch.random.fork_rng(): x = torch.rand(2, device=gpu) ;; x
torch.set_default_device(gpu); x = torch.ones(2); torch.set_default_device(None); x
g + c0
c0 - g
c0 * g0
g / cn
c0 ** g
g == c0
g.add_(c0)
g.add(g, alpha=c0)
g * np.float32(2)
np.float64(2) * g
torch.maximum(g, c0)
torch.where(gb, g, c0)
torch.where(gb, c0, c0)
torch.where(gb, 0.0, -math.inf)
g.masked_fill(gb, c0)
g.masked_fill(mask=gb, value=g0)
g.index_fill(0, gi, c0)
g.fill_(c0)
g.clamp(max=g0)
g[ci]
g[cb]
g[gi]
g[cn]
g[[0, 1]]
g[np.array([0, 1])]
gm[ci, gi]
gm[torch.arange(2), gi]
g[:cn]
g.topk(cn)
g.repeat(cn, 1)
g.view(-1, 1).expand(3, cn)
g.expand_as(cm)
g.view_as(c)
g.tensor_split(ci)
g.sort(stable=True)
gm.max(dim=1)
gm.unbind()
list(gm)
g.unique(return_counts=True)
gb.nonzero(as_tuple=True)
torch.unravel_index(gi, (2, 3))
torch.einsum("ij,j->i", gm, g)
torch.cat([g, g])
torch.stack((g0, g0))
torch.isin(gi, gi)
torch.isin(gi, 1)
torch.vmap(lambda row: row * g)(gm)
torch.ops.aten.add.Tensor(g, c0)
g.to_sparse().to_dense()
sum([g0, g0])
max(g0, c0 - 1)
F.pad(g, (0, cn))
F.one_hot(gi, 3)
F.cross_entropy(gm, gi, ignore_index=cn)
rnn.pad_sequence([g, c])
rnn.pack_padded_sequence(gm[..., None], ci + 1, True, False).data
rnn.pack_padded_sequence(gm[..., None], [3, 2], True).data
rnn.pad_packed_sequence(nn.GRU(1, 2).to(gpu)(rnn.pack_sequence([gm.T[:, :1]]))[0])[0]
nn.LSTM(3, 2).to(gpu)(gm)[1]
nn.GRUCell(3, 2).cuda()(gm)
nn.MultiheadAttention(3, 1).to(gpu).eval()(gm, gm, gm)
g.data
g.detach()
gm.T
copy.copy(g)
copy.deepcopy(g)
nn.Parameter(g)
copy.deepcopy(nn.Linear(2, 2).to(gpu)).weight
nn.Linear(2, 2, device=gpu).weight
nn.Linear(2, 2).to("cuda", torch.float64).weight
nn.Linear(2, 2).to(0).weight
nn.Linear(2, 2).to(g).weight
nn.Linear(2, 2).to(gpu).double().weight
nn.BatchNorm1d(2).to(device=gpu).running_mean
m = nn.Linear(3, 1); m(c).backward(); m.to(gpu); (m.weight, m.weight.grad)
m = nn.Linear(3, 1).to(gpu); m.load_state_dict(nn.Linear(3, 1).state_dict()); m(g)
c.data = g; c
g.copy_(c)
g[:] = c; g
gm[0] = c; gm
gm[gn - 1, :cn] = c[:2]; gm
g[gi] = c0; g
g[gb] = c[:1]; g
g[ci] = g[:2].clone(); g
g[0] += c0; g
total = 0; total += g0; total
total = torch.tensor(0.0); total = total + g0; total
torch.add(g, c0, out=g.clone())
g.requires_grad_().sum().backward(); g.grad
g.requires_grad_().cpu().sum().backward(); g.grad
torch.autograd.grad((g.requires_grad_() ** 2).sum(), g)
g.requires_grad_().register_hook(lambda x: x * c.to(gpu)); g.sum().backward(); g.grad
checkpoint(lambda x: x * c.cuda(), g.requires_grad_(), use_reentrant=False)[0].backward(); g.grad
g.requires_grad_().sum().backward(); nn.utils.clip_grad_norm_([g], 0.1)
g.requires_grad_().sum().backward(); nn.utils.clip_grad_norm_([g], 0.1, foreach=False)
g.requires_grad_().sum().backward(); nn.utils.clip_grad_value_([g], 0.1); g.grad
torch._foreach_norm([g, gm])
torch.cuda.LongTensor(gi)
torch.searchsorted(gm.cumsum(-1), gm[:, :1].contiguous(), right=True)
torch.zeros_like(gm).scatter_(1, gi[None], gm)
m = nn.GRUCell(3, 2).to(gpu); m(gm, gm.new_zeros(2, 2)).sum().backward(); m.weight_ih.grad
f = io.BytesIO(); torch.save(g, f); f.seek(0); torch.load(f)
f = io.BytesIO(); torch.save(c, f); f.seek(0); torch.load(f, map_location=gpu)
torch.jit.CompilationUnit("def f(x): return x + torch.ones(3, device=x.device)\\n").f(g)
"""

ON_CPU = """
c + c
ci @ ci
f = io.BytesIO(); torch.save(g, f); f.seek(0); torch.load(f, map_location="cpu")
torch.zeros(2)
g.cpu()
g.to("cpu")
g.to(c)
g.type_as(c)
g.type(torch.LongTensor)
g.to("cpu", non_blocking=True)
torch.zeros(2, pin_memory=True)
torch.zeros_like(g, device="cpu")
torch.as_tensor(g, device="cpu")
g.new_zeros(2, device="cpu")
torch.tensor([g0, g0])
torch.tensor([[gn], [gn]])
torch.LongTensor([gn, gn])
torch.tensor(g.tolist())
torch.from_numpy(g.cpu().numpy())
torch.arange(gn)
torch.zeros(gn, 2)
torch.full((2,), g0)
torch.full_like(c, g0)
c.new_zeros(gn)
c[gn]
c[:gn]
cm[:, [gi[:1], gi[1:]]]
cm.view(gn, -1)
cm.reshape((gn, -1))
c.topk(k=gn)
c.split(gn)
c.narrow(0, gn, 1)
c.expand_as(gm)
F.pad(c, (0, gn))
F.one_hot(ci, gn)
c.copy_(g)
c.fill_(g0)
c[:] = g; c
c[0] = g0; c
c[ci] = g0; c
c[gi] = 1; c
c.to(gpu); c
torch.as_tensor(c, device=gpu); c
g + c0; c0
torch.broadcast_tensors(c, gm)[0]
c.requires_grad_().to(gpu).sum().backward(); c.grad
torch.autograd.grad((c.requires_grad_().to(gpu) * g).sum(), c)
nn.Linear(3, 2)(c)
m = nn.Linear(3, 1).to(gpu); m(g).backward(); m.cpu(); (m.weight, m.weight.grad)
rnn.pack_sequence([g]).batch_sizes
rnn.pad_packed_sequence(rnn.pack_sequence([g]))[1]
with torch.device(gpu): x = torch.ones(2, device="cpu") ;; x
"""

TRUE = """
torch.cuda.is_available() and torch.accelerator.is_available()
not torch.backends.mps.is_available()
torch.cuda.current_device() == 0
g.device == gpu == torch.device("cuda:0") != torch.device("cuda")
g.device.type == "cuda" and g.device.index == 0 and str(g.device) == "cuda:0"
g.is_cuda and not g.is_cpu and not c.is_cuda and c.is_cpu
(g.get_device(), c.get_device()) == (0, -1)
(gi.type(), ci.type()) == ("torch.cuda.LongTensor", "torch.LongTensor")
isinstance(gi, torch.cuda.LongTensor) and not isinstance(ci, torch.cuda.LongTensor)
isinstance(ci, torch.LongTensor) and not isinstance(gi, torch.LongTensor)
g.to(gpu) is g and g.cuda() is g and c.cpu() is c and torch.as_tensor(g, device=gpu) is g
g.cpu().zero_(); g.sum() == 6
c.to(gpu).zero_(); c.sum() == 6
g.numpy(force=True)[:] = 0; g.sum() == 6
a = np.ones(2); torch.as_tensor(a, device=gpu).zero_(); a.sum() == 2
a = np.ones(2); torch.asarray(a, device=gpu).zero_(); a.sum() == 2
g[1:].zero_(); g.sum() == 1
g.tolist() == [1, 2, 3] and float(g0) == 2 and [5, 6, 7][gn] == 7 and math.exp(g0) > 7
2 in g and c0 in g
repr(g) == f"{g}" == "tensor([1., 2., 3.], device='cuda:0')"
str(gi.int()) == "tensor([0, 1], device='cuda:0', dtype=torch.int32)"
str(g.requires_grad_()) == "tensor([1., 2., 3.], device='cuda:0', requires_grad=True)"
f"{g0:.1f} {gn}" == "2.0 2" and repr(c) == "tensor([1., 2., 3.])"
torch.cuda.synchronize(); torch.cuda.empty_cache(); torch.cuda.manual_seed_all(0); True
torch.cuda.current_stream().synchronize(); torch.cuda.set_device(gpu); True
torch.cuda.memory_allocated() >= 0 and torch.cuda.get_device_name(0) != ""
torch.zeros(2, device="meta").is_meta and g.to("meta").is_meta
"""

RUNTIME_ERROR = """
g + c
c * g
c + g0
c[:1] + g
g == c
gb & cb
gb |= cb
c += g0
c0 += g0
c.add_(g)
torch.add(g, g, out=c)
torch.add(g0, g0, out=c0)
torch.arange(3) < gn
torch.arange(3)[None] < gi[:, None]
gm @ c
gi @ gi
gm.long().mm(gm.long().T)
torch.searchsorted(g, c)
nn.GRUCell(3, 2).to(gpu)(gm, torch.zeros(2, 2))
torch.where(cb, g, g)
torch.where(gb, g, c)
torch.cat([g, c])
torch.cat([torch.tensor([]), g])
torch.stack([c0, g0])
torch.equal(g, c)
torch.allclose(g, c)
torch.isin(gi, cn)
c[gi]
c[gb]
cm[:, gi]
cm[ci, gi]
c[gi] += 1
g[gi] = c[:2]
g[[0, 1]] = c[:2]
c[ci] = g[:2]
g.index_put((gi,), c[:2])
g.gather(0, ci)
c.gather(0, gi)
g.index_select(0, ci)
g.index_select(0, cn)
torch.index_select(input=c, dim=0, index=gi)
g.take(ci)
g.scatter(0, ci, 1.0)
g.index_add(0, gi, c[:2])
g.index_fill(0, ci, 1.0)
g.masked_fill(cb, 0)
c.masked_fill(gb, 0)
c.masked_fill(cb, g0)
g.masked_select(cb)
g[:2].repeat_interleave(ci)
g.clamp(max=c0)
F.embedding(ci, gm)
F.embedding(gi, cm)
F.cross_entropy(gm, ci)
F.cross_entropy(gm, gi, weight=c)
F.nll_loss(cm, gi)
nn.Linear(3, 2)(g)
nn.Linear(3, 2).to(gpu)(c)
nn.GRU(3, 2).to(gpu)(gm, torch.zeros(1, 2))
rnn.pack_padded_sequence(gm[..., None], gi + 1, True, False)
g.grad = c
g0.grad = c0
torch._foreach_add_([g], [c])
g.pin_memory()
c.cuda("cpu")
c.to("cuda:99")
c.to("mps")
"""

TYPE_ERROR = """
g.numpy()
g.detach().numpy()
np.array(g)
np.asarray([g0, g0])
np.argmax(g)
np.argsort(g)
np.exp(g0)
np.mean([g0, g0])
g + np.ones(3)
g.apply_(abs)
torch.LongTensor(gi)
torch.FloatTensor(g)
"""

VERDICTS = [
    pytest.param(line.replace(" ;; ", "\n"), verdict, id=line)
    for verdict, table in [
        ("cuda", ON_GPU),
        ("cpu", ON_CPU),
        (True, TRUE),
        (RuntimeError, RUNTIME_ERROR),
        (TypeError, TYPE_ERROR),
    ]
    for line in table.strip().splitlines()
]


def variables(gpu):
    values = {"": [1.0, 2, 3], "m": [[1.0, 2, 3], [4, 5, 6]], "i": [0, 1], "0": 2.0, "n": 2}
    values["b"] = [True, False, True]
    names = {"torch": torch, "nn": nn, "F": nn.functional, "rnn": rnn, "checkpoint": checkpoint}
    names |= {"np": np, "math": math, "copy": copy, "io": io, "gpu": gpu}
    for suffix, value in values.items():
        names[f"c{suffix}"] = torch.tensor(value)
        names[f"g{suffix}"] = torch.tensor(value, device=gpu)
    return names


def verdict_on(gpu, snippet):
    names = variables(gpu)
    module = ast.parse(snippet)
    last = module.body.pop().value if isinstance(module.body[-1], ast.Expr) else ast.Constant(None)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            exec(ast.unparse(module), names)
            result = eval(ast.unparse(last), names)
    except (RuntimeError, TypeError) as error:
        # Any error would do to pass a refusal, so it has to be about the device.
        words = ("device", "cpu", "cuda", "mps", "not implemented for 'long'")
        if not any(word in str(error).lower() for word in words):
            raise
        return TypeError if isinstance(error, TypeError) else RuntimeError
    tensors = result if isinstance(result, list | tuple) else [result]
    if all(isinstance(each, torch.Tensor) and each.dtype != torch.bool for each in tensors):
        (place,) = {tensor.device.type for tensor in tensors}
        return place
    return result.device.type if getattr(result, "ndim", 0) else bool(result)


@pytest.mark.parametrize(("snippet", "verdict"), VERDICTS)
def test_the_simulation_gives_cudas_verdict(snippet, verdict):
    with second_device() as gpu:
        assert verdict_on(gpu, snippet) == verdict


@pytest.mark.skipif(torch.cuda.is_available(), reason="a real GPU would do it")
@pytest.mark.parametrize("snippet", ["torch.cuda.mem_get_info()", "torch.cuda.Stream()"])
def test_what_is_not_simulated_says_so(snippet):
    with pytest.raises(SimulationGapError), second_device():
        eval(snippet)


def test_the_verdicts_hold_among_the_other_modes():
    for snippet, verdict in (row.values for row in VERDICTS):
        with tie_order("last"), no_accelerator(), second_device() as gpu, tie_order("first"):
            assert verdict_on(gpu, snippet) == verdict, snippet


@pytest.mark.gpu
@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
def test_real_cuda_gives_the_same_verdicts():
    gpu = torch.device("cuda", 0)
    rows = [row.values for row in VERDICTS]
    found = {snippet: (verdict_on(gpu, snippet), verdict) for snippet, verdict in rows}
    assert [(snippet, *both) for snippet, both in found.items() if both[0] != both[1]] == []
